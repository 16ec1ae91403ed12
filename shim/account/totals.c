#include "account/totals.h"

#include "account/watch.h"

enum { PENDING_OF_ALL_THREADS = 64 * PENDING_LIMIT };

static uint64_t allocated_outside_heap[PLACEMENTS + 1];

void totals_start(void)
{
    watch_start();
    memset(allocated_outside_heap, 0, sizeof allocated_outside_heap);
}

static struct ledger_gauge *heap_gauge(bool driver)
{
    return &space_row(0)[SPACE_HEAP + driver].gauge;
}

static void leave_pending(struct thread *thread, bool driver, int64_t pending)
{
    ADD_SHARED(heap_gauge(driver)->live, thread->heaps[driver].pending - pending);
    STORE(thread->heaps[driver].pending, pending);
    STORE(thread->heaps[driver].within_peaks, 0);
}

INLINE void raise_heap_peaks(struct thread *thread, bool driver, void raise(int64_t *peak, int64_t level))
{
    struct ledger_totals *totals = &store.header->totals;
    struct ledger_gauge *gauge = heap_gauge(driver);
    int64_t heap = LOAD(gauge->live) + thread->heaps[driver].pending;
    int64_t host = heap + LOAD(totals->other_host);

    STORE(thread->heaps[driver].within_peaks, thread->heaps[driver].pending);
    raise(&gauge->peak, heap);
    if (driver)
        return;
    raise(&totals->slice_high[PLACEMENT_HOST], host);
    raise(&totals->peak[PLACEMENT_HOST], host);
    /* After the host's, for software_has_own_peak. */
    raise(&totals->host_and_software_peak, host + LOAD(totals->software));
    raise(&totals->resident_peak, heap + LOAD(totals->other_resident));
    raise(&totals->plain_peak, heap + LOAD(totals->other_plain));
    if (UNLIKELY(LOAD(totals->software))) {
        raise(&store.header->timeline.high_if_software_is_host[PLACEMENT_HOST],
              host + LOAD(totals->software));
        raise(&totals->resident_and_software_peak,
              heap + LOAD(totals->other_resident) + LOAD(totals->software));
    }
    /* `host` lacks what other threads have pending, which the level at the watch's start has. */
    if (UNLIKELY(watch_is_on(PLACEMENT_HOST)))
        watch_level(PLACEMENT_HOST, totals_live(PLACEMENT_HOST));
}

INLINE void raise_alone(int64_t *peak, int64_t level)
{
    *peak = level > *peak ? level : *peak;
}

static int64_t pending_limit(void)
{
    return (int64_t)min_u64(PENDING_LIMIT, PENDING_OF_ALL_THREADS / store_count(TABLE_THREAD));
}

/* A peak lacks what the threads have pending, so the sum of the most that each has had bounds its error. */
static void note_pending(struct thread *thread)
{
    int64_t more = thread->heaps[false].pending - thread->most_pending;

    if (more <= 0)
        return;
    if (!thread->most_pending)
        ADD_SHARED(store.header->process.allocating_threads, 1);
    thread->most_pending += more;
    ADD_SHARED(store.header->process.most_pending, more);
}

static NOINLINE void rise_among_threads(struct thread *thread, bool driver)
{
    if (thread->heaps[driver].pending > pending_limit())
        leave_pending(thread, driver, pending_limit() / 2);
    note_pending(thread);
    raise_heap_peaks(thread, driver, raise_peak);
}

NOINLINE void totals_thread_rose(struct thread *thread, bool driver)
{
    if (__libc_single_threaded && !driver && thread->heaps[false].pending <= PENDING_LIMIT)
        raise_heap_peaks(thread, false, raise_alone);
    else
        rise_among_threads(thread, driver);
}

NOINLINE void totals_thread_fell(struct thread *thread, bool driver)
{
    leave_pending(thread, driver, pending_limit() / 2);
    note_pending(thread);
}

void totals_thread_starts_another(struct thread *thread)
{
    note_pending(thread);
    STORE(thread->heaps[false].within_peaks, 0);
}

