/* What counting a block in and counting it out have in common. */
#ifndef MEMPROF_HEAP_COUNTING_H
#define MEMPROF_HEAP_COUNTING_H

#include "account/sites.h"
#include "heap/sampling.h"

/* Whether a site's history has every step so far. A driver's threads would contend for the lock in each short
 * step, so in a long run its sites note only some step ends, four or so to a bucket. */
INLINE bool is_caught_up(const struct ledger_totals *totals, const struct ledger_site *site)
{
    uint32_t seen = LOAD(site->step_seen);
    uint32_t serial = LOAD(totals->step_serial);

    return LIKELY(seen == serial) || (site->driver && serial - seen <= serial / (4 * SERIES_BUCKETS));
}

/* Makes it so. Takes the account's lock. */
void heap_catch_up(struct ledger_site *site);

/* Call before any site of the program's changes. */
INLINE void settle_software_share(struct ledger_site *site)
{
    if (LIKELY(!software_has_own_peak(&store.header->totals)) || site->driver)
        return;
    HOLD_IF(!ACQUIRE(site->extra), LOCK(ACCOUNT));
    site_settle_software_share(site);
}

/* For weigh. */
struct weight heap_weigh_sample(uintptr_t address, struct block block, int change);

/* What a block stands for. `change` counts it in or out of the sample. */
INLINE struct weight weigh(uintptr_t address, struct block block, int change)
{
    return UNLIKELY(sampling.active) ? heap_weigh_sample(address, block, change)
                                     : (struct weight){1, block.size};
}

#endif
