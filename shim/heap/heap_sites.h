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

/* What is looked up for a block before the allocator runs, so that its work hides the wait for those loads.
 */
struct expectation {
    uint64_t calls;
    uint32_t memo; /* a node, or 0 */
};

/* A framework's tensors sweep the cache between one step and the next, for the blocks between its ops too. */
INLINE bool heap_memos_come_in_order(const struct thread *thread, uint64_t calls)
{
    return calls && (thread->op || thread->likely_site);
}

/* For a block that the hook with this frame is about to allocate. */
INLINE struct expectation heap_site_expect(struct thread *thread, const void *frame)
{
    enum { SHORT_MEMO = 128 };

    if (UNLIKELY(guest.driver_call))
        return (struct expectation){0};

    uint64_t calls = calls_hash(&thread->stack.calls);

    if (UNLIKELY(heap_stacks_are_new(thread) || heap_memos_come_in_order(thread, calls)))
        return (struct expectation){calls};
    return (struct expectation){
        calls, memo_expect(&thread->stack.memos, frame, heap_topic(calls, thread->op), SHORT_MEMO)};
}

/* For heap_site_recall. */
uint32_t heap_site_recall_in_order(struct thread *thread, const void *frame, uint64_t topic);

/* That block's site, if the thread remembers it; else 0. `op` is the thread's, unless a driver is running. */
INLINE uint32_t heap_site_recall(struct thread *thread, const void *frame, struct expectation expected,
                                 uint32_t op)
{
    if (LIKELY(expected.memo))
        return memo_recall(&thread->stack.memos, expected.memo, frame, heap_topic(expected.calls, op));
    if (guest.driver_call)
        return (uint32_t)map_get(&thread->driver_sites, (uintptr_t)guest.driver_call);
    if (heap_memos_come_in_order(thread, expected.calls) && !heap_stacks_are_new(thread))
        return heap_site_recall_in_order(thread, frame, heap_topic(expected.calls, op));
    return 0;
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
