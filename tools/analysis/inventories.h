/* Who held memory at one moment of one process, whichever record that comes from. */
#ifndef MEMPROF_ANALYSIS_INVENTORIES_H
#define MEMPROF_ANALYSIS_INVENTORIES_H

#include "model/profile.h"

/* Each gives a new one, which has every site. */
struct inventory *inventory_at_end(const struct profile *profile);
struct inventory *inventory_at_peak(const struct profile *profile, unsigned placement, int64_t nanos);

/* When a step ended, or the first after it whose end was kept. Steps count from 1. */
int64_t end_of_step(const struct steps *steps, uint64_t step);

/* Every site's bytes are kept at each multiple of this many steps, and at the last. */
uint64_t inventory_step_spacing(uint64_t count);

/* For the step nearest to `*step` at whose end every site's bytes were kept. Steps count from 1, and the
 * profile has at least `*step`. Sets that to the one that it took. */
struct inventory *inventory_at_step(const struct profile *profile, uint64_t *step);

/* The same for each such step in order, at the cost of one. Sites that have the same space, and the same
 * number in `groups`, may be added up under one of them. */
GPtrArray *inventories_at_steps(const struct profile *profile, const int *groups);

/* Of the profile's own, the nearest to a time; NULL if that is its end. */
const struct inventory *inventory_nearest(const struct profile *profile, int64_t nanos);

/* All the bytes in the totals of a placement. */
int64_t inventory_level(const struct inventory *inventory, unsigned placement, bool software_is_host);

int64_t inventory_in_space(const struct inventory *inventory, const struct space *space);

/* What the framework's pool of these pieces had reserved. */
int64_t inventory_regions_of(const struct inventory *inventory, const struct space *pieces);

/* The struct holdings of the sites, and of the profile's `cached` sites. */
GArray *inventory_holdings(const struct profile *profile, const struct inventory *inventory);

#endif
