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

/* Outside scopes. */
extern struct stamps {
    int64_t now;        /* for a block born now; the count in it may lag by under 1% */
    uint32_t temp_span; /* a block whose stamp is at most this far behind is certainly temp */
} CACHE_ALIGNED stamps;

void tags_start(void);

/* Whether the count is so low that each allocation must renew the stamp. Later, a pulse does. */
INLINE bool tags_need_every_count(const struct thread *thread)
{
    return allocations_so_far(thread) < (uint64_t)128 * PULSE_ALLOCATIONS;
}

/* Call after the allocation count has risen. */
void tags_count_rose(uint64_t allocations);

/* Call after steps have ended. The caller holds the store lock. */
void tags_steps_ended(void);

INLINE uint32_t tag_birth(const struct thread *thread, const struct ledger_site *site)
{
    return site->scoped ? thread->execution : (uint32_t)LOAD(stamps.now);
}

/* For a block born outside any scope. False means that it takes a closer look. */
INLINE bool tag_is_plainly_temp(uint32_t birth)
{
    return (uint32_t)LOAD(stamps.now) - birth <= LOAD(stamps.temp_span);
}

/* Tags a block of a site that is in the totals, and whose history has caught up. `locked` says
 * whether the caller holds the store lock. */
void tag_freed(const struct thread *thread, struct ledger_site *site, struct block block, bool locked);

#endif
