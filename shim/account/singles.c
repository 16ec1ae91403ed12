#include "account/singles.h"

#include "account/history.h"
#include "account/tags.h"
#include "base/vector.h"

/* A program with few stacks repeats most of them. A debug build tries singles on every program. */
enum { SITES_BEFORE_SINGLES = ASSERTING ? 1 : 4096 };

/* For each stretch of so many frames, the first single whose stack is not before it. */
enum { FRAMES_PER_STRETCH = 32 };
static struct vector firsts;
static uint32_t latest_stack;

void singles_start(void)
{
    firsts = (struct vector){0};
    latest_stack = 0;
}

static bool may_be_single(const struct site_key *key)
{
    return key->space == SPACE_HEAP && !key->op && !key->name && key->keeper == KEPT_BY_PROGRAM &&
           key->thread <= UINT8_MAX && store_count(TABLE_SITE) >= SITES_BEFORE_SINGLES;
}

/* A share in a second peak takes a ledger_extra. */
static bool needs_site(const struct ledger_single *single)
{
    return single->site || software_has_own_peak(&store.header->totals);
}

/* False if the next single cannot have this stack: another thread may have added a later one meanwhile. */
static bool make_findable(uint32_t stack)
{
    if (latest_stack >= stack)
        return false;
    while (firsts.count <= stack / FRAMES_PER_STRETCH)
        if (!VECTOR_PUSH(&firsts, uint32_t, store_count(TABLE_SINGLE)))
            return false;
    latest_stack = stack;
    return true;
}

uint32_t single_add(const struct site_key *key, size_t size)
{
    const struct ledger_totals *totals = &store.header->totals;

    ASSERT(key->has_new_stack);
    if (size > UINT16_MAX || !may_be_single(key))
        return 0;
    HOLD(LOCK(ACCOUNT));
    if (software_has_own_peak(totals) || !store_has_room(TABLE_SINGLE) || !make_findable(key->stack))
        return 0;

    struct ledger_single *single = sites_take_room() ? store_reserve(TABLE_SINGLE) : NULL;

    if (!single)
        return 0;
    /* With a field left out, gcc would first clear the row with a slow instruction. */
    *single = (struct ledger_single){.peak_seen = LOAD(totals->peak[PLACEMENT_HOST]),
                                     .stack = key->stack,
                                     .step_seen = totals->step_serial,
                                     .site = 0,
                                     .size = (uint16_t)size,
                                     .thread = (uint8_t)key->thread,
                                     .flags = 0};
    /* The way from an index to a number is the same as back. */
    return single_index_of(store_publish(TABLE_SINGLE));
}

/* 0 if there is none. */
static uint32_t single_with(uint32_t stack)
{
    if (stack / FRAMES_PER_STRETCH >= firsts.count)
        return 0;
    for (uint32_t index = *VECTOR_AT(&firsts, uint32_t, stack / FRAMES_PER_STRETCH);
         index < store_count(TABLE_SINGLE); index++)
        if (single_row(index)->stack >= stack)
            return single_row(index)->stack == stack ? index : 0;
    return 0;
}

NOINLINE uint32_t single_promote_for(const struct site_key *key)
{
    if (key->has_new_stack || !may_be_single(key))
        return 0;
    HOLD(LOCK(ACCOUNT));
    uint32_t index = single_with(key->stack);

    return index && single_row(index)->thread == key->thread ? single_promote(index) : 0;
}

static NOINLINE struct ledger_site *promoted(uint32_t index)
{
    uint32_t row = single_promote(index);

    return row ? site_row(row) : NULL;
}

bool single_count_temp_freed(uint32_t number)
{
    struct ledger_single *single = single_row(single_index_of(number));

    HOLD(LOCK(ACCOUNT));
    int64_t peak = LOAD(store.header->totals.peak[PLACEMENT_HOST]);
    bool was_at_peak = single->peak_seen != peak;

    if (needs_site(single) || single->step_seen != store.header->totals.step_serial)
        return false;
    STORE(single->peak_seen, peak);
    PUBLISH(single->flags, SINGLE_FREED | (was_at_peak ? SINGLE_AT_PEAK : 0));
    return true;
}

static void store_freed(struct ledger_single *single, const struct ledger_site *site)
{
    STORE(single->step_seen, site->step_seen);
    STORE(single->peak_seen, site->share.peak_seen);
    PUBLISH(single->flags, SINGLE_FREED | (site->share.at_peak ? SINGLE_AT_PEAK : 0) |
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

    ASSERT(!single->flags && single->size == block->size);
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

uint32_t site_slot_of(uint32_t number)
{
    if (!number_is_single(number))
        return site_numbered(number) ? slot_of_site(number - account.site_base) : 0;

    uint32_t row = LOAD(single_row(single_index_of(number))->site);

    return row ? slot_of_site(row) : slot_of_single(single_index_of(number));
}
