/* Address ranges in a vector, highest start first: the kernel hands out addresses
 * downwards, so most additions are appends. The caller does the locking. */
#ifndef MEMPROF_BASE_RANGES_H
#define MEMPROF_BASE_RANGES_H

#include "base/vector.h"

struct range {
    uint64_t start;
    uint64_t end;
    uint64_t value;
};

/* The index of the first range that starts at or below `address`; the count if none does. */
size_t ranges_at_or_below(const struct vector *ranges, uint64_t address);

/* The range that holds `address`, or NULL. The ranges must not overlap. */
struct range *ranges_find(const struct vector *ranges, uint64_t address);

/* False if there is no memory. */
bool ranges_add(struct vector *ranges, struct range range);

/* Removes one range with this start and value, if there is one. */
void ranges_remove(struct vector *ranges, uint64_t start, uint64_t value);

#endif
