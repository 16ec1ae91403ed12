#include "heap/heap.h"

#include "account/history.h"
#include "account/moments.h"
#include "account/ops.h"
#include "account/side_stack.h"
#include "account/singles.h"
#include "account/tags.h"
#include "heap/heap_sites.h"
#include "heap/readings.h"

bool heap_slack_is_used;

void heap_set_allocator(bool is_glibcs)
{
    shadow.small_from = is_glibcs ? 0 : 32;
}

static NOINLINE void catch_up(struct ledger_site *site)
{
    HOLD(LOCK(ACCOUNT));
    history_catch_up(site);
}

INLINE bool is_caught_up(const struct ledger_totals *totals, const struct ledger_site *site)
{
    return LOAD(site->step_seen) == LOAD(totals->step_serial);
}

/* Call before any site of the program's changes. */
INLINE void settle_software_share(struct ledger_site *site)
{
    if (LIKELY(!software_has_own_peak(&store.header->totals)) || site->driver)
        return;
    HOLD_IF(!ACQUIRE(site->extra), LOCK(ACCOUNT));
    site_settle_software_share(site);
}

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
static NOINLINE void look_with_record(struct thread *thread, uintptr_t address, struct block *block)
{
    bool was_moving = thread->moving;
    struct block stale;

    if (!shadow_put(address, *block, &stale))
        return;
    PUBLISH(thread->moving, false);
    before_large_free(thread, block->size);
    STORE(thread->moving, was_moving);
    shadow_take(address, block);
}

