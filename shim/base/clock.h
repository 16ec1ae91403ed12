/* Clocks that any thread may read without a lock. */
#ifndef MEMPROF_BASE_CLOCK_H
#define MEMPROF_BASE_CLOCK_H

#include "base/compiler.h"

#include <time.h>

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_nanos(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

/* The cheapest clock there is. Its rate is learned by reading it beside clock_nanos. */
static inline uint64_t clock_ticks(void)
{
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return clock_nanos();
#endif
}

#endif
