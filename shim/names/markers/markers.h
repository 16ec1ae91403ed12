/* The library's side of memprof.h. */
#ifndef MEMPROF_NAMES_MARKERS_MARKERS_H
#define MEMPROF_NAMES_MARKERS_MARKERS_H

#include "base/compiler.h"

/* Defines memprof_NAME, for foreign function interfaces, and memprof_hook_NAME, which
 * memprof.h refers to from its inline function of the first name. */
#define MARKER(result, name, ...)                                                            \
    EXPORT result memprof_##name(__VA_ARGS__);                                               \
    EXPORT result memprof_hook_##name(__VA_ARGS__) __attribute__((alias("memprof_" #name))); \
    result memprof_##name(__VA_ARGS__)

/* A forked child starts with no pools: the parent's may have been in mid-change. */
void marked_pools_forget(void);

#endif
