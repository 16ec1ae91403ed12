/* Growth in a process that has no steps, such as a data loader's worker. It is told from the moments that
 * were kept, which are too few and too uneven to fail a rule on. */
#ifndef MEMPROF_ANALYSIS_STEPLESS_H
#define MEMPROF_ANALYSIS_STEPLESS_H

#include "model/profile.h"

/* A worker's level swings by more than a site's does at the ends of steps. */
enum { STEPLESS_FLOOR = 4 << 20 };

/* If what it holds, imports aside, keeps rising by more than `floor`: how far, and where most. Else NULL. */
const char *stepless_rise(const struct profile *profile, int64_t floor);

#endif
