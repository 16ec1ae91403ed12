#include "heap/heap_sites.h"

#include "account/sites.h"
#include "account/tags.h"

/* Most stacks are seen too seldom to repay a memo's memory. */
enum { ALLOCATIONS_BEFORE_MEMO = 32 };

static uint32_t learn_site(struct thread *thread, uint64_t hash)
{
    struct site_key key = site_key_for_host(thread, SPACE_HEAP);
    /* Each stack of the program's has a site of its own, so there is none to look for. */
    uint32_t row = key.space == SPACE_HEAP ? site_add(key) : site_find(key);

    if (row && !map_put(&thread->sites, hash, account.site_base + row))
        store_note_gap(GAP_NO_MEMORY);
    return row ? account.site_base + row : 0;
}

NOINLINE uint32_t heap_site_find(struct thread *thread, const void *frame, uint64_t calls)
{
    uint64_t hash = guest.driver_call ? (uintptr_t)guest.driver_call
                                      : stack_capture_with(&thread->stack, frame, calls) + thread->op;
    uint32_t number = (uint32_t)map_get(&thread->sites, hash);

    if (!number)
        return learn_site(thread, hash);
    /* With a memo, the next block would take the plain path, which leaves the birth alone. */
    if (!guest.driver_call && site_numbered(number)->allocs >= ALLOCATIONS_BEFORE_MEMO &&
        !tags_need_every_count(thread))
        memo_remember(&thread->stack, heap_topic(calls, thread->op), number);
    return number;
}
