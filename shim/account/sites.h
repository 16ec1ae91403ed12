/* Finding the site of an allocation, and counting on it. */
#ifndef MEMPROF_ACCOUNT_SITES_H
#define MEMPROF_ACCOUNT_SITES_H

#include "account/site_rows.h"
#include "account/totals.h"

struct site_key {
    uint32_t stack, space, op, name, thread;
    enum keeper keeper;
    bool has_new_stack; /* so there is no site with this key yet */
};

/* Forgets all sites, for a new ledger. Call once account.site_base is set. */
void sites_start(void);

/* The depth of the outermost driver frame that is nearer than any callback of the
 * program's; 0 if the captured stack is the program's own. */
size_t stack_driver_depth(const struct stack *stack);

/* A new site, or 0 if there is no room. This, and each function that changes a site, takes the account's
 * lock. */
uint32_t site_add(struct site_key key);

/* The site with this key, made if need be; or 0. */
uint32_t site_find(struct site_key key);

struct site_key site_key_of(const struct ledger_site *site);

/* For host memory. The stack must have been captured, unless a driver call is running.
 * Chooses between `space` and the driver's space that follows it. */
struct site_key site_key_for_host(struct thread *thread, uint32_t space);

/* For an object that the program asked a loader for. The stack must have been captured. */
struct site_key site_key_for_object(struct thread *thread, uint32_t space);

/* Counts an allocation in any space but the heaps. Returns what site_discharge needs. */
struct block site_charge(struct thread *thread, uint32_t site, uint64_t count, uint64_t bytes);

/* Counts `bytes` more for a live allocation. */
void site_enlarge(struct thread *thread, struct block *block, uint64_t bytes);

/* Counts `block.size` bytes as freed, with `count` allocations. */
void site_discharge(struct thread *thread, struct block block, uint64_t count);

/* Changes the resident bytes of a site's mappings, and their number. Those are a site of their own, so that
 * they have a peak and a history. */
void site_change_resident(uint32_t site, int64_t count, int64_t bytes);

/* Those that an allocation may have a share in. */
struct peaks {
    int64_t placement, device, host_and_software;
};

/* Moves a live allocation to another site of its space, as if it had been made there.
 * `before` are the peaks just before it was made. */
void site_transfer(struct block *block, uint32_t to, struct peaks before);

/* The live allocations and bytes in one placement's totals. Needs no lock. */
void sites_sum_live(unsigned placement, uint64_t *allocations, uint64_t *bytes);

/* Call before a site's live bytes change, with the peak as it is now. */
INLINE void share_settle(struct ledger_share *share, int64_t peak, uint64_t live_bytes)
{
    if (LOAD(share->peak_seen) != peak) {
        STORE(share->at_peak, live_bytes);
        STORE(share->peak_seen, peak);
    }
}

/* The same for its share in host_and_software_peak, if software_has_own_peak. The caller holds the account's
 * lock, unless the site has its ledger_extra already. */
void site_settle_software_share(struct ledger_site *site);

/* Whether each site refers to rows that exist, and agrees with its space. */
bool sites_are_valid(void);

#endif
