#include "account/singles.h"

#include "account/history.h"
#include "account/tags.h"

/* A program with few stacks repeats most of them. A debug build tries singles on every program. */
enum { SITES_BEFORE_SINGLES = ASSERTING ? 1 : 4096 };

static bool may_be_single(struct site_key key)
{
    return key.space == SPACE_HEAP && !key.op && !key.name && key.keeper == KEPT_BY_PROGRAM &&
           key.thread <= UINT8_MAX && store_count(TABLE_SITE) >= SITES_BEFORE_SINGLES;
}

FLATTEN uint32_t single_add(struct site_key key)
{
    if (!may_be_single(key))
        return 0;
    HOLD(LOCK(ACCOUNT));
    if (!store_has_room(TABLE_SINGLE) || !sites_take_room())
        return 0;

    uint32_t index =
        store_add(TABLE_SINGLE, &(struct ledger_single){.stack = key.stack, .thread = (uint8_t)key.thread});

    /* The way from an index to a number is the same as back. */
    return index ? single_index_of(index) : 0;
}

static NOINLINE struct ledger_site *promoted(uint32_t index)
{
    uint32_t row = single_promote(index);

    return row ? site_row(row) : NULL;
}

/* A share in a second peak takes a ledger_extra. */
static bool needs_site(const struct ledger_single *single)
{
    return single->site || software_has_own_peak(&store.header->totals);
}

struct ledger_site *single_count_allocated(uint32_t number, size_t size)
{
    struct ledger_single *single = single_row(single_index_of(number));

    HOLD(LOCK(ACCOUNT));
    ASSERT(!single->flags);
    if (UNLIKELY(needs_site(single) || size > UINT16_MAX))
        return promoted(single_index_of(number));
    STORE(single->size, (uint16_t)size);
    STORE(single->step_seen, store.header->totals.step_serial);
    STORE(single->peak_seen, LOAD(store.header->totals.peak[PLACEMENT_HOST]));
    PUBLISH(single->flags, SINGLE_ALLOCATED);
    return NULL;
}

static void store_freed(struct ledger_single *single, const struct ledger_site *site)
{
    STORE(single->step_seen, site->step_seen);
    STORE(single->peak_seen, site->share.peak_seen);
    PUBLISH(single->flags, SINGLE_ALLOCATED | SINGLE_FREED | (site->share.at_peak ? SINGLE_AT_PEAK : 0) |
                               (site->steady_objects ? SINGLE_STEADY : 0) |
                               (site->kept_bytes ? SINGLE_KEPT : 0));
}

static bool says_the_same(const struct ledger_single *single, const struct ledger_site *site)
{
    struct ledger_site same = single_as_site(single);

    return memcmp(&same, site, offsetof(struct ledger_site, thread)) == 0;
}

/* The rules are those of any site, on a copy. */
struct ledger_site *single_count_freed(const struct thread *thread, const struct block *block)
{
    struct ledger_single *single = single_row(single_index_of(block->site));

    HOLD(LOCK(ACCOUNT));
    if (UNLIKELY(needs_site(single)))
        return promoted(single_index_of(block->site));

    struct ledger_site site = single_as_site(single);

    ASSERT(single->flags == SINGLE_ALLOCATED && single->size == block->size);
    history_catch_up(&site);
    share_settle(&site.share, LOAD(store.header->totals.peak[PLACEMENT_HOST]), site.bytes);
    site.frees = site.allocs;
    site.freed_bytes = site.bytes;
    tag_freed(thread, &site, block, true);
    if (site.extra || site.ages || site.steady_from)
        single_replace(single, &site);
    else
        store_freed(single, &site);
    ASSERT(single->site || says_the_same(single, &site) || store.header->process.gaps & 1U << GAP_NO_MEMORY);
    return NULL;
}

uint32_t site_slot_count(void)
{
    return 2 * (uint32_t)max_u64(store_count(TABLE_SITE), store_count(TABLE_SINGLE));
}

uint32_t site_slot_of(uint32_t number)
{
    if (!number_is_single(number))
        return site_numbered(number) ? 2 * (number - account.site_base) : 0;

    uint32_t row = LOAD(single_row(single_index_of(number))->site);

    return row ? 2 * row : 2 * single_index_of(number) + 1;
}

uint32_t site_row_in_slot(uint32_t slot)
{
    return slot % 2 ? single_promote(slot / 2) : slot / 2;
}
