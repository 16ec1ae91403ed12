/* The state of glibc's malloc, which lies among libc's globals and has no exported name. */
#ifndef MEMPROF_SCAN_MAIN_ARENA_H
#define MEMPROF_SCAN_MAIN_ARENA_H

#include <stdint.h>

/* The address of its `last_remainder` within libc's initialized data, from `start` to `end`, or 0 if that
 * malloc was never used. The word is never cleared, so it may point into any later block. */
uintptr_t main_arena_find_last_remainder(uintptr_t start, uintptr_t end);

#endif
