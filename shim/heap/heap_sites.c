#include "heap/heap_sites.h"

#include "account/singles.h"
#include "account/tags.h"
#include "heap/sampling.h"

/* Most stacks are seen too seldom to repay a memo's memory. */
enum { ALLOCATIONS_BEFORE_MEMO = 32 };

/* A framework's come in every step. Made in one step, their memos lie in the order of their use. */
enum { ALLOCATIONS_BEFORE_MEMO_IN_STEPS = 2 };

/* Each thread counts on sites of its own, with no lock. So that sites do not multiply by threads, past this
 * many copies of the same ones a thread uses a shared site, until it has done so often enough to need its
 * own. */
enum { COPY_LIMIT = 1 << 14, ALLOCATIONS_BEFORE_COPY = 256 };

/* Each look-up of so long a sequence would first miss among the memos. */
enum { STREAK_THAT_DROPS_MEMOS = 4096 };

/* Beside a site's number in a thread's map. */
static const uint32_t IS_SHARED = 1U << 31;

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

static void prefetch_extra(const struct ledger_site *site)
{
    const struct ledger_extra *extra = extra_row(ACQUIRE(site->extra));

    PREFETCH(&extra->series);
    PREFETCH(&extra->latest_step.scratch_bytes);
}

NOINLINE uint32_t heap_site_recall_in_order(struct thread *thread, const void *frame, uint64_t topic)
{
    if (thread->likely_site)
        prefetch_extra(site_numbered(thread->likely_site));

    uint32_t number = memo_recall_in_order(&thread->stack.memos, frame, topic, &thread->likely_site);

    if (thread->likely_site)
        site_prefetch(site_numbered(thread->likely_site), 0);
    return number;
}

void heap_sites_prefetch_around(const struct ledger_site *site)
{
    enum { REACH = 3 };
    const struct ledger_extra *extra = extra_row(ACQUIRE(site->extra));

    for (int distance = -REACH; distance <= REACH; distance++) {
        site_prefetch(site, (size_t)distance);
        PREFETCH((uintptr_t)&extra->scratch_bytes + (size_t)distance * sizeof *extra);
    }
}

static bool may_share(const struct thread *thread)
{
    return thread->next && !thread->op;
}

/* The row of the thread that shared sites have, or 0 if this thread is to have its own. From then on the
 * stack counts as one that some thread has. */
static NOINLINE uint32_t sharing_thread(const struct thread *thread, uint64_t hash)
{
    if (!may_share(thread))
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

/* Each stack of the program's has a site of its own, so there is none to look for. */
static uint32_t own_site(struct site_key key)
{
    return number_of(key.space == SPACE_HEAP ? site_add(key) : site_find(key));
}

/* With IS_SHARED, if it is. */
static uint32_t own_or_shared_site(const struct thread *thread, uint64_t hash, struct site_key key)
{
    uint32_t shared_thread = sharing_thread(thread, hash);

    if (!shared_thread)
        return own_site(key);
    key.thread = shared_thread;

    uint32_t number = number_of(site_find(key));

    return number ? number | IS_SHARED : 0;
}

/* For a stack that is not in the thread's map, as a single's is not until it comes again. */
static NOINLINE uint32_t learn_site(struct thread *thread, uint64_t hash, const struct site_key *key)
{
    uint32_t number = number_of(single_promote_for(key));

    if (!number && !(number = own_or_shared_site(thread, hash, *key)))
        return 0;
    if (!sequence_map_add(&thread->sites, (struct sequence_entry){hash, number, 1}))
        store_note_gap(GAP_NO_MEMORY);
    return number & ~IS_SHARED;
}

static COLD uint32_t learn_driver_site(struct thread *thread)
{
    uint32_t number = own_site(site_key_for_host(thread, SPACE_HEAP));

    if (number && !map_put(&thread->driver_sites, (uintptr_t)guest.driver_call, number))
        store_note_gap(GAP_NO_MEMORY);
    return number;
}

static COLD uint32_t use_shared_site(struct thread *thread, struct sequence_entry *entry)
{
    uint32_t own =
        entry->uses > ALLOCATIONS_BEFORE_COPY ? own_site(site_key_for_host(thread, SPACE_HEAP)) : 0;

    entry->number = own ? own : entry->number;
    return entry->number & ~IS_SHARED;
}

static bool is_in_frameworks_step(const struct thread *thread, uint64_t calls)
{
    return calls && (thread->op || (thread->stack.memos.latest && LOAD(store.header->totals.step_serial)));
}

static uint32_t use_entry(struct thread *thread, struct sequence_entry *entry, uint64_t calls)
{
    thread->new_in_a_row = 0;
    entry->uses += entry->uses < UINT32_MAX;
    if (UNLIKELY(entry->number & IS_SHARED))
        return use_shared_site(thread, entry);
    if (UNLIKELY(thread->sites.streak == STREAK_THAT_DROPS_MEMOS))
        memo_forget_all(&thread->stack.memos);
    /* With a memo, the next block would take the plain path, which leaves the birth alone. */
    if (tags_need_every_count(thread))
        return entry->number;
    if (entry->uses == ALLOCATIONS_BEFORE_MEMO_IN_STEPS && is_in_frameworks_step(thread, calls))
        memo_remember(&thread->stack, heap_topic(calls, thread->op), entry->number);
    else if (entry->uses > ALLOCATIONS_BEFORE_MEMO && !heap_sites_come_in_order(thread))
        memo_offer(&thread->stack, heap_topic(calls, thread->op), entry->number);
    return entry->number;
}

/* New stacks come in runs. After one, a search would wait for a cold line of the index, and interning, which
 * a new stack needs anyway, mostly shows that there is nothing to find. */
static bool searches_first(const struct thread *thread)
{
    return !thread->new_in_a_row;
}

static FLATTEN NOINLINE uint32_t intern_and_find(struct thread *thread, uint64_t hash, uint64_t calls,
                                                 size_t size)
{
    bool is_searched = searches_first(thread);

    if (!is_searched && !heap_stacks_are_new(thread))
        sequence_map_prefetch(&thread->sites, hash);

    struct site_key key = site_key_for_host(thread, SPACE_HEAP);

    if (key.has_new_stack) {
        /* A sample stands for many blocks. */
        uint32_t single = sampling.active ? 0 : single_add(&key, size);

        thread->new_in_a_row++;
        if (single && may_share(thread))
            sharing_thread(thread, hash);
        return single ? single : learn_site(thread, hash, &key);
    }

    struct sequence_entry *entry = is_searched ? NULL : sequence_map_search(&thread->sites, hash);

    thread->new_in_a_row = 0;
    return entry ? use_entry(thread, entry, calls) : learn_site(thread, hash, &key);
}

uint32_t heap_site_find(struct thread *thread, const void *frame, uint64_t calls, size_t size)
{
    if (guest.driver_call)
        return learn_driver_site(thread);

    uint64_t hash = stack_capture_with(&thread->stack, frame, calls) + thread->op;
    struct sequence_entry *entry = sequence_map_guess(&thread->sites, hash);

    if (!entry && searches_first(thread))
        entry = sequence_map_search(&thread->sites, hash);
    return entry ? use_entry(thread, entry, calls) : intern_and_find(thread, hash, calls, size);
}
