/* Ranges of addresses or times that do not overlap. Zeroed means empty. Each operation takes logarithmic
 * time, and the caller does the locking. */
#ifndef MEMPROF_BASE_RANGES_H
#define MEMPROF_BASE_RANGES_H

#include "base/tree.h"

struct range {
    uint64_t start;
    uint64_t end;
    uint64_t value;
};

struct ranges {
    struct tree_node *root;
    size_t count;
};

/* Each gives a range, which is valid until it is removed, or NULL. */
const struct range *ranges_find(const struct ranges *ranges, uint64_t address);
/* The lowest that ends above `address`. */
const struct range *ranges_from(const struct ranges *ranges, uint64_t address);
/* The lowest that has any of the addresses from `start` up to `end`. */
const struct range *ranges_overlapping(const struct ranges *ranges, uint64_t start, uint64_t end);

/* Loops from the lowest up. The loop must not remove any. */
#define EACH_RANGE(item, ranges) \
    for (const struct range *item = ranges_from((ranges), 0); item; item = ranges_from((ranges), item->end))

/* The same in linear time, for ranges whose values are addresses. `visit` must not add or remove any. */
void ranges_each(const struct ranges *ranges, void (*visit)(const struct range *range));

/* The range must not be empty, or overlap another. False if there is no memory. */
bool ranges_add(struct ranges *ranges, struct range range);

/* Cuts one that a look-up gave at an address inside it. It keeps the upper part, and the lower gets `value`.
 * False, with nothing changed, if there is no memory. */
bool ranges_split(struct ranges *ranges, const struct range *range, uint64_t address, uint64_t value);

/* Drops the part of one that a look-up gave which lies below an address inside it. */
void ranges_trim(const struct range *range, uint64_t address);

/* Removes one that a look-up gave, and returns a copy. */
struct range ranges_take(struct ranges *ranges, const struct range *range);

/* For ranges that stand for a set of addresses, and have no values. Each returns how many addresses it added
 * or removed; with no memory, that is fewer than were asked for. */
uint64_t ranges_include(struct ranges *ranges, uint64_t start, uint64_t end);
uint64_t ranges_exclude(struct ranges *ranges, uint64_t start, uint64_t end);

void ranges_clear(struct ranges *ranges);

/* Takes more than linear time. */
bool ranges_are_valid(const struct ranges *ranges);

#endif
