/* How the ranks of one job differ. */
#ifndef MEMPROF_ANALYSIS_RANKS_H
#define MEMPROF_ANALYSIS_RANKS_H

#include "analysis/summary.h"

enum measure { MEASURE_HOST_PEAK, MEASURE_ACCELERATOR_PEAK, MEASURE_ALLOCATED, MEASURE_LIVE, MEASURES };

struct spread {
    const char *key, *title;
    int64_t least, median, most;
    const struct process_row *highest;
    bool stands_out; /* `highest` is well above the median */
};

/* Over the processes that have a rank, or over all if none has. Returns their number. */
size_t ranks_compare(const struct summary *summary, struct spread spreads[MEASURES]);

#endif
