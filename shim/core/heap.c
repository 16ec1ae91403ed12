#include "core/heap.h"

#include "core/account.h"
#include "core/sites.h"
#include "core/steps.h"
#include "core/tags.h"

void heap_set_spacing(bool at_least_32)
{
    shadow.small_from = at_least_32 ? 0 : 32;
}

static NOINLINE uint32_t learn_site(struct thread *thread, uint64_t hash, const void *frame)
{
    if (!guest.driver_call)
        stack_capture(&thread->stack, frame);

    HOLD(&store_lock);
    struct site_key key = site_key_for_host(thread, SPACE_HEAP);
    /* Each stack of the program's has a site of its own, so there is none to look for. */
    uint32_t site = key.space == SPACE_HEAP ? site_add(key) : site_find(key);

    if (site && !map_put(&thread->sites, hash, site))
        store_note_gap(GAP_NO_MEMORY);
    return site;
}

INLINE uint32_t site_by_hash(struct thread *thread, uint64_t hash, const void *frame)
{
    uint32_t site = (uint32_t)map_get(&thread->sites, hash);
    return LIKELY(site) ? site : learn_site(thread, hash, frame);
}

/* 0 if there is no room for a new one. */
INLINE uint32_t site_for(struct thread *thread, const void *frame)
{
    if (UNLIKELY(guest.driver_call))
        return site_by_hash(thread, (uintptr_t)guest.driver_call, frame);

    struct stack_identity stack = stack_identify(&thread->stack, frame);
    if (LIKELY(stack.note && stack.note->value && stack.note->key == thread->op))
        return stack.note->value;

    uint32_t site = site_by_hash(thread, stack.hash + thread->op, frame);
    if (stack.note)
        *stack.note = (struct stack_note){thread->op, site};
    return site;
}

static NOINLINE void catch_up(struct ledger_site *site)
{
    HOLD(&store_lock);
    steps_catch_up(site);
}

/* Returns the site's live bytes. */
INLINE uint64_t prepare_change(struct ledger_site *site)
{
    const struct ledger_levels *levels = &store.header->levels;

    if (UNLIKELY(LOAD(site->step_seen) != LOAD(levels->step_serial)))
        catch_up(site);

    uint64_t live = site_live_bytes(site);
    share_settle(&site->share, LOAD(levels->peak[PLACEMENT_HOST]), live);
    return live;
}

INLINE void count_allocated(struct thread *thread, struct ledger_site *site, struct weight weight)
{
    uint64_t live = prepare_change(site) + weight.bytes;

    ADD_OWN(site->allocs, weight.count);
    ADD_OWN(site->bytes, weight.bytes);
    STORE(site->peak_bytes, max_u64(site->peak_bytes, live));
    if (UNLIKELY(site->driver)) {
        levels_heap_grew(thread, true, weight.bytes);
        return;
    }
    levels_heap_grew(thread, false, weight.bytes);
    thread->allocations += weight.count;
    ADD_OWN(thread->heap_bytes, weight.bytes);
    if (site->op)
        op_hold(site->op, PLACEMENT_HOST, (int64_t)weight.bytes);
}

INLINE void count_freed(struct thread *thread, struct block block, uint64_t count)
{
    struct ledger_site *site = site_row(block.site - account.site_base);

    if (UNLIKELY(block.size >= PULSE_BYTES || thread->until_pulse <= 0))
        timeline_pulse(thread);
    prepare_change(site);
    if (LIKELY(site->thread == thread->row)) {
        ADD_OWN(site->frees, count);
        ADD_OWN(site->freed_bytes, block.size);
    } else {
        ADD_SHARED(site->remote_frees, count);
        ADD_SHARED(site->remote_freed_bytes, block.size);
    }
    if (UNLIKELY(site->driver)) {
        levels_heap_shrank(thread, true, block.size);
        return;
    }
    levels_heap_shrank(thread, false, block.size);
    if (site->op)
        op_hold(site->op, PLACEMENT_HOST, -(int64_t)block.size);
    tag_freed(thread, site, block, false);
}

static struct weight weight_of(uintptr_t address, struct block block)
{
    return sampling_weight(block.size, hash_pair(address, block.birth));
}

static NOINLINE void retire_slowly(struct thread *thread, void *address, struct block block)
{
    struct weight weight = {1, block.size};

    if (sampling.active) {
        sampling_count_block(address, -1);
        weight = weight_of((uintptr_t)address, block);
    }
    block.size = weight.bytes;
    if (block.site > account.site_base)
        count_freed(thread, block, weight.count);
}

INLINE void retire(struct thread *thread, void *address, struct block block)
{
    if (LIKELY(!sampling.active && block.site > account.site_base))
        count_freed(thread, block, 1);
    else
        retire_slowly(thread, address, block);
}

static NOINLINE struct weight keep_sample(void *address, struct block block)
{
    sampling_count_block(address, 1);
    return weight_of((uintptr_t)address, block);
}

void heap_allocated(struct thread *thread, void *address, size_t size, const void *frame)
{
    if (UNLIKELY(sampling.active) && !sampling_takes(thread, size))
        return;
    if (UNLIKELY(--thread->until_pulse <= 0 || size >= PULSE_BYTES || sampling.active))
        timeline_pulse(thread);

    shadow_prefetch((uintptr_t)address, size < 256 ? LEVEL_SMALL : LEVEL_MEDIUM);
    uint32_t index = site_for(thread, frame);
    if (UNLIKELY(!index))
        return;

    struct ledger_site *site = site_row(index);
    struct block block = {index + account.site_base, tag_birth(thread, site),
                          LOAD(store.header->levels.slice_code), size};
    struct block stale = {0};
    if (UNLIKELY(!shadow_put((uintptr_t)address, block, &stale))) {
        store_note_gap(GAP_NO_MEMORY);
        return;
    }
    if (UNLIKELY(stale.site))
        retire_slowly(thread, address, stale);
    count_allocated(thread, site,
                    UNLIKELY(sampling.active) ? keep_sample(address, block) : (struct weight){1, size});
}

void heap_freed(struct thread *thread, void *address)
{
    struct block block;

    /* These misses would otherwise come one after the other, the last in the allocator. */
    shadow_prefetch((uintptr_t)address, LEVEL_SMALL);
    __builtin_prefetch((void *)((uintptr_t)address - sizeof(size_t)), 1);
    if (LIKELY(shadow_take((uintptr_t)address, &block)))
        retire(thread, address, block);
}

struct heap_move heap_begin_move(struct thread *thread, void *address)
{
    struct heap_move move = {.address = address};

    STORE(thread->moving, true);
    move.known = address && !sampling_skipped(address) && shadow_take((uintptr_t)address, &move.block);
    return move;
}

void heap_settle_move(struct thread *thread, const struct heap_move *move, bool gone)
{
    struct block stale;

    if (move->known && gone)
        retire(thread, move->address, move->block);
    else if (move->known)
        shadow_put((uintptr_t)move->address, move->block, &stale);
}

void heap_end_move(struct thread *thread)
{
    PUBLISH(thread->moving, false);
}