/* Takes the record of a block that is about to be freed or moved. False if it has none. */
INLINE bool take_before_free(struct thread *thread, uintptr_t address, struct block *block)
{
    if (!shadow_take(address, block))
        return false;
    if (UNLIKELY(block->size >= CHECK_BYTES))
        look_with_record(thread, address, block);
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

/* For a site whose counters cannot change under the calling thread: its own, or a shared one under the lock.
 */
INLINE uint64_t own_live_bytes(const struct ledger_site *site)
{
    return site->bytes - site->freed_bytes - LOAD(site->remote_freed_bytes);
}

INLINE void thread_allocated(struct thread *thread, bool driver, struct weight weight)
{
    if (!driver) {
        thread->allocations += weight.count;
        ADD_OWN(thread->heaps[false].allocated, weight.bytes);
    }
    totals_thread_grew(thread, driver, weight.bytes);
}

INLINE void thread_freed(struct thread *thread, bool driver, uint64_t bytes)
{
    if (UNLIKELY(totals_thread_shrank(thread, driver, bytes)))
        after_fall(thread, driver, bytes);
}

/* `driver` is the site's, which a caller may know at compile time. */
INLINE void count_allocated(struct thread *thread, const struct ledger_totals *totals,
                            struct ledger_site *site, bool driver, struct weight weight)
{
    uint64_t live = own_live_bytes(site);

    ASSERT((site->thread == thread->row || lock_is_held(LOCK(ACCOUNT))) && site->driver == driver);
    share_settle(&site->share, LOAD(totals->peak[PLACEMENT_HOST]), live);
    ADD_OWN(site->allocs, weight.count);
    ADD_OWN(site->bytes, weight.bytes);
    STORE(site->peak_bytes, max_u64(site->peak_bytes, live + weight.bytes));
    thread_allocated(thread, driver, weight);
}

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

static NOINLINE struct weight weigh_sample(uintptr_t address, struct block block, int change)
{
    sampling_count_block((const void *)address, change);
    return sampling_weight(block.size, hash_pair(address, block.birth));
}

/* What a block stands for. `change` counts it in or out of the sample. */
INLINE struct weight weigh(uintptr_t address, struct block block, int change)
{
    return UNLIKELY(sampling.active) ? weigh_sample(address, block, change) : (struct weight){1, block.size};
}

/* Returns the site on which the free is still to be counted, or NULL. */
static NOINLINE struct ledger_site *retire_single(struct thread *thread, const struct block *block)
{
    if (!number_is_single(block->site))
        return NULL;
    if (thread->until_check <= 0)
        progress_check(thread);

    struct ledger_site *site = single_count_freed(thread, block);

    if (!site)
        thread_freed(thread, false, block->size);
    return site;
}

/* Counts the free of any block whose record has been taken out. */
INLINE void retire_here(struct thread *thread, uintptr_t address, struct block block)
{
    struct weight weight = weigh(address, block, -1);
    struct ledger_site *site = site_numbered(block.site);

    if (!site && !(site = retire_single(thread, &block)))
        return;
    if (weight.bytes >= CHECK_BYTES && block.size < CHECK_BYTES) /* a sample that stands for much */
        before_large_free(thread, weight.bytes);
    else if (thread->until_check <= 0)
        progress_check(thread);
    if (!is_caught_up(&store.header->totals, site))
        catch_up(site);
    settle_software_share(site);
    count_freed(thread, &store.header->totals, site, site->driver, weight);
    if (site->driver)
        return;
    if (site->op)
        op_hold(site->op, PLACEMENT_HOST, -(int64_t)weight.bytes);
    block.size = weight.bytes;
    tag_freed(thread, site, &block, false);
}

/* A block goes by its address: a copy of one that was just written field by field would stall. */
static FLATTEN NOINLINE void retire(struct thread *thread, uintptr_t address, const struct block *block)
{
    retire_here(thread, address, *block);
}

INLINE void count_at_site(struct thread *thread, struct ledger_site *site, struct weight weight)
{
    if (!is_caught_up(&store.header->totals, site))
        catch_up(site);
    settle_software_share(site);
    {
        HOLD_IF(UNLIKELY(site->thread != thread->row), LOCK(ACCOUNT));
        count_allocated(thread, &store.header->totals, site, site->driver, weight);
    }
    /* Another thread's inventory may have found the site empty just now. */
    if (UNLIKELY(LOAD(site->step_seen) & SITE_UNLISTED))
        catch_up(site);
    if (site->op)
        op_hold(site->op, PLACEMENT_HOST, (int64_t)weight.bytes);
}

static FLATTEN NOINLINE void record_at_site(struct thread *thread, uintptr_t address, size_t size,
                                            uint32_t number)
{
    struct ledger_site *site = site_numbered(number);
    struct block block = tag_new_block(thread, site ? site : &ledger_single_kind, number, size);
    struct block stale = {0};

    if (!shadow_put(address, block, &stale)) {
        store_note_gap(GAP_NO_MEMORY);
        return;
    }
    if (stale.site)
        retire(thread, address, &stale);
    if (site || (site = single_count_allocated(number, size)))
        count_at_site(thread, site, weigh(address, block, 1));
    else
        thread_allocated(thread, false, (struct weight){1, size});
    if (UNLIKELY(tags_need_every_count(thread)))
        tags_count_rose(allocations_so_far(thread));
}

/* With `is_new`, the thread is known not to remember the block's site, and `calls` is calls_hash(). */
struct allocation {
    struct thread *thread;
    uintptr_t address;
    size_t size;
    const void *frame;
    bool is_new;
    uint64_t calls;
};

INLINE void record_here(const struct allocation *new)
{
    struct thread *thread = new->thread;

    if (sampling.active && !sampling_takes(thread, new->size))
        return;
    shadow_prefetch(new->address, new->size);
    if (thread->until_check <= 0 || new->size >= CHECK_BYTES)
        progress_check(thread);

    uint64_t calls = new->is_new ? new->calls : calls_hash(&thread->stack.calls);
    uint32_t number = new->is_new ? 0 : heap_site_recall(thread, new->frame, calls, thread->op);
    if (number || (number = heap_site_find(thread, new->frame, calls)))
        record_at_site(thread, new->address, new->size, number);
}

static COLD void record_aside(void *allocation)
{
    record_here(allocation);
}

/* Records any allocation. */
static NOINLINE void record(struct thread *thread, uintptr_t address, size_t size, const void *frame,
                            bool is_new, uint64_t calls)
{
    if (UNLIKELY(side_stack_is_needed(thread, frame)))
        side_stack_run(thread, record_aside,
                       &(struct allocation){thread, address, size, frame, is_new, calls});
    else
        record_here(&(struct allocation){thread, address, size, frame, is_new, calls});
}

/* Nearly every block is small or medium, outside any scope, and freed young. record_plain and
 * retire_plain are record_at_site and retire with those answers filled in, and no calls before their end.
 * Each changes nothing unless it returns true. */

INLINE bool record_plain(struct thread *thread, enum shadow_level level, uintptr_t address, size_t size,
                         uint32_t number)
{
    const struct ledger_totals *totals = &store.header->totals;
    const struct shadow_region *region = shadow_region_of(address);
    uint64_t *slot = LIKELY(region) ? shadow_slot(region, level, address) : NULL;
    struct ledger_site *site = site_numbered(number);
    struct weight weight = {1, size};

    ASSUME(site);
    if (UNLIKELY(!slot || slot_is_taken(slot) || !is_caught_up(totals, site)))
        return false;
    if (UNLIKELY(software_has_own_peak(totals)) && !site->driver)
        return false;
    slot_fill(slot, level, address,
              (struct block){number, (uint32_t)LOAD(births.now), LOAD(totals->slice_code), 0, size});
    if (UNLIKELY(site->driver)) {
        count_allocated(thread, totals, site, true, weight);
        return true;
    }
    slot_prefetch_neighbours(slot);
    count_allocated(thread, totals, site, false, weight);
    return true;
}

static FLATTEN NOINLINE void retire_older(struct thread *thread, struct ledger_site *site, uint32_t birth,
                                          uint32_t slice, size_t size)
{
    count_freed(thread, &store.header->totals, site, false, (struct weight){1, size});
    tag_freed_older(thread, site, &(struct block){.birth = birth, .slice = slice, .size = size}, false);
}

INLINE bool retire_plain(struct thread *thread, enum shadow_level level, uint64_t *slot)
{
    const struct ledger_totals *totals = &store.header->totals;
    struct block block = slot_block(slot, level);
    struct ledger_site *site = site_numbered(block.site);
    struct weight weight = {1, block.size};

    if (UNLIKELY(!site || site->op || !is_caught_up(totals, site)))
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
    if (block.slice != LOAD(totals->slice_code))
        timeline_freed_temp(block.slice, PLACEMENT_HOST, block.size);
    count_freed(thread, totals, site, false, weight);
    return true;
}

/* For a stack with no memo. 0 if its block must take the whole way. */
static NOINLINE uint32_t find_plain_site(struct thread *thread, const void *frame, uint64_t calls)
{
    if (!heap_sites_come_in_order(thread) || tags_need_every_count(thread) ||
        side_stack_is_needed(thread, frame))
        return 0;

    uint32_t number = heap_site_find(thread, frame, calls);
    const struct ledger_site *site = number ? site_numbered(number) : NULL;

    if (!site)
        return 0;
    site_prefetch(site, SITES_AHEAD / 2);
    return site->thread == thread->row ? number : 0;
}

/* While sampling, a check of the clock is always due. */
void heap_allocated(struct thread *thread, void *block, size_t size, const void *frame)
{
    uintptr_t address = (uintptr_t)block;
    bool recorded = false;

    if (UNLIKELY(--thread->until_check <= 0 || size >= 4096 || (thread->op && !guest.driver_call))) {
        record(thread, address, size, frame, false, 0);
        return;
    }

    uint64_t calls = calls_hash(&thread->stack.calls);
    uint32_t number = heap_site_recall(thread, frame, calls, 0);

    if (UNLIKELY(!number) && !(number = find_plain_site(thread, frame, calls))) {
        record(thread, address, size, frame, true, calls);
        return;
    }
    if (LIKELY(shadow_level_of(size) == LEVEL_SMALL))
        recorded = record_plain(thread, LEVEL_SMALL, address, size, number);
    else if (shadow_level_of(size) == LEVEL_MEDIUM)
        recorded = record_plain(thread, LEVEL_MEDIUM, address, size, number);
    if (UNLIKELY(!recorded))
        record_at_site(thread, address, size, number);
}

static FLATTEN NOINLINE void take_and_retire(struct thread *thread, uintptr_t address)
{
    struct block block;

    if (take_before_free(thread, address, &block))
        retire_here(thread, address, block);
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
            retired = retire_plain(thread, LEVEL_SMALL, slot);
        else if ((slot = shadow_find_at(region, LEVEL_MEDIUM, address)))
            retired = retire_plain(thread, LEVEL_MEDIUM, slot);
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
        retire(thread, (uintptr_t)move->address, &move->block);
    else if (move->known)
        shadow_put((uintptr_t)move->address, move->block, &stale);
}

void heap_end_move(struct thread *thread)
{
    PUBLISH(thread->moving, false);
}
