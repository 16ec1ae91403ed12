/* A summary of one moment of the run, or of the change between two. */
#ifndef MEMPROF_ANALYSIS_MOMENTS_H
#define MEMPROF_ANALYSIS_MOMENTS_H

#include "model/profile.h"

struct when {
    enum { NEVER, AT_TIME, AT_STEP } kind;
    int64_t value; /* nanoseconds since the run's start, or a step from 1 */
};

/* Reads "1.5s", "200ms" or "step:12". False if it is none of those. */
bool when_parse(const char *text, struct when *when);

/* What stands for a `when` in one process. */
struct shown_moment {
    const char *process;
    bool is_since;                                 /* it is the earlier of two */
    bool is_exact;                                 /* it is the one that was asked for */
    int64_t nanos;                                 /* since the run's start */
    uint64_t step;                                 /* 0 if a time was asked for */
    int64_t level[PLACEMENTS], unheld[PLACEMENTS]; /* all bytes, and those that no holder is known for */
    int64_t largest_left_out;
    GArray *pools; /* struct pool_use */
};

struct moments {
    struct when at, since;

    uint64_t start_unix_nanos; /* of the first profile, from which times count */
    GPtrArray *shown;
    bool any_had_history;
    int64_t latest_nanos;
    uint64_t most_steps;
};

void moments_init(struct moments *moments);
void moments_clear(struct moments *moments);

/* Sets each site's held_bytes and held_allocs to those at `at`, less any at `since`. A process holds nothing
 * at a moment that it did not have. */
void moments_add(struct moments *moments, struct profile *profile);

/* Whether any process had that moment. */
bool moments_found(const struct moments *moments, bool is_since);

#endif
