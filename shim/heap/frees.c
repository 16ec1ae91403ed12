#include "heap/frees.h"

#include "account/moments.h"
#include "account/ops.h"
#include "account/singles.h"
#include "account/tags.h"
#include "heap/counting.h"
#include "heap/heap.h"
#include "heap/heap_sites.h"
#include "heap/readings.h"

/* The level is about to fall by `bytes`, or has been falling. */
static void see_fall(struct thread *thread, uint64_t bytes)
{
    int64_t heap = totals_in_heap_for(thread, false);

    if (moments_heed_level(PLACEMENT_HOST, heap + LOAD(store.header->totals.other_host)) &&
        lock_try(LOCK(ACCOUNT))) {
        moments_see_level(PLACEMENT_HOST);
        lock_release(LOCK(ACCOUNT));
    }
    readings_see_heap_fall(heap + totals_in_heap_for(thread, true), bytes);
}

static NOINLINE void before_large_free(struct thread *thread, uint64_t bytes)
{
    progress_check(thread);
    see_fall(thread, bytes);
}

/* A reading of RSS goes by the blocks' records, so this one's is put back for as long as that takes. */
static NOINLINE void look_with_record(struct thread *thread, uintptr_t address, struct block block)
{
    bool was_moving = thread->moving;
    struct block stale;

    if (!shadow_put(address, block, &stale))
        return;
    PUBLISH(thread->moving, false);
    before_large_free(thread, block.size);
    STORE(thread->moving, was_moving);
    shadow_take(address, &block);
}

/* Takes the record of a block that is about to be freed or moved. False if it has none. */
INLINE bool take_before_free(struct thread *thread, uintptr_t address, struct block *block)
{
    if (!shadow_take(address, block))
        return false;
    if (UNLIKELY(block->size >= CHECK_BYTES))
        look_with_record(thread, address, *block);
    return true;
}

/* A run of frees with no allocation between them would otherwise never read the clock. */
static NOINLINE void after_fall(struct thread *thread, bool driver, uint64_t latest_bytes)
{
    totals_thread_fell(thread, driver);
    if (latest_bytes < CHECK_BYTES)
        progress_check(thread);
    see_fall(thread, 0);
}

INLINE void thread_freed(struct thread *thread, bool driver, uint64_t bytes)
{
    if (UNLIKELY(totals_thread_shrank(thread, driver, bytes)))
        after_fall(thread, driver, bytes);
}

/* `driver` is the site's, which a caller may know at compile time. */
INLINE void count_freed(struct thread *thread, const struct ledger_totals *totals, struct ledger_site *site,
                        bool driver, struct weight weight)
{
    int64_t peak = LOAD(totals->peak[PLACEMENT_HOST]);

    if (UNLIKELY(LOAD(site->share.peak_seen) != peak))
        share_settle(&site->share, peak, site_live_bytes(site));
    ASSERT(site->space == SPACE_HEAP + driver);
    if (LIKELY(site->thread == thread->row)) {
        ADD_OWN(site->frees, weight.count);
        ADD_OWN(site->freed_bytes, weight.bytes);
    } else {
        ADD_SHARED(site->remote_frees, weight.count);
        ADD_SHARED(site->remote_freed_bytes, weight.bytes);
    }
    thread_freed(thread, driver, weight.bytes);
}

/* Returns the site on which the free is still to be counted, or NULL. */
static NOINLINE struct ledger_site *retire_single(struct thread *thread, struct block block)
{
    if (!number_is_single(block.site))
        return NULL;
    if (thread->until_check <= 0)
        progress_check(thread);

    struct ledger_site *site = single_count_freed(thread, &block);

    if (!site)
        thread_freed(thread, false, block.size);
    return site;
}

INLINE void retire_here(struct thread *thread, uintptr_t address, struct block block)
{
    struct weight weight = weigh(address, block, -1);
    struct ledger_site *site = site_numbered(block.site);

    if (!site && !(site = retire_single(thread, block)))
        return;
    if (site->op)
        heap_sites_prefetch_around(site);
    if (weight.bytes >= CHECK_BYTES && block.size < CHECK_BYTES) /* a sample that stands for much */
        before_large_free(thread, weight.bytes);
    else if (thread->until_check <= 0)
        progress_check(thread);
    if (!is_caught_up(&store.header->totals, site))
        heap_catch_up(site);
    settle_software_share(site);
    count_freed(thread, &store.header->totals, site, site->driver, weight);
    if (site->driver)
        return;
    if (site->op)
        op_hold(site->op, PLACEMENT_HOST, -(int64_t)weight.bytes);
    block.size = weight.bytes;
    tag_freed(thread, site, &block, false);
}

