#include "heap/heap_sites.h"

#include "account/singles.h"
#include "account/tags.h"
#include "heap/sampling.h"
#include "stack/intern.h"

/* Most stacks are seen too seldom to repay a memo's memory. */
enum { ALLOCATIONS_BEFORE_MEMO = 32 };

/* Each thread counts on sites of its own, with no lock. So that sites do not multiply by threads, past this
 * many copies of the same ones a thread uses a shared site, until it has done so often enough to need its
 * own. */
enum { COPY_LIMIT = 1 << 14, ALLOCATIONS_BEFORE_COPY = 256 };

/* Each look-up of so long a sequence would first miss among the memos. */
enum { STREAK_THAT_DROPS_MEMOS = 4096 };

/* Beside a site's number in a thread's map. */
static const uint32_t IS_SHARED = 1U << 31, IS_SINGLE = 1U << 30;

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

NOINLINE uint32_t heap_site_recall_in_order(struct thread *thread, const void *frame, uint64_t topic)
{
    uint32_t next;
    uint32_t number = memo_recall_in_order(&thread->stack.memos, frame, topic, &next);

    if (next)
        site_prefetch(site_numbered(next), 0);
    return number;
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

static uint32_t number_of(uint32_t row)
{
    return row ? account.site_base + row : 0;
}

/* The same stack must have the same row on each thread, which stack_intern_once does not promise. */
static NOINLINE uint32_t share_site(struct thread *thread, uint32_t shared_thread)
{
    struct site_key key = site_key_for_host(thread, SPACE_HEAP, stack_intern);

    key.thread = shared_thread;
    return number_of(site_find(key));
}

/* With IS_SINGLE, if it is one. A sample stands for many blocks. */
static uint32_t own_site(struct thread *thread, bool is_new)
{
    struct site_key key = site_key_for_host(thread, SPACE_HEAP, stack_intern_once);
    uint32_t single = is_new && !sampling.active ? single_add(key) : 0;

    if (single)
        return single | IS_SINGLE;
    /* Each stack of the program's has a site of its own, so there is none to look for. */
    return number_of(key.space == SPACE_HEAP ? site_add(key) : site_find(key));
}

static FLATTEN NOINLINE uint32_t learn_site(struct thread *thread, uint64_t hash)
{
    uint32_t shared_thread = sharing_thread(thread, hash);
    uint32_t number = shared_thread ? share_site(thread, shared_thread) : own_site(thread, true);

    if (number && !sequence_map_add(&thread->sites, (struct sequence_entry){
                                                        hash, number | (shared_thread ? IS_SHARED : 0), 1}))
        store_note_gap(GAP_NO_MEMORY);
    return number & ~IS_SINGLE;
}

static COLD uint32_t learn_driver_site(struct thread *thread)
{
    uint32_t number = own_site(thread, false);

    if (number && !map_put(&thread->driver_sites, (uintptr_t)guest.driver_call, number))
        store_note_gap(GAP_NO_MEMORY);
    return number;
}

static COLD uint32_t use_shared_site(struct thread *thread, struct sequence_entry *entry)
{
    uint32_t own = entry->uses > ALLOCATIONS_BEFORE_COPY ? own_site(thread, false) : 0;

    entry->number = own ? own : entry->number;
    return entry->number & ~IS_SHARED;
}

static NOINLINE uint32_t use_single_again(struct sequence_entry *entry)
{
    HOLD(LOCK(ACCOUNT));
    uint32_t number = number_of(single_promote(single_index_of(entry->number & ~IS_SINGLE)));

    entry->number = number ? number : entry->number;
    return number;
}

/* New stacks come in runs. A search would wait for a cold line of the index, and interning, which a new stack
 * needs anyway, mostly shows that there is nothing to find. */
static NOINLINE struct sequence_entry *search(struct thread *thread, uint64_t hash)
{
    if (!thread->sites.next) {
        sequence_map_prefetch(&thread->sites, hash);
        if (!stack_driver_depth(&thread->stack) && stack_intern_as_new(&thread->stack))
            return NULL;
    }
    return sequence_map_search(&thread->sites, hash);
}

NOINLINE uint32_t heap_site_find(struct thread *thread, const void *frame, uint64_t calls)
{
    if (guest.driver_call)
        return learn_driver_site(thread);

    uint64_t hash = stack_capture_with(&thread->stack, frame, calls) + thread->op;
    struct sequence_entry *entry = sequence_map_guess(&thread->sites, hash);

    if (!entry && !(entry = search(thread, hash)))
        return learn_site(thread, hash);
    entry->uses += entry->uses < UINT32_MAX;
    if (UNLIKELY(entry->number & (IS_SHARED | IS_SINGLE)))
        return entry->number & IS_SHARED ? use_shared_site(thread, entry) : use_single_again(entry);
    if (UNLIKELY(thread->sites.streak == STREAK_THAT_DROPS_MEMOS))
        memo_forget_all(&thread->stack.memos);
    /* With a memo, the next block would take the plain path, which leaves the birth alone. */
    if (!heap_sites_come_in_order(thread) && entry->uses > ALLOCATIONS_BEFORE_MEMO &&
        !tags_need_every_count(thread))
        memo_remember(&thread->stack, heap_topic(calls, thread->op), entry->number);
    return entry->number;
}
