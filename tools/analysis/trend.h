/* Whether a figure that is taken at each step's end is rising with no bound in sight. */
#ifndef MEMPROF_ANALYSIS_TREND_H
#define MEMPROF_ANALYSIS_TREND_H

#include "model/common.h"

/* The least and the most that it was from this step on, until the next stretch. Before the first it was 0. */
struct stretch {
    uint64_t first_step;
    int64_t least, most;
};

struct trend_rule {
    uint64_t steps;
    int64_t warmup; /* below 0 for the first quarter */
    int64_t floor;  /* the rise that is too small to count */
    bool of_format_1;
    bool has_uneven_pace; /* so a rise that slows says nothing */
};

struct trend {
    bool grows;
    int64_t last, rise; /* the rise is from the end of the warm-up */
    double per_step;
};

/* `stretches` is a GArray in order of step. */
struct trend trend_of(const GArray *stretches, struct trend_rule rule);

#endif
