/* How many bytes are live, and the peaks of that. */
#ifndef MEMPROF_ACCOUNT_TOTALS_H
#define MEMPROF_ACCOUNT_TOTALS_H

#include "account/thread.h"
#include "ledger/store.h"

#include <sys/single_threaded.h>

/* A thread keeps between 0 and this many bytes out of a shared gauge. Among many threads each keeps less. */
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

/* The rare cases of the two functions below, which count bytes into and out of the program's heap or
 * the driver's. Only the thread itself may call any of the four. */
void totals_thread_rose(struct thread *thread, bool driver);
void totals_thread_fell(struct thread *thread, bool driver);

INLINE void totals_thread_grew(struct thread *thread, bool driver, uint64_t bytes)
{
    int64_t pending = thread->heaps[driver].pending + (int64_t)bytes;

    STORE(thread->heaps[driver].pending, pending);
    if (pending > LOAD(thread->heaps[driver].within_peaks))
        totals_thread_rose(thread, driver);
}

/* If it returns true, call totals_thread_fell. */
INLINE bool totals_thread_shrank(struct thread *thread, bool driver, uint64_t bytes)
{
    int64_t pending = thread->heaps[driver].pending - (int64_t)bytes;

    STORE(thread->heaps[driver].pending, pending);
    return pending < 0;
}

/* A thread that is alone keeps no account of what it has had pending, so call this before it has company. */
void totals_thread_starts_another(struct thread *thread);

/* Call after lowering a host peak, so that each thread's next rise is compared with it. */
void totals_recheck_peaks(void);

/* Starts a placement's next slice at `level`. Returns the highest level of the last one. */
int64_t totals_restart_slice(unsigned placement, int64_t level);

/* Hands everything that a thread has pending to the shared gauges. */
void totals_flush_thread(struct thread *thread);

/* Changes the space of a site, which is not in a heap. The caller holds the account's lock. */
void totals_change(const struct ledger_site *site, int64_t bytes);

/* What is live in the program's heap or the driver's, with every thread's pending bytes. */
int64_t totals_in_heap(bool driver);

/* The same with only one thread's, which costs less. */
INLINE int64_t totals_in_heap_for(const struct thread *thread, bool driver)
{
    return LOAD(space_row(0)[SPACE_HEAP + driver].gauge.live) + thread->heaps[driver].pending;
}

/* With every thread's pending bytes. This and the next take SOFTWARE_PART too. */
int64_t totals_live(unsigned placement);

/* All bytes allocated so far. */
uint64_t totals_allocated(unsigned placement);

void totals_start(void);

#endif
