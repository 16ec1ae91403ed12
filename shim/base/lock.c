#include "base/lock.h"

#include "base/sys.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/single_threaded.h>
#include <time.h>

enum { CONTENDED = 1, SPINS = 100 };

/* A held lock contains this number. It changes in a forked child, where any other
 * number stands for a holder that no longer exists. */
static uint32_t held_word = 2;

struct ranked_lock ranked_locks[RANKS];

static THREAD_LOCAL uint32_t held_ranks; /* a bit for each; kept only for assertions */

static uint32_t rank_bit(const struct lock *lock)
{
    size_t rank = ((uintptr_t)lock - (uintptr_t)ranked_locks) / sizeof *ranked_locks;

    return 1U << (rank < RANKS ? rank : RANK_OWN);
}

static bool note_held(const struct lock *lock, bool held)
{
    if (ASSERTING && held && rank_bit(lock) != 1U << RANK_OWN)
        held_ranks |= rank_bit(lock);
    return held;
}

bool lock_is_held(const struct lock *lock)
{
    return held_ranks & rank_bit(lock);
}

/* A locked instruction waits for every store before it, and a new row's stores miss the cache. A thread that
 * is alone has only its signal handlers to keep out. */
static bool take(struct lock *lock)
{
    uint32_t seen = LOAD(lock->word);

    if ((seen & ~CONTENDED) == held_word)
        return false;
    if (!__libc_single_threaded)
        return __atomic_compare_exchange_n(&lock->word, &seen, held_word, false, __ATOMIC_ACQUIRE,
                                           __ATOMIC_RELAXED);
    STORE(lock->word, held_word);
    BARRIER();
    return true;
}

bool lock_try(struct lock *lock)
{
    return note_held(lock, take(lock));
}

/* `patience` may be NULL, for no limit. */
static COLD bool wait_for(struct lock *lock, const struct timespec *patience)
{
    uint32_t contended = held_word | CONTENDED;

    for (int spin = 0; spin < SPINS; spin++)
        if (take(lock))
            return true;
    while ((__atomic_exchange_n(&lock->word, contended, __ATOMIC_ACQUIRE) & ~CONTENDED) == held_word)
        if (sys_futex(&lock->word, FUTEX_WAIT_PRIVATE, contended, patience) == -ETIMEDOUT)
            return false;
    return true;
}

bool lock_acquire_within(struct lock *lock, long millis)
{
    struct timespec patience = {millis / 1000, millis % 1000 * 1000000};

    return note_held(lock, take(lock) || wait_for(lock, &patience));
}

void lock_acquire(struct lock *lock)
{
    /* A signal handler may call a back end while its thread holds any other lock. */
    ASSERT(rank_bit(lock) == 1U << RANK_OWN || held_ranks < rank_bit(lock));
    if (UNLIKELY(!take(lock)))
        wait_for(lock, NULL);
    note_held(lock, true);
}

void lock_release(struct lock *lock)
{
    if (ASSERTING)
        held_ranks &= ~rank_bit(lock);
    if (__libc_single_threaded)
        PUBLISH(lock->word, 0);
    else if (UNLIKELY(__atomic_exchange_n(&lock->word, 0, __ATOMIC_RELEASE) & CONTENDED))
        sys_futex(&lock->word, FUTEX_WAKE_PRIVATE, 1, NULL);
}

bool locks_come_free_within(long millis)
{
    for (struct ranked_lock *ranked = ranked_locks; ranked < ranked_locks + RANKS; ranked++) {
        if (!LOAD(ranked->lock.word))
            continue;
        if (!lock_acquire_within(&ranked->lock, millis))
            return false;
        lock_release(&ranked->lock);
    }
    return true;
}

void lock_forget_holders(void)
{
    held_word += 2;
    if (ASSERTING)
        held_ranks = 0;
}
