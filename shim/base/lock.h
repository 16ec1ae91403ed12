/* A mutex that a forked child can take even if a thread of the parent held it. */
#ifndef MEMPROF_BASE_LOCK_H
#define MEMPROF_BASE_LOCK_H

#include "base/compiler.h"

/* Zeroed means free. Not recursive. */
struct lock {
    uint32_t word;
};

void lock_acquire(struct lock *lock);
/* False if the lock is taken. */
bool lock_try(struct lock *lock);
/* False if the lock stayed taken for that long. */
bool lock_acquire_within(struct lock *lock, long millis);
void lock_release(struct lock *lock);

/* Call in a forked child, before it has other threads: frees every lock at once. */
void lock_forget_holders(void);

static inline void lock_release_at_end(struct lock **lock)
{
    lock_release(*lock);
}

/* Holds `which` until the end of the enclosing block. */
#define HOLD(which)                                                                \
    __attribute__((cleanup(lock_release_at_end), unused)) struct lock *held_lock = \
        (lock_acquire(which), (which))

#endif
