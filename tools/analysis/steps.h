/* A run's steps, in the rows that the profile keeps them in. */
#ifndef MEMPROF_ANALYSIS_STEPS_H
#define MEMPROF_ANALYSIS_STEPS_H

#include "model/common.h"

struct step_row {
    int64_t first, last; /* counted from 1 */
    uint64_t start_nanos, end_nanos;
    int64_t allocated[PLACEMENTS]; /* in these steps */
    int64_t live[PLACEMENTS];      /* at their end */
};

/* `row` is below steps->n_end_nanos. */
struct step_row step_row_at(const Memprof__Steps *steps, size_t row);

#endif
