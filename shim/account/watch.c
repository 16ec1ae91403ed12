#include "account/watch.h"

#include "account/site_rows.h"
#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "encode/naming.h"
#include "ledger/store.h"

enum { LINES_NAMED = 5 };

struct gain {
    uint32_t call; /* 0 for memory that no line of a script allocated */
    uint64_t bytes;
};

static struct watch {
    struct lock lock; /* an allocation only tries it */
    int64_t start, next_listing;
    uint64_t *held_at_start; /* by site */
    uint32_t sites_at_start, singles_at_start;
    struct gain gains[LINES_NAMED];
} watches[PLACEMENTS];

int64_t watched_high[PLACEMENTS] CACHE_ALIGNED = {INT64_MAX, INT64_MAX};

void watch_start(void)
{
    memset(watches, 0, sizeof watches);
    watched_high[PLACEMENT_HOST] = watched_high[PLACEMENT_ACCELERATOR] = INT64_MAX;
}

static void stop(unsigned placement)
{
    struct watch *watch = &watches[placement];

    STORE(watched_high[placement], INT64_MAX);
    sys_unmap(watch->held_at_start, watch->sites_at_start * sizeof *watch->held_at_start);
    watch->held_at_start = NULL;
}

/* One that is promoted during the watch then held nothing at its start. */
static void promote_live_singles(struct watch *watch)
{
    HOLD(LOCK(ACCOUNT));
    for (uint32_t i = watch->singles_at_start; i < store_count(TABLE_SINGLE); i++)
        if (single_is_live(single_row(i), UINT32_MAX))
            single_promote(i);
    watch->singles_at_start = store_count(TABLE_SINGLE);
}

bool watch_begin(unsigned placement, int64_t level, uint64_t limit)
{
    struct watch *watch = &watches[placement];

    HOLD(&watch->lock);
    stop(placement);
    if (placement == PLACEMENT_HOST)
        promote_live_singles(watch);
    watch->sites_at_start = store_count(TABLE_SITE);
    watch->held_at_start = sys_map(watch->sites_at_start * sizeof *watch->held_at_start);
    if (!watch->held_at_start)
        return false;
    for (uint32_t i = 1; i < watch->sites_at_start; i++)
        watch->held_at_start[i] = site_live_bytes(site_row(i));
    memset(watch->gains, 0, sizeof watch->gains);
    watch->start = level;
    STORE(watch->next_listing, level + (int64_t)min_u64(limit, INT64_MAX / 2));
    STORE(watched_high[placement], level);
    return true;
}

/* The user's innermost call on a stack, else the innermost. */
static uint32_t line_of(uint32_t stack)
{
    uint32_t location = frame_row(stack)->location;
    uint32_t innermost = location & FRAME_JOINS_CALLS ? location & ~FRAME_JOINS_CALLS : 0;

    for (uint32_t call = innermost; call; call = call_row(call)->parent)
        if (naming_is_users(store_text_at(call_row(call)->file), !call_row(call)->parent))
            return call;
    return innermost;
}

static void offer(struct gain gains[LINES_NAMED], struct gain gain)
{
    for (size_t i = 0; i < LINES_NAMED; i++) {
        if (gain.bytes > gains[i].bytes) {
            struct gain smaller = gains[i];

            gains[i] = gain;
            gain = smaller;
        }
    }
}

struct by_line {
    struct map bytes, calls;
};

static void add_gain(struct by_line *sums, uint32_t stack, uint64_t bytes)
{
    if (!bytes)
        return;

    uint32_t call = line_of(stack);
    uint64_t line = (uint64_t)call_row(call)->file << 32 | call_row(call)->line;

    map_put(&sums->bytes, line, map_get(&sums->bytes, line) + bytes);
    map_put(&sums->calls, line, (uint64_t)call + 1);
}

static void list_gains(struct watch *watch, unsigned placement)
{
    uint32_t count = store_count(TABLE_SITE);
    struct by_line sums = {0};

    for (uint32_t i = 1; i < count; i++) {
        const struct ledger_site *site = site_row(i);
        uint64_t before = i < watch->sites_at_start ? watch->held_at_start[i] : 0;

        if (site->in_totals && site->placement == placement)
            add_gain(&sums, site->stack, minus_or_zero(site_live_bytes(site), before));
    }
    for (uint32_t i = watch->singles_at_start; placement == PLACEMENT_HOST && i < store_count(TABLE_SINGLE);
         i++)
        if (single_is_live(single_row(i), count))
            add_gain(&sums, single_row(i)->stack, single_row(i)->size);
    memset(watch->gains, 0, sizeof watch->gains);
    EACH_ENTRY(entry, &sums.bytes)
        offer(watch->gains,
              (struct gain){(uint32_t)minus_or_zero(map_get(&sums.calls, entry->key), 1), entry->value});
    map_clear(&sums.bytes);
    map_clear(&sums.calls);
}

/* Listing walks every site, so past the limit it is done again only after a further eighth. */
NOINLINE void watch_rose(unsigned placement, int64_t level)
{
    struct watch *watch = &watches[placement];

    for (int64_t seen = LOAD(watched_high[placement]); level > seen;)
        if (__atomic_compare_exchange_n(&watched_high[placement], &seen, level, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED))
            break;
    if (level <= LOAD(watch->next_listing) || !lock_try(&watch->lock))
        return;
    if (watch->held_at_start)
        list_gains(watch, placement);
    STORE(watch->next_listing, level + (level - watch->start) / 8);
    lock_release(&watch->lock);
}

uint64_t watch_end(unsigned placement, char *lines, size_t size)
{
    struct watch *watch = &watches[placement];

    HOLD(&watch->lock);
    if (!watch->held_at_start)
        return UINT64_MAX;

    uint64_t most = (uint64_t)(LOAD(watched_high[placement]) - watch->start);

    stop(placement);
    for (const struct gain *gain = watch->gains; size && gain < watch->gains + LINES_NAMED && gain->bytes;
         gain++) {
        const struct ledger_call *call = call_row(gain->call);

        if (gain->call)
            text_append(lines, size, "%s at %s:%u in %s\n", text_of_size(gain->bytes).text,
                        store_text_at(call->file), call->line, store_text_at(call->function));
        else
            text_append(lines, size, "%s outside Python code\n", text_of_size(gain->bytes).text);
    }
    return most;
}
