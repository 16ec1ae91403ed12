#include "heap/heap_sites.h"

#include "account/sites.h"
#include "account/tags.h"
#include "stack/intern.h"

/* Most stacks are seen too seldom to repay a memo's memory. */
enum { ALLOCATIONS_BEFORE_MEMO = 32 };

/* Each thread counts on sites of its own, with no lock. So that sites do not multiply by threads, past this
 * many copies of the same ones a thread uses a shared site, until it has done so often enough to need its
 * own. */
enum { COPY_LIMIT = 1 << 14, ALLOCATIONS_BEFORE_COPY = 256 };

/* A thread's map has a site's number, and above it how often the thread has used it if it is shared. */
static const uint64_t ONE_USE = 1ULL << 32;

/* The first thread is left out, which spares most programs this table. */
static struct {
    struct map stacks; /* a set of those that some thread has a site for */
    uint32_t copies;
    uint32_t thread;
} sharing;

void heap_sites_start(void)
{
    memset(&sharing, 0, sizeof sharing);
}

/* The row of the thread that shared sites have, or 0 if this thread is to have its own. */
static uint32_t sharing_thread(const struct thread *thread, uint64_t hash)
{
    if (!thread->next || thread->op)
        return 0;
    HOLD(LOCK(ACCOUNT));
    if (!map_get(&sharing.stacks, hash))
        map_put(&sharing.stacks, hash, true);
    else if (sharing.copies < COPY_LIMIT)
        sharing.copies++;
    else
        return sharing.thread = sharing.thread ? sharing.thread
                                               : store_add(TABLE_THREAD,
                                                           &(struct ledger_thread){.name = "(many threads)"});
    return 0;
}

static uint32_t remember_site(struct thread *thread, uint64_t hash, uint32_t row, uint64_t uses)
{
    if (row && !map_put(&thread->sites, hash, account.site_base + row + uses))
        store_note_gap(GAP_NO_MEMORY);
    return row ? account.site_base + row : 0;
}

/* The same stack must have the same row on each thread, which stack_intern_once does not promise. */
static uint32_t share_site(struct thread *thread, uint64_t hash, uint32_t shared_thread)
{
    struct site_key key = site_key_for_host(thread, SPACE_HEAP, stack_intern);

    key.thread = shared_thread;
    return remember_site(thread, hash, site_find(key), ONE_USE);
}

static uint32_t own_site(struct thread *thread, uint64_t hash)
{
    struct site_key key = site_key_for_host(thread, SPACE_HEAP, stack_intern_once);

    /* Each stack of the program's has a site of its own, so there is none to look for. */
    return remember_site(thread, hash, key.space == SPACE_HEAP ? site_add(key) : site_find(key), 0);
}

static uint32_t learn_site(struct thread *thread, uint64_t hash)
{
    uint32_t shared_thread = guest.driver_call ? 0 : sharing_thread(thread, hash);

    return shared_thread ? share_site(thread, hash, shared_thread) : own_site(thread, hash);
}

static COLD uint32_t use_shared_site(struct thread *thread, uint64_t hash, uint64_t entry)
{
    if (entry / ONE_USE >= ALLOCATIONS_BEFORE_COPY)
        return own_site(thread, hash);
    map_put(&thread->sites, hash, entry + ONE_USE);
    return (uint32_t)entry;
}

NOINLINE uint32_t heap_site_find(struct thread *thread, const void *frame, uint64_t calls)
{
    uint64_t hash = guest.driver_call ? (uintptr_t)guest.driver_call
                                      : stack_capture_with(&thread->stack, frame, calls) + thread->op;
    uint64_t entry = map_get(&thread->sites, hash);
    uint32_t number = (uint32_t)entry;

    if (!number)
        return learn_site(thread, hash);
    if (UNLIKELY(entry >= ONE_USE))
        return use_shared_site(thread, hash, entry);
    /* With a memo, the next block would take the plain path, which leaves the birth alone. */
    if (!guest.driver_call && site_numbered(number)->allocs >= ALLOCATIONS_BEFORE_MEMO &&
        !tags_need_every_count(thread))
        memo_remember(&thread->stack, heap_topic(calls, thread->op), number);
    return number;
}
