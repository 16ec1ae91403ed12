/* Which site a heap block belongs to. Each function gives the site's number; see site_numbered. */
#ifndef MEMPROF_HEAP_HEAP_SITES_H
#define MEMPROF_HEAP_HEAP_SITES_H

#include "account/thread.h"
#include "ledger/layout.h"

/* Whether the thread is repeating a long sequence of stacks, in the order of their first coming. Those would
 * only flood the memos, and their sites lie in that order. */
INLINE bool heap_sites_come_in_order(const struct thread *thread)
{
    return thread->sites.streak >= 256;
}

/* Whether the next stack is so likely to be new that a look for it would only flood the cache. */
INLINE bool heap_stacks_are_new(const struct thread *thread)
{
    return thread->new_in_a_row >= 3;
}

/* All that a site depends on besides the machine frames. `calls`, here and below, is calls_hash(). */
INLINE uint64_t heap_topic(uint64_t calls, uint32_t op)
{
    return calls ^ (uint64_t)op << 47;
}

/* For heap_site_recall. */
uint32_t heap_site_recall_in_order(struct thread *thread, const void *frame, uint64_t topic);

/* The site of a block that the hook with this frame is allocating, if the thread remembers it; else 0. */
INLINE uint32_t heap_site_recall(struct thread *thread, const void *frame, uint64_t calls, uint32_t op)
{
    if (UNLIKELY(guest.driver_call))
        return (uint32_t)map_get(&thread->driver_sites, (uintptr_t)guest.driver_call);
    if (UNLIKELY(heap_stacks_are_new(thread)))
        return 0;
    /* A framework's tensors sweep the cache between one step and the next, for the blocks between its ops
     * too. */
    if (calls && (op || thread->likely_site))
        return heap_site_recall_in_order(thread, frame, heap_topic(calls, op));
    return memo_recall(&thread->stack.memos, frame, heap_topic(calls, op));
}

/* The same by walking the stack, and adding the site if it is new. 0 if there is no room. It may be a
 * single, which then counts a block of this size already. */
uint32_t heap_site_find(struct thread *thread, const void *frame, uint64_t calls, size_t size);

/* An op frees its scratch once its tensors have swept the cache, in about the order of the sites or against
 * it. */
void heap_sites_prefetch_around(const struct ledger_site *site);

/* For a new ledger. */
void heap_sites_start(void);

#endif
