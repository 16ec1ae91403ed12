/* Time. The clock is read once in many allocations, and before each large change; what
 * happened in between goes into the current slice, so no spike is lost. */
#ifndef MEMPROF_CORE_TIMELINE_H
#define MEMPROF_CORE_TIMELINE_H

#include "core/thread.h"

/* A thread reads the clock once in this many allocations, and before any change of this size. */
enum { PULSE_ALLOCATIONS = 64, PULSE_BYTES = 32 << 10 };

/* Or once in this many, while that is still more than once a slice, and under a thousandth of the run. */
enum { BURST_PULSE_ALLOCATIONS = 512, BURSTS_FROM = 1024 * BURST_PULSE_ALLOCATIONS };

/* Allocations of the program's so far, less what threads have pending. */
extern uint64_t allocation_count;

void timeline_start(void);

/* Nanoseconds since the process started. */
uint64_t timeline_now(void);

/* Closes the slices and timed steps before `now`. `final` also takes the last readings.
 * The caller holds the store lock. */
void timeline_advance(uint64_t now, bool final);

/* Hands in the thread's allocation count. Then reads the clock and advances, unless another thread holds the
 * store lock. */
void timeline_pulse(struct thread *thread);

INLINE uint64_t allocations_so_far(const struct thread *thread)
{
    return LOAD(allocation_count) + thread->allocations;
}

/* Notes that a block born in slice `code` is freed now, and is temp. */
void timeline_freed_temp(uint32_t code, unsigned placement, uint64_t bytes);

/* The same for a block that is persistent unless the run goes on long enough to put its
 * age_class under half, or a new step rule starts. */
void timeline_freed_undecided(uint32_t code, unsigned placement, uint64_t bytes, uint32_t class);

/* Makes every undecided block temp. The caller holds the store lock. */
void timeline_decide_temp(void);

#endif
