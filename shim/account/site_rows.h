/* The rows of sites, their numbers, and the room that is left for more. */
#ifndef MEMPROF_ACCOUNT_SITE_ROWS_H
#define MEMPROF_ACCOUNT_SITE_ROWS_H

#include "account/block.h"
#include "ledger/store.h"

/* A heap block's record holds a site's number, which is its row plus account.site_base. Each entry
 * here is where site number 0 would be if all rows lay in line with that entry's, or 0 for an
 * ancestor's numbers. */
enum { SITES_PER_PAGE = 1 << FIRST_CHUNK_SHIFT };
extern uintptr_t site_pages[(1 << SITE_BITS) / SITES_PER_PAGE];

/* NULL for a single's number, and for a block that was inherited from a parent process. */
INLINE struct ledger_site *site_numbered(uint32_t number)
{
    uintptr_t origin = LOAD(site_pages[number / SITES_PER_PAGE]);
    struct ledger_site *site = (struct ledger_site *)(origin + number * sizeof *site);

    if (UNLIKELY(!origin))
        return NULL;
    ASSUME(site);
    return site;
}

/* A slot is a site's or a single's place in an array that has room for both. This is how many there are. */
static inline uint32_t site_slot_count(void)
{
    return 2 * (uint32_t)max_u64(store_count(TABLE_SITE), store_count(TABLE_SINGLE));
}

static inline uint32_t slot_of_site(uint32_t row)
{
    return 2 * row;
}

static inline uint32_t slot_of_single(uint32_t index)
{
    return 2 * index + 1;
}

static inline bool site_slot_has_single(uint32_t slot)
{
    return slot % 2;
}

/* For a new ledger. Call once account.site_base is set. */
void site_rows_start(void);

/* The caller of the rest holds the account's lock. Those that give a row give 0 if there is no room. */

/* Counts one more site or single against their limit, or notes the gap. */
bool sites_take_room(void);

/* Adds the row of a site that has been counted so. */
uint32_t site_store(const struct ledger_site *site);

/* Adds a site that takes a single's place. */
uint32_t single_replace(struct ledger_single *single, const struct ledger_site *site);

/* The row of the site that has taken a single's place, which is made if need be. */
uint32_t single_promote(uint32_t index);

/* The row of the site in a slot. A single is promoted. */
uint32_t site_row_in_slot(uint32_t slot);

#endif
