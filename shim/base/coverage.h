/* How much of a line is under ranges that may overlap. Zeroed means none. A change takes logarithmic time and
 * a measurement constant time. The caller does the locking. */
#ifndef MEMPROF_BASE_COVERAGE_H
#define MEMPROF_BASE_COVERAGE_H

#include "base/tree.h"

struct coverage {
    struct tree_node *edges;
};

struct coverage_measure {
    uint64_t covered;
    uint64_t largest_free; /* the longest stretch under no range */
};

/* Only a range that was added may be removed. False if there is no memory, and then all are forgotten. */
bool coverage_add(struct coverage *coverage, uint64_t start, uint64_t end);
bool coverage_remove(struct coverage *coverage, uint64_t start, uint64_t end);

/* Of a line from 0 up to `length`. */
struct coverage_measure coverage_measure(const struct coverage *coverage, uint64_t length);

void coverage_clear(struct coverage *coverage);

#endif
