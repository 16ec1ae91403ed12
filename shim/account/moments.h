/* The moments at which inventories are taken: some that are spread over the run, and the highest separate
 * local peaks of each placement. */
#ifndef MEMPROF_ACCOUNT_MOMENTS_H
#define MEMPROF_ACCOUNT_MOMENTS_H

#include "base/compiler.h"
#include "ledger/layout.h"

void moments_start(void);

/* Nothing has changed from `since` until `now`, but for a few small blocks. The caller holds the account's
 * lock. */
void moments_time_passed(uint64_t since, uint64_t now);

/* The levels between which a placement can neither make a spike nor end one. */
extern struct quiet_band {
    int64_t low, high;
} quiet_bands[PLACEMENTS];

INLINE bool moments_heed_level(unsigned placement, int64_t level)
{
    return level > LOAD(quiet_bands[placement].high) || level < LOAD(quiet_bands[placement].low);
}

/* Call before a large fall in a placement's level, and after any. The caller holds the account's lock. */
void moments_see_level(unsigned placement);

#endif
