/* Moving the account on with the clock, which is read once in many allocations and before each large change.
 */
#ifndef MEMPROF_ACCOUNT_PROGRESS_H
#define MEMPROF_ACCOUNT_PROGRESS_H

#include "account/thread.h"

/* A thread checks the clock once in this many allocations, and before any change of this size. */
enum { CHECK_ALLOCATIONS = 64, CHECK_BYTES = 32 << 10 };

/* Or once in this many, while that is still more than once a slice, and under a thousandth of the run. */
enum { BURST_CHECK_ALLOCATIONS = 512, BURSTS_FROM = 1024 * BURST_CHECK_ALLOCATIONS };

void progress_start(void);

/* If set, it is called as time goes on and just before a step ends, without the account's lock. */
extern void (*progress_listener)(uint64_t now, bool step_ends);

/* Closes the slices and timed steps before `now`. `final` also takes the last readings. The caller holds the
 * account's lock. */
void progress_advance(uint64_t now, bool final);

/* Hands in the thread's allocation count. Then reads the clock and advances, unless another thread holds the
 * account's lock. */
void progress_check(struct thread *thread);

/* Reports a boundary of one StepRule. It ends a step if that rule is in force, or outranks the one in force.
 * Takes the account's lock. */
void progress_boundary(unsigned rule);

#endif
