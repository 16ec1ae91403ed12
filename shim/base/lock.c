#include "base/lock.h"

#include "base/sys.h"

#include <errno.h>
#include <linux/futex.h>
#include <time.h>

enum { CONTENDED = 1, SPINS = 100 };

/* A held lock contains this number. It changes in a forked child, where any other
 * number stands for a holder that no longer exists. */
static uint32_t incarnation = 2;

static bool take(struct lock *lock, uint32_t flags)
{
    uint32_t seen = LOAD(lock->word);

    return (seen & ~CONTENDED) != incarnation &&
           __atomic_compare_exchange_n(&lock->word, &seen, incarnation | flags, false, __ATOMIC_ACQUIRE,
                                       __ATOMIC_RELAXED);
}

bool lock_try(struct lock *lock)
{
    return take(lock, 0);
}

/* `patience` may be NULL, for no limit. */
static COLD bool wait_for(struct lock *lock, const struct timespec *patience)
{
    uint32_t contended = incarnation | CONTENDED;

    for (int spin = 0; spin < SPINS; spin++)
        if (take(lock, 0))
            return true;
    while ((__atomic_exchange_n(&lock->word, contended, __ATOMIC_ACQUIRE) & ~CONTENDED) == incarnation)
        if (sys_futex(&lock->word, FUTEX_WAIT_PRIVATE, contended, patience) == -ETIMEDOUT)
            return false;
    return true;
}

bool lock_acquire_within(struct lock *lock, long millis)
{
    return take(lock, 0) || wait_for(lock, &(struct timespec){millis / 1000, millis % 1000 * 1000000});
}

void lock_acquire(struct lock *lock)
{
    if (UNLIKELY(!take(lock, 0)))
        wait_for(lock, NULL);
}

void lock_release(struct lock *lock)
{
    if (UNLIKELY(__atomic_exchange_n(&lock->word, 0, __ATOMIC_RELEASE) & CONTENDED))
        sys_futex(&lock->word, FUTEX_WAKE_PRIVATE, 1, NULL);
}

void lock_forget_holders(void)
{
    incarnation += 2;
}