FLATTEN NOINLINE void heap_retire(struct thread *thread, uintptr_t address, const struct block *block)
{
    retire_here(thread, address, *block);
}

static FLATTEN NOINLINE void take_and_retire(struct thread *thread, uintptr_t address)
{
    struct block block;

    if (take_before_free(thread, address, &block))
        retire_here(thread, address, block);
}

/* For a small or medium block that has no site: a single's, or a parent process's. */
static FLATTEN NOINLINE void retire_without_site(struct thread *thread, uintptr_t address, uint64_t *slot,
                                                 enum shadow_level level)
{
    struct block block = slot_block(slot, level);

    STORE(*slot, 0);
    if (!number_is_single(block.site) || !tag_is_plainly_temp(block.birth) ||
        !single_count_temp_freed(block.site)) {
        heap_retire(thread, address, &block);
        return;
    }
    tag_freed_temp(&store.header->totals, &block, PLACEMENT_HOST);
    thread_freed(thread, false, block.size);
}

static FLATTEN NOINLINE void retire_older(struct thread *thread, struct ledger_site *site, uint32_t birth,
                                          uint32_t slice, size_t size)
{
    count_freed(thread, &store.header->totals, site, false, (struct weight){1, size});
    tag_freed_older(thread, site, &(struct block){.birth = birth, .slice = slice, .size = size}, false);
}

/* Nearly every block is small or medium, outside any scope, and freed young. This is heap_retire with those
 * answers filled in, and no calls before its end. It changes nothing unless it returns true. */
INLINE bool retire_plain(struct thread *thread, enum shadow_level level, uintptr_t address, uint64_t *slot)
{
    const struct ledger_totals *totals = &store.header->totals;
    struct block block = slot_block(slot, level);
    struct ledger_site *site = site_numbered(block.site);
    struct weight weight = {1, block.size};

    if (UNLIKELY(!site)) {
        retire_without_site(thread, address, slot, level);
        return true;
    }
    if (UNLIKELY(site->op || !is_caught_up(totals, site)))
        return false;
    if (UNLIKELY(heap_sites_come_in_order(thread)))
        site_prefetch(site, SITES_AHEAD);
    if (UNLIKELY(site->driver)) {
        STORE(*slot, 0);
        count_freed(thread, totals, site, true, weight);
        return true;
    }
    if (UNLIKELY(software_has_own_peak(totals)))
        return false;
    STORE(*slot, 0);
    slot_prefetch_neighbours(slot);
    if (UNLIKELY(!tag_is_plainly_temp(block.birth))) {
        retire_older(thread, site, block.birth, block.slice, block.size);
        return true;
    }
    tag_freed_temp(totals, &block, PLACEMENT_HOST);
    count_freed(thread, totals, site, false, weight);
    return true;
}

void heap_freed(struct thread *thread, void *block)
{
    uintptr_t address = (uintptr_t)block;
    const struct shadow_region *region = shadow_region_of(address);
    uint64_t *slot;
    bool retired = false;

    /* The allocator's miss on its header would otherwise come after ours on the slot. */
    PREFETCH(address - sizeof(size_t));
    if (LIKELY(region && thread->until_check > 0)) {
        if (LIKELY(slot = shadow_find_at(region, LEVEL_SMALL, address)))
            retired = retire_plain(thread, LEVEL_SMALL, address, slot);
        else if ((slot = shadow_find_at(region, LEVEL_MEDIUM, address)))
            retired = retire_plain(thread, LEVEL_MEDIUM, address, slot);
    }
    if (UNLIKELY(!retired))
        take_and_retire(thread, address);
}

struct heap_move heap_begin_move(struct thread *thread, void *address)
{
    struct heap_move move = {.address = address};

    STORE(thread->moving, true);
    move.known =
        address && !sampling_skipped(address) && take_before_free(thread, (uintptr_t)address, &move.block);
    return move;
}

void heap_settle_move(struct thread *thread, const struct heap_move *move, bool gone)
{
    struct block stale;

    if (move->known && gone)
        heap_retire(thread, (uintptr_t)move->address, &move->block);
    else if (move->known)
        shadow_put((uintptr_t)move->address, move->block, &stale);
}

void heap_end_move(struct thread *thread)
{
    PUBLISH(thread->moving, false);
}
