/* How many bytes are live, and the peaks of that. */
#ifndef MEMPROF_CORE_LEVELS_H
#define MEMPROF_CORE_LEVELS_H

#include "core/thread.h"
#include "ledger/store.h"

#include <sys/single_threaded.h>

/* A thread keeps between 0 and this many bytes out of a shared gauge. */
enum { PENDING_LIMIT = 64 << 10 };

/* Adds to a counter that other threads, if there are any, add to as well. */
#define ADD_MAYBE_SHARED(variable, amount) \
    (__libc_single_threaded ? ((variable) += (amount)) : ADD_SHARED(variable, amount))

INLINE void raise_peak(int64_t *peak, int64_t level)
{
    int64_t seen = LOAD(*peak);

    if (LIKELY(level <= seen))
        return;
    if (__libc_single_threaded)
        STORE(*peak, level);
    else
        while (level > seen &&
               !__atomic_compare_exchange_n(peak, &seen, level, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            continue;
}

INLINE struct ledger_gauge *heap_gauge(bool driver)
{
    return &space_row(0)[SPACE_HEAP + driver].gauge;
}

INLINE void raise_host_peaks(int64_t host)
{
    struct ledger_levels *levels = &store.header->levels;

    if (UNLIKELY(host > LOAD(levels->slice_high[PLACEMENT_HOST]))) {
        raise_peak(&levels->slice_high[PLACEMENT_HOST], host);
        raise_peak(&levels->peak[PLACEMENT_HOST], host);
    }
    raise_peak(&levels->host_and_software_peak, host + LOAD(levels->software));
}

/* Brings a thread's pending bytes back to the middle of their range. */
void levels_rebalance(struct thread *thread, bool driver);

INLINE void levels_heap_grew(struct thread *thread, bool driver, uint64_t bytes)
{
    ADD_OWN(thread->pending[driver], (int64_t)bytes);
    if (UNLIKELY(thread->pending[driver] > PENDING_LIMIT))
        levels_rebalance(thread, driver);

    int64_t heap = LOAD(heap_gauge(driver)->live) + thread->pending[driver];
    raise_peak(&heap_gauge(driver)->peak, heap);
    if (LIKELY(!driver))
        raise_host_peaks(heap + LOAD(store.header->levels.other_host));
}

INLINE void levels_heap_shrank(struct thread *thread, bool driver, uint64_t bytes)
{
    ADD_OWN(thread->pending[driver], -(int64_t)bytes);
    if (UNLIKELY(thread->pending[driver] < 0))
        levels_rebalance(thread, driver);
}

/* Hands everything that a thread has pending to the shared gauges. */
void levels_flush_thread(struct thread *thread);

/* Changes any space but the heaps. The caller holds the store lock. */
void levels_change(struct ledger_space *space, int64_t bytes);

/* With every thread's pending bytes. */
int64_t levels_live(unsigned placement);

/* All bytes allocated so far. */
uint64_t levels_allocated(unsigned placement);

void levels_start(void);

#endif
