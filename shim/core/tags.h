/* Temp or persistent. A block gets a birth stamp, and is judged by it when it is freed;
 * a block that is never freed is persistent. */
#ifndef MEMPROF_CORE_TAGS_H
#define MEMPROF_CORE_TAGS_H

#include "core/shadow.h"
#include "core/timeline.h"
#include "ledger/store.h"

/* In a scope, a stamp is the scope's execution. Outside, it is the step, flagged, or before
 * the first step the allocation count as a short float. Executions and steps wrap at a
 * prime, so that a ring buffer's length does not resonate with them. */
enum { STAMP_IS_STEP = 1 << (BIRTH_BITS - 1), STAMP_MODULUS = STAMP_IS_STEP - 1 };

/* The bits of 1.0f, and the mantissa bits that do not fit. */
enum { FLOAT_ONE = 0x3f800000, FLOAT_DROPPED_BITS = 10 };

INLINE uint32_t count_stamp(uint64_t allocations)
{
    float rounded = (float)(int64_t)(allocations + 1);
    uint32_t bits;

    memcpy(&bits, &rounded, sizeof bits);
    return (bits - FLOAT_ONE) >> FLOAT_DROPPED_BITS;
}

INLINE uint32_t tag_birth(const struct thread *thread, const struct ledger_site *site)
{
    uint32_t serial = LOAD(store.header->levels.step_serial);

    if (site->scoped)
        return thread->execution;
    return serial ? STAMP_IS_STEP | serial % STAMP_MODULUS : count_stamp(allocations_so_far(thread));
}

/* `locked` says whether the caller holds the store lock. */
void tag_freed_slowly(const struct thread *thread, struct ledger_site *site, struct block block, bool locked);

/* Tags a block of a site that is in the totals, and whose history has caught up. */
INLINE void tag_freed(const struct thread *thread, struct ledger_site *site, struct block block, bool locked)
{
    const struct ledger_levels *levels = &store.header->levels;
    /* Doubling the count raises its stamp by one step of the exponent. */
    bool is_young =
        block.birth + (1U << (23 - FLOAT_DROPPED_BITS)) > count_stamp(allocations_so_far(thread)) + 1;

    if (UNLIKELY(site->scoped || LOAD(levels->step_serial) || !is_young))
        tag_freed_slowly(thread, site, block, locked);
    else if (block.slice != LOAD(levels->slice_code))
        timeline_freed_temp(block.slice, site->placement, block.size);
}

#endif
