/* Counting heap blocks in. */
#include "heap/heap.h"

#include "account/ops.h"
#include "account/side_stack.h"
#include "account/tags.h"
#include "heap/counting.h"
#include "heap/frees.h"

bool heap_slack_is_used;

void heap_set_allocator(bool is_glibcs)
{
    shadow.small_from = is_glibcs ? 0 : 32;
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

/* Another thread's inventory may have found the site empty just before it was counted on. */
INLINE void keep_listed(struct ledger_site *site)
{
    if (UNLIKELY(LOAD(site->step_seen) & SITE_UNLISTED))
        heap_catch_up(site);
}

INLINE void count_at_site(struct thread *thread, struct ledger_site *site, struct weight weight)
{
    if (!is_caught_up(&store.header->totals, site))
        heap_catch_up(site);
    settle_software_share(site);
    {
        HOLD_IF(UNLIKELY(site->thread != thread->row), LOCK(ACCOUNT));
        count_allocated(thread, &store.header->totals, site, site->driver, weight);
    }
    keep_listed(site);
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
        heap_retire(thread, address, &stale);
    if (site)
        count_at_site(thread, site, weigh(address, block, 1));
    else
        thread_allocated(thread, false, (struct weight){1, size});
    if (UNLIKELY(tags_need_every_count(thread)))
        tags_count_rose(allocations_so_far(thread));
}

struct allocation {
    struct thread *thread;
    uintptr_t address;
    size_t size;
    const void *frame;
    struct expectation expected;
};

INLINE void record_here(const struct allocation *new)
{
    struct thread *thread = new->thread;

    if (sampling.active && !sampling_takes(thread, new->size))
        return;
    if (!shadow_prepare(new->address, new->size)) {
        store_note_gap(GAP_NO_MEMORY);
        return;
    }
    if (thread->until_check <= 0 || new->size >= CHECK_BYTES)
        progress_check(thread);

    uint32_t number = heap_site_recall(thread, new->frame, new->expected, thread->op);
    if (number || (number = heap_site_find(thread, new->frame, new->expected.calls, new->size)))
        record_at_site(thread, new->address, new->size, number);
}

static COLD void record_aside(void *allocation)
{
    record_here(allocation);
}

/* Records any allocation. */
static NOINLINE void record(struct thread *thread, uintptr_t address, size_t size, const void *frame,
                            struct expectation expected)
{
    if (UNLIKELY(side_stack_is_needed(thread, frame)))
        side_stack_run(thread, record_aside, &(struct allocation){thread, address, size, frame, expected});
    else
        record_here(&(struct allocation){thread, address, size, frame, expected});
}

/* Nearly every block is small or medium, and outside any scope. This is record_at_site with those answers
 * filled in, and no calls before its end. `site` is NULL for a single. It changes nothing unless it returns
 * true. */
INLINE bool record_plain(struct thread *thread, uint64_t *slot, enum shadow_level level, uintptr_t address,
                         size_t size, uint32_t number, struct ledger_site *site)
{
    const struct ledger_totals *totals = &store.header->totals;
    struct weight weight = {1, size};

    if (UNLIKELY(slot_is_taken(slot) || (site && !is_caught_up(totals, site))))
        return false;
    if (site && UNLIKELY(software_has_own_peak(totals)) && !site->driver)
        return false;
    if (site && UNLIKELY(site->driver)) {
        /* It gets no tag, and its birth would be a miss after each step. */
        slot_fill(slot, level, address, (struct block){.site = number, .size = size});
        count_allocated(thread, totals, site, true, weight);
        return true;
    }
    slot_fill(slot, level, address,
              (struct block){number, (uint32_t)LOAD(births.now), LOAD(totals->slice_code), 0, size});
    slot_prefetch_neighbours(slot);
    if (site)
        count_allocated(thread, totals, site, false, weight);
    else
        thread_allocated(thread, false, weight);
    return true;
}

INLINE bool record_remembered(struct thread *thread, enum shadow_level level, uintptr_t address, size_t size,
                              uint32_t number)
{
    uint64_t *slot = shadow_slot_of(level, address);
    struct ledger_site *site = site_numbered(number);

    ASSUME(site);
    return LIKELY(slot) && record_plain(thread, slot, level, address, size, number, site);
}

/* For a block of under 4096 bytes whose stack has no memo. */
static FLATTEN NOINLINE void record_walked(struct thread *thread, uintptr_t address, size_t size,
                                           const void *frame, uint64_t calls)
{
    enum shadow_level level = shadow_level_of(size);
    uint64_t *slot = shadow_slot_of(level, address);

    if (UNLIKELY(!slot || tags_need_every_count(thread) || side_stack_is_needed(thread, frame))) {
        record(thread, address, size, frame, (struct expectation){calls});
        return;
    }
    PREFETCH(slot);

    uint32_t number = heap_site_find(thread, frame, calls, size);
    struct ledger_site *site = site_numbered(number);

    if (UNLIKELY(!number))
        return;
    if (site && heap_sites_come_in_order(thread))
        site_prefetch(site, SITES_AHEAD / 2);
    if ((site && site->thread != thread->row) ||
        !record_plain(thread, slot, level, address, size, number, site))
        record_at_site(thread, address, size, number);
    else if (site)
        keep_listed(site);
}

/* While sampling, a check of the clock is always due. */
void heap_allocated(struct thread *thread, void *block, size_t size, const void *frame,
                    struct expectation expected)
{
    uintptr_t address = (uintptr_t)block;
    bool recorded = false;

    if (UNLIKELY(--thread->until_check <= 0 || size >= 4096 || (thread->op && !guest.driver_call))) {
        record(thread, address, size, frame, expected);
        return;
    }

    uint32_t number = heap_site_recall(thread, frame, expected, 0);

    if (UNLIKELY(!number)) {
        record_walked(thread, address, size, frame, expected.calls);
        return;
    }
    if (LIKELY(shadow_level_of(size) == LEVEL_SMALL))
        recorded = record_remembered(thread, LEVEL_SMALL, address, size, number);
    else if (shadow_level_of(size) == LEVEL_MEDIUM)
        recorded = record_remembered(thread, LEVEL_MEDIUM, address, size, number);
    if (UNLIKELY(!recorded))
        record_at_site(thread, address, size, number);
}
