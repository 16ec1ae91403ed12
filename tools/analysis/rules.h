/* What a run is judged by. */
#ifndef MEMPROF_ANALYSIS_RULES_H
#define MEMPROF_ANALYSIS_RULES_H

#include "analysis/summary.h"
#include "analysis/suppressions.h"

struct op_limit {
    const char *op;     /* a path or a name, in which * is any text */
    unsigned placement; /* or BOTH_PLACEMENTS, for their sum */
    int64_t bytes;
};

struct rules {
    bool host_leaks, device_leaks, strict;
    bool names_processes; /* --only was given, so none of them is a mere helper */
    bool growth;
    int64_t warmup, growth_floor; /* below 0 for the default */
    int64_t max_peak[PLACEMENTS]; /* below 0 for no limit */
    int64_t max_rss;              /* the same */
    GArray *op_limits;
    bool require_gpu;
    char **required_devices; /* may be NULL */
    const struct summary *baseline;
    double tolerance; /* a fraction */
    int64_t floor;
    GPtrArray *suppressions;
};

/* No rule at all, and the default for each rule's settings. */
struct rules rules_none(void);

/* Leaks and growth: all that a run can be judged on with no figure from the user. */
struct rules rules_for_report(void);

void rules_clear(struct rules *rules);

/* Whether a budget or a baseline is given. */
bool rules_limit_bytes(const struct rules *rules);

#endif
