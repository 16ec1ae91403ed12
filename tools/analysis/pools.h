/* Memory that is allocated whole and used in pieces, over time. */
#ifndef MEMPROF_ANALYSIS_POOLS_H
#define MEMPROF_ANALYSIS_POOLS_H

#include "model/profile.h"

struct pool_use {
    const char *name;
    unsigned placement;
    int64_t nanos;
    int64_t allocated; /* below 0 if unknown, as for a pool that the program reports */
    int64_t used;
};

/* A GArray with each of the profile's pools, always in the same order. */
GArray *pools_in(const struct profile *profile, const struct inventory *inventory);

/* For each pool that was ever used, a GArray of its struct pool_use in order of time. */
GPtrArray *pools_over_time(const struct profile *profile);

/* The unused bytes of a pool that stayed large after its load had gone, for a fifth of the run; else 0. */
int64_t pool_idle_bytes(const GArray *uses, int64_t wall_nanos);

#endif
