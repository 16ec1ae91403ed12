#include "account/site_rows.h"

#include "account/guest.h"

uintptr_t site_pages[(1 << SITE_BITS) / SITES_PER_PAGE] CACHE_ALIGNED;

static uint32_t sites_and_singles;

void site_rows_start(void)
{
    sites_and_singles = 1;
    memset(site_pages, 0, account.site_base / SITES_PER_PAGE * sizeof *site_pages);
}

/* No page of numbers has both sites' and singles'. */
static bool has_free_numbers(void)
{
    return account.site_base + store_count(TABLE_SITE) + SITES_PER_PAGE + store_count(TABLE_SINGLE) +
               account.single_base <
           1 << SITE_BITS;
}

bool sites_take_room(void)
{
    bool has_room = sites_and_singles < ledger_shapes[TABLE_SITE].limit && has_free_numbers();

    if (!has_room)
        store_note_gap(GAP_NO_MEMORY);
    sites_and_singles += has_room;
    return has_room;
}

uint32_t site_store(const struct ledger_site *site)
{
    uint32_t row = has_free_numbers() ? store_add(TABLE_SITE, site) : 0;
    uint32_t number = account.site_base + row;

    if (row)
        STORE(site_pages[number / SITES_PER_PAGE], (uintptr_t)site_row(row) - number * sizeof *site);
    else
        store_note_gap(GAP_NO_MEMORY);
    return row;
}

/* A reader heeds `site` only if it has counted that row, so it never sees both or neither. */
FLATTEN NOINLINE uint32_t single_replace(struct ledger_single *single, const struct ledger_site *site)
{
    STORE(single->site, store_count(TABLE_SITE));

    uint32_t row = site_store(site);

    STORE(single->site, row);
    return row;
}

uint32_t single_promote(uint32_t index)
{
    struct ledger_single *single = single_row(index);

    ASSERT(lock_is_held(LOCK(ACCOUNT)));
    if (single->site)
        return single->site;

    struct ledger_site site = single_as_site(single);

    return single_replace(single, &site);
}

uint32_t site_row_in_slot(uint32_t slot)
{
    return site_slot_has_single(slot) ? single_promote(slot / 2) : slot / 2;
}
