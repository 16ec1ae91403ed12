/* The figures of one row of a table, added up from sites and ops. */
#ifndef MEMPROF_ANALYSIS_TALLY_H
#define MEMPROF_ANALYSIS_TALLY_H

#include "model/profile.h"

/* Sums are over all processes. A peak is that of one process: the largest. */
enum figure {
    ALLOCS,
    LIVE_ALLOCS,
    TEMP,
    PERSISTENT,
    OUTPUT, /* the part of TEMP that outlived its framework op */
    LIVE,
    RESIDENT, /* of mappings, at exit */
    HELD,     /* see analysis/moments.h */
    HELD_ALLOCS,
    AT_PEAK,   /* live when the placement peaked */
    PEAK_MOST, /* sites peak at different times, so a row's own peak is known to be at most this */
    NANOS,
    MICROS, /* each op's time rounded down, so that sums of them add up */
    TRACED, /* and the figures after it, by traced_sum */
    SUMMED_FIGURES = TRACED + TRACED_SUMS,

    /* A whole has the largest of its parts'. */
    PEAK_LEAST = SUMMED_FIGURES,
    /* A row's own, whatever is under it. */
    CALLS,
    LAUNCHES,
    FIGURES,
};

/* A figure that belongs to no placement is kept under the host. */
struct tally {
    int64_t of[FIGURES][PLACEMENTS];

    /* The running figures of the process that is being added. */
    const void *process;
    int64_t process_at_peak[PLACEMENTS], process_peak[PLACEMENTS];
};

/* `process` identifies the profile among all that are added, and `placement` is where the
 * site's bytes are shown. */
void tally_add_site(struct tally *tally, const struct site *site, const void *process, unsigned placement);

/* For rows that are parts of a larger one. */
void tally_add(struct tally *sum, const struct tally *part);

/* Narrows the bounds with a figure that the peak cannot exceed. */
void tally_cap_peak(struct tally *tally, unsigned placement, int64_t most);

static inline int64_t both(const int64_t figures[PLACEMENTS])
{
    return figures[PLACEMENT_HOST] + figures[PLACEMENT_ACCELERATOR];
}

/* In one placement, or in BOTH_PLACEMENTS. */
static inline int64_t tally_in(const struct tally *tally, enum figure figure, unsigned placement)
{
    return placement == BOTH_PLACEMENTS ? both(tally->of[figure]) : tally->of[figure][placement];
}

static inline int64_t tally_of(const struct tally *tally, enum figure figure)
{
    return both(tally->of[figure]);
}

/* All that was allocated. */
int64_t tally_bytes_in(const struct tally *tally, unsigned placement);

static inline int64_t tally_bytes(const struct tally *tally)
{
    return tally_bytes_in(tally, BOTH_PLACEMENTS);
}

/* Whether PEAK_MOST is the peak itself. */
bool tally_peak_is_exact(const struct tally *tally);

#endif
