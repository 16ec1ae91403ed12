/* When resident memory is read: at step ends, when RSS has risen, and before it falls. Each kind of reading
 * has an allowance of time, which grows with the run. Call between guest_enter and guest_leave. */
#ifndef MEMPROF_HEAP_READINGS_H
#define MEMPROF_HEAP_READINGS_H

#include "base/compiler.h"

void readings_start(void);

/* The heaps hold `level`, and are about to free `bytes` of it, which may be 0. */
void readings_see_heap_fall(int64_t level, uint64_t bytes);

/* Call before the program unmaps or gives back that much. */
void readings_see_release(uint64_t bytes);

/* The process is ending, or with `for_exec` becoming another. Call only if account_can_be_locked. */
void readings_finish(bool for_exec);

#endif
