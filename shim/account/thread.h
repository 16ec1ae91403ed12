/* A thread's share of the account. A later thread takes over that of a dead one, so
 * thousands of short threads cost no more than a few. */
#ifndef MEMPROF_ACCOUNT_THREAD_H
#define MEMPROF_ACCOUNT_THREAD_H

#include "account/guest.h"
#include "base/map.h"
#include "base/ranges.h"
#include "base/sequence_map.h"
#include "stack/unwind.h"

/* Each has a cache line, so that reading the program's at every step leaves a busy driver thread alone. */
struct thread_totals {
    /* Live bytes that the heap's shared gauge lacks. Never negative for long, so a level that
     * leaves out other threads' is low, never high. */
    int64_t pending;
    int64_t within_peaks; /* pending bytes up to this raise no peak */
    uint64_t allocated;   /* bytes so far */
} CACHE_ALIGNED;

/* Where an op's row and name are, since working that out would be a third of a scope's cost. */
struct located_op {
    uint32_t index;
    struct ledger_op *row; /* NULL if the entry is empty */
    const char *name;
};

struct thread {
    uint32_t row;
    uint32_t op;        /* the innermost open scope; 0 outside any */
    uint32_t execution; /* of that scope */
    int32_t until_check;
    uint64_t allocations;    /* that the run's allocation count lacks */
    struct map driver_sites; /* their numbers, by driver call */
    bool moving;             /* in realloc or mremap: a block's contents are at no known address */
    bool ending, is_driver;
    bool mixed;            /* stands for threads of several names */
    uint32_t new_in_a_row; /* how many of its latest walks for a heap block found a new stack */
    uint32_t likely_site;  /* the number of its next block's site, which is being fetched; or 0 */
    uint32_t unrecorded_scopes;
    uint32_t last_top_scope;
    int tid; /* 0 once it is known to be dead */

    struct thread_totals heaps[2]; /* the program's, then the driver's */

    uintptr_t descriptor;
    uint32_t resumed_from[8]; /* the ops that borrowed scopes interrupted */
    uint32_t resumed_count;
    int64_t most_pending; /* of the program's heap */
    uint64_t checked_at;
    uint64_t random;
    struct sequence_map sites; /* their numbers, by stack and op */
    struct map scopes;
    struct located_op located_ops[16];
    struct thread *next;
    struct thread *next_ended; /* in the list of those that a new thread may take over */
    bool listed_as_ended;
    struct range signal_stack;
    char *side_stack;

    struct stack stack;
};

/* All threads, living and dead. Entries are added under the account's lock and never removed. */
extern struct thread *threads;

#define EACH_THREAD(thread) for (struct thread *thread = ACQUIRE(threads); thread; thread = thread->next)

void threads_start(void);

/* An account for the calling thread, or NULL if there is no memory. It may be a dead thread's, with scopes
 * still open. Takes the account's lock. */
struct thread *thread_claim(void);

/* Call from the thread's destructors, with the account's lock. */
void thread_note_ending(struct thread *thread);

/* Whether any other thread is in the middle of a realloc or an mremap. */
bool threads_are_moving_blocks(void);

/* Reads the names that living threads have by now. */
void threads_refresh_names(void);

/* What a thread that has been created will run. The leak scan reads these until it does. */
struct thread_start {
    void *(*routine)(void *);
    void *argument;
    bool is_drivers, is_joinable;
    uint32_t site;           /* where the program started it, if it is joinable */
    uintptr_t stack_address; /* 0 unless the program supplied the stack */
    size_t stack_size;
    struct thread_start *previous, *next;
};

extern struct thread_start *thread_starts;

/* Each takes the account's lock. The first lists a copy, and is NULL if there is no memory. */
struct thread_start *thread_start_add(struct thread_start start);
struct thread_start thread_start_take(struct thread_start *start);

#endif
