/* The order of a summary's rows. */
#ifndef MEMPROF_ANALYSIS_SORTING_H
#define MEMPROF_ANALYSIS_SORTING_H

#include "analysis/summary.h"

#define DEFAULT_SORT "at-peak"

/* The sort name of each of op_columns, and "name". NULL-ended. */
const char *const *sort_names(void);

/* Sorts every table, and the children of every op, by one of those. */
void summary_sort(struct summary *summary, const char *name);

/* Each item starts with a double, its rank. Leaves the `most` highest, in descending order. */
void keep_highest(GArray *items, size_t most);

#endif
