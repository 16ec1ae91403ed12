/* How far an estimate of host bytes may be off. An `interval` of 0 is an exact run, with no error. */
#ifndef MEMPROF_ANALYSIS_SAMPLING_H
#define MEMPROF_ANALYSIS_SAMPLING_H

#include <math.h>
#include <stdint.h>

/* The standard error: a block under the interval adds a variance of at most its size times the interval. */
static inline int64_t sampling_error(uint64_t interval, int64_t bytes)
{
    return bytes > 0 ? (int64_t)fmin(sqrt((double)interval * (double)bytes), 0x1p62) : 0;
}

/* The largest difference that a rule puts down to chance. */
static inline int64_t sampling_margin(uint64_t interval, int64_t bytes)
{
    enum { STANDARD_ERRORS = 3 };
    return STANDARD_ERRORS * sampling_error(interval, bytes);
}

#endif
