/* The highest level of a placement over a stretch of the run, and which lines took it past a limit. There is
 * one stretch at a time for each placement. */
#ifndef MEMPROF_ACCOUNT_WATCH_H
#define MEMPROF_ACCOUNT_WATCH_H

#include "ledger/layout.h"

/* The highest level so far; INT64_MAX while nothing is watched. */
extern int64_t watched_high[PLACEMENTS];

/* `level` is the placement's now. False if there is no memory. */
bool watch_begin(unsigned placement, int64_t level, uint64_t limit);

/* Returns the most that was held above the starting level. If that passed the limit, appends to `lines` those
 * that had gained most by then, one to a line. UINT64_MAX if nothing was being watched. */
uint64_t watch_end(unsigned placement, char *lines, size_t size);

/* For a new ledger. */
void watch_start(void);

void watch_rose(unsigned placement, int64_t level);

INLINE bool watch_is_on(unsigned placement)
{
    return LOAD(watched_high[placement]) != INT64_MAX;
}

INLINE void watch_level(unsigned placement, int64_t level)
{
    if (UNLIKELY(level > LOAD(watched_high[placement])))
        watch_rose(placement, level);
}

#endif
