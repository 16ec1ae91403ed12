/* Temp or persistent. A block gets a birth, and is judged by it when it is freed;
 * a block that is never freed is persistent. */
#ifndef MEMPROF_ACCOUNT_TAGS_H
#define MEMPROF_ACCOUNT_TAGS_H

#include "account/block.h"
#include "account/progress.h"
#include "account/timeline.h"
#include "ledger/store.h"

/* In a marker scope, a birth is the scope's execution. Outside, it is the step, flagged. Until steps decide
 * tags it is the allocation count as a short float, with another flag once the first step has ended.
 * Executions and steps wrap at a prime, so that a ring buffer's length does not resonate with them. */
enum {
    BIRTH_IS_STEP = 1 << (BIRTH_BITS - 1),
    BIRTH_IS_AFTER_STEP = BIRTH_IS_STEP / 2,
    BIRTH_MODULUS = BIRTH_IS_STEP - 1
};

/* Outside scopes. */
extern struct births {
    int64_t now;        /* for a block born now; the count in it may lag by under 1% */
    uint32_t temp_span; /* a block whose birth is at most this far behind is certainly temp */
} CACHE_ALIGNED births;

void tags_start(void);

/* Whether the count is so low that each allocation must renew the birth. Later, a check of the clock does. */
INLINE bool tags_need_every_count(const struct thread *thread)
{
    return allocations_so_far(thread) < (uint64_t)128 * CHECK_ALLOCATIONS;
}

/* Call after the allocation count has risen. */
void tags_count_rose(uint64_t allocations);

/* Call after steps have ended. The caller holds the account's lock. */
void tags_steps_ended(void);

/* The record of a block that the thread is making at this site. */
INLINE struct block tag_new_block(const struct thread *thread, const struct ledger_site *site,
                                  uint32_t site_number, size_t size)
{
    struct block block = {site_number, site->scoped ? thread->execution : (uint32_t)LOAD(births.now),
                          LOAD(store.header->totals.slice_code), 0, size};

    if (UNLIKELY(site->by_framework)) {
        block.execution = thread->execution + 1;
        if (site->scoped)
            block.birth = LOAD(op_row(op_row(site->op)->marker)->execution);
    }
    return block;
}

/* For a block born outside any scope. False means that it takes a closer look. */
INLINE bool tag_is_plainly_temp(uint32_t birth)
{
    return (uint32_t)LOAD(births.now) - birth <= LOAD(births.temp_span);
}

/* Tells the timeline of a temp block that is freed now. It needs none that was born in the current slice. */
INLINE void tag_freed_temp(const struct ledger_totals *totals, const struct block *block, unsigned placement)
{
    if (block->slice != LOAD(totals->slice_code))
        timeline_freed_temp(block->slice, placement, block->size);
}

/* Tags a block of a site that is in the totals, and whose history has caught up. `locked` says
 * whether the caller holds the account's lock. */
void tag_freed(const struct thread *thread, struct ledger_site *site, const struct block *block, bool locked);

/* The same for a block that was born outside any scope, and is not plainly temp. */
void tag_freed_older(const struct thread *thread, struct ledger_site *site, const struct block *block,
                     bool locked);

#endif
