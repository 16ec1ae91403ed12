/* The run in slices of time. What happens between two readings of the clock goes into the current
 * slice, so no spike is lost. */
#ifndef MEMPROF_ACCOUNT_TIMELINE_H
#define MEMPROF_ACCOUNT_TIMELINE_H

#include "account/thread.h"

/* Allocations of the program's so far, less what threads have pending. */
extern uint64_t allocation_count;

void timeline_start(void);

/* Nanoseconds since the process started. */
uint64_t timeline_now(void);

/* Reads RSS for the current slice, and returns it. */
uint64_t timeline_read_rss(uint64_t now);

/* Whether that was last done so long ago that it is time again. */
bool timeline_rss_is_due(uint64_t now);

/* Closes the slices before `now`, and returns when the current one ends. `final` also reads RSS, unless
 * that has just been done. The caller holds the account's lock. */
uint64_t timeline_move_to(uint64_t now, bool final);

/* Whether the current slice is in range, and its code leads to it. The caller holds the account's lock. */
bool timeline_is_valid(void);

INLINE uint64_t allocations_so_far(const struct thread *thread)
{
    return LOAD(allocation_count) + thread->allocations;
}

/* Notes that a block born in slice `code` is freed now, and is temp. */
void timeline_freed_temp(uint32_t code, unsigned placement, uint64_t bytes);

/* The same for a block that is persistent unless the run goes on long enough to put its
 * age_class under half, or a new step rule starts. */
void timeline_freed_undecided(uint32_t code, unsigned placement, uint64_t bytes, uint32_t class);

/* Makes every undecided block temp. The caller holds the account's lock. */
void timeline_decide_temp(void);

#endif
