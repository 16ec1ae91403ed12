/* The order of a summary's rows. */
#ifndef MEMPROF_ANALYSIS_SORTING_H
#define MEMPROF_ANALYSIS_SORTING_H

#include "analysis/summary.h"

enum sort_column {
    SORT_AT_PEAK,
    SORT_PEAK,
    SORT_LIVE,
    SORT_BYTES,
    SORT_ALLOCS,
    SORT_HOST_TEMP,
    SORT_HOST_PERSISTENT,
    SORT_ACCELERATOR_TEMP,
    SORT_ACCELERATOR_PERSISTENT,
    SORT_CALLS,
    SORT_TIME,
    SORT_DEVICE_TIME,
    SORT_NAME,
    SORT_COLUMNS,
};

/* NULL-ended. */
extern const char *const sort_column_names[SORT_COLUMNS + 1];

/* Sorts every table, and the children of every op. */
void summary_sort(struct summary *summary, enum sort_column column);

#endif
