/* Mutexes that a forked child can take even if a thread of the parent held them, and their order. */
#ifndef MEMPROF_BASE_LOCK_H
#define MEMPROF_BASE_LOCK_H

#include "base/assert.h"

/* Zeroed means free. Not recursive. */
struct lock {
    uint32_t word;
};

/* A thread takes locks only in this order, and a debug build asserts that it does. None but a back end's
 * own is held across a call of the program's, a driver's or the kernel's that may be slow. */
enum lock_rank {
    RANK_OWN,      /* any lock that is not listed here: a back end's, or a source of names' */
    RANK_MAPPINGS, /* the program's mappings */
    RANK_OBJECTS,  /* objects and their storage; the rows of devices, spaces, queues, work and leaks */
    RANK_ACCOUNT,  /* threads, ops, sites, steps, the timeline, and all totals but the heaps' */
    RANK_STACKS,   /* modules, locations and the tree of frames */
    RANK_TEXTS,    /* the ledger's strings */
    RANK_FILE,     /* the ledger's chunks, and its file while that grows */
    RANK_ARENA,    /* the free lists of private memory */
    RANKS,
};

extern struct ranked_lock {
    struct lock lock;
} CACHE_ALIGNED ranked_locks[RANKS];

/* LOCK(ACCOUNT) is the lock of RANK_ACCOUNT. */
#define LOCK(name) (&ranked_locks[RANK_##name].lock)

void lock_acquire(struct lock *lock);
/* False if the lock is taken. */
bool lock_try(struct lock *lock);
/* False if the lock stayed taken for that long. */
bool lock_acquire_within(struct lock *lock, long millis);
void lock_release(struct lock *lock);

/* Whether each ranked lock, within that time, is seen to be free. If not, its holder may be suspended. */
bool locks_come_free_within(long millis);

/* For assertions only: whether the calling thread holds a ranked lock. */
bool lock_is_held(const struct lock *lock);

/* Call in a forked child, before it has other threads: frees every lock at once. */
void lock_forget_holders(void);

static inline void lock_release_at_end(struct lock **lock)
{
    if (*lock)
        lock_release(*lock);
}

/* Holds `which` until the end of the enclosing block. */
#define HOLD(which) HOLD_IF(true, which)
#define HOLD_IF(condition, which)                                                               \
    __attribute__((cleanup(lock_release_at_end), unused)) struct lock *UNIQUE_NAME(held_lock) = \
        (condition) ? (lock_acquire(which), (which)) : NULL

#endif
