/* The figures of one row of a table, added up from sites. */
#ifndef MEMPROF_ANALYSIS_TALLY_H
#define MEMPROF_ANALYSIS_TALLY_H

#include "model/profile.h"

/* Sums are over all processes. A peak is that of one process: the largest. */
struct tally {
    int64_t allocs, live_allocs;
    int64_t bytes[PLACEMENTS][TAGS];
    int64_t live[PLACEMENTS];
    int64_t at_peak[PLACEMENTS]; /* live when the placement peaked */
    /* Sites peak at different times, so a row's own peak is known to lie between these. */
    int64_t peak_least[PLACEMENTS], peak_most[PLACEMENTS];

    /* The running figures of the process that is being added. */
    const void *process;
    int64_t process_at_peak[PLACEMENTS], process_peak[PLACEMENTS];
};

/* `process` identifies the profile among all that are added, and `placement` is where the
 * site's bytes are shown. */
void tally_add_site(struct tally *tally, const struct profile *profile, const void *process, uint32_t site,
                    unsigned placement);

/* For rows that are parts of a larger one. */
void tally_add(struct tally *sum, const struct tally *part);

/* Narrows the bounds with a figure that the peak cannot exceed. */
void tally_cap_peak(struct tally *tally, unsigned placement, int64_t most);

static inline int64_t both(const int64_t figures[2])
{
    return figures[0] + figures[1];
}

static inline int64_t tally_bytes(const struct tally *tally)
{
    return both(tally->bytes[PLACEMENT_HOST]) + both(tally->bytes[PLACEMENT_ACCELERATOR]);
}

/* Whether both(peak_most) is the peak itself. */
bool tally_peak_is_exact(const struct tally *tally);

#endif
