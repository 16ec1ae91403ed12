/* What a running program can ask about itself. Call between guest_enter and guest_leave. */
#ifndef MEMPROF_NAMES_MARKERS_QUERIES_H
#define MEMPROF_NAMES_MARKERS_QUERIES_H

#include "base/compiler.h"

#define MEMPROF_BUILDING_LIBRARY
#include "include/memprof.h"

/* False if the placement is not being recorded exactly. */
bool query_live(unsigned placement, struct memprof_usage *usage);

/* Begins a watch (account/watch.h). False if the placement is not being recorded exactly. */
bool query_watch_peak(unsigned placement, uint64_t limit);

/* Sets `name` to that of the device which the answer is about, or to "". */
enum memprof_device_use query_device_use(const char **name);

#endif
