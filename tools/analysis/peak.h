/* Who held the bytes at a peak. */
#ifndef MEMPROF_ANALYSIS_PEAK_H
#define MEMPROF_ANALYSIS_PEAK_H

#include "analysis/summary.h"

struct peak {
    const char *name; /* "host", or a device's */
    const char *process;
    unsigned placement;
    int64_t bytes;
    int64_t nanos;       /* of a spike */
    int64_t bound_bytes; /* of the resources that were bound into them; below 0 if the device has none */
    GArray *holders;     /* struct holder, by op, stack and name, largest first; they sum to `bytes` */
    GArray *ops;         /* the same by op alone */
};

/* The host's peak, and each device's. With several processes, those of the highest. */
GPtrArray *peaks_of(const struct summary *summary);

/* A new array, in which the holders that differ only in frames that are folded away are one. */
GArray *holders_folded(const GArray *holders);

/* The highest of a profile's own spikes in a placement, or NULL; and a new inventory of the very peak. */
const struct inventory *highest_spike(const struct profile *profile, unsigned placement);
struct inventory *inventory_of_peak(const struct profile *profile, unsigned placement);

/* The highest separate local peaks of each placement, in the same processes, the highest first. */
GPtrArray *spikes_of(const struct summary *summary);

#endif