void totals_recheck_peaks(void)
{
    EACH_THREAD(thread)
        STORE(thread->heaps[false].within_peaks, 0);
}

int64_t totals_restart_slice(unsigned placement, int64_t level)
{
    int64_t high = __atomic_exchange_n(&store.header->totals.slice_high[placement], level, __ATOMIC_RELAXED);

    if (placement == PLACEMENT_HOST)
        totals_recheck_peaks();
    return high;
}

void totals_flush_thread(struct thread *thread)
{
    leave_pending(thread, false, 0);
    leave_pending(thread, true, 0);
}

int64_t totals_in_heap(bool driver)
{
    int64_t live = LOAD(heap_gauge(driver)->live);

    EACH_THREAD(thread)
        live += LOAD(thread->heaps[driver].pending);
    return live;
}

int64_t totals_live(unsigned placement)
{
    if (placement == PLACEMENT_ACCELERATOR)
        return store.header->accelerator_live;
    if (placement == SOFTWARE_PART)
        return store.header->totals.software;

    int64_t live = totals_in_heap(false) + LOAD(store.header->totals.other_host);
    return live > 0 ? live : 0;
}

uint64_t totals_allocated(unsigned placement)
{
    uint64_t bytes = allocated_outside_heap[placement];

    if (placement == PLACEMENT_HOST)
        EACH_THREAD(thread)
            bytes += LOAD(thread->heaps[false].allocated);
    return bytes;
}

static void move_gauge(struct ledger_gauge *gauge, int64_t bytes)
{
    gauge->live += bytes;
    ASSERT(gauge->live >= 0);
    raise_peak(&gauge->peak, gauge->live);
}

static void change_accelerator(struct ledger_device *device, int64_t bytes)
{
    struct ledger_header *header = store.header;

    header->accelerator_live += bytes;
    raise_peak(&header->totals.slice_high[PLACEMENT_ACCELERATOR], header->accelerator_live);
    raise_peak(&header->totals.peak[PLACEMENT_ACCELERATOR], header->accelerator_live);
    watch_level(PLACEMENT_ACCELERATOR, header->accelerator_live);
    if (device != device_row(0))
        move_gauge(&device->memory, bytes);
    if (device->type == DEVICE_SOFTWARE) {
        ADD_OWN(header->totals.software, bytes);
        allocated_outside_heap[SOFTWARE_PART] += bytes > 0 ? (uint64_t)bytes : 0;
    } else {
        move_gauge(&header->hardware, bytes);
        raise_peak(&header->timeline.high_if_software_is_host[PLACEMENT_ACCELERATOR], header->hardware.live);
    }
}

/* A mapping has a name if it is of a kind that format 1 does not count. */
static void change_host(const struct ledger_site *site, int64_t bytes)
{
    struct ledger_totals *totals = &store.header->totals;
    bool is_mapping = site->space == SPACE_MMAP || site->space == SPACE_SHARED;

    ADD_OWN(totals->other_host, bytes);
    if (!is_mapping)
        ADD_OWN(totals->other_resident, bytes);
    if (!is_mapping || !site->name)
        ADD_OWN(totals->other_plain, bytes);
}

void totals_change(const struct ledger_site *site, int64_t bytes)
{
    struct ledger_space *space = space_row(site->space);

    ASSERT(lock_is_held(LOCK(ACCOUNT)));
    move_gauge(&space->gauge, bytes);
    if (space->role == ROLE_RESIDENT)
        ADD_OWN(store.header->totals.other_resident, bytes);
    else if (space->role != ROLE_OWNED)
        return;
    else if (space->placement == PLACEMENT_ACCELERATOR)
        change_accelerator(device_row(space->device), bytes);
    else
        change_host(site, bytes);

    if (bytes <= 0)
        return;
    if (space->role == ROLE_OWNED)
        allocated_outside_heap[space->placement] += (uint64_t)bytes;
    totals_thread_rose(guest.thread, false);
}
