/* Where blocks that the leak scan has not marked may still be. Most pointers lead to a marked block
 * or to none, and this says so in two loads, where a look-up in the shadow takes several misses. */
#ifndef MEMPROF_SCAN_UNMARKED_H
#define MEMPROF_SCAN_UNMARKED_H

#include "heap/shadow.h"

enum { UNMARKED_FINE_SHIFT = 8, UNMARKED_COARSE_SHIFT = 16, UNMARKED_COUNTERS = 1 << 18 };
enum { UNMARKED_AREA_SHIFT = 20, UNMARKED_AREAS = 1 << 12 };

/* How many blocks overlap each stretch of addresses; distant stretches share a counter. Large blocks
 * are in the coarse table. Zeroed means none. */
struct unmarked {
    uint8_t fine[UNMARKED_COUNTERS], coarse[UNMARKED_COUNTERS];
    bool areas[UNMARKED_AREAS]; /* whether any ever did. Most words stop here, in the nearest cache. */
};

/* Counts a block in, with 1, or out, with -1. */
void unmarked_count(struct unmarked *unmarked, struct found_block block, int change);

INLINE bool unmarked_is_near(const struct unmarked *unmarked, uintptr_t address)
{
    return unmarked->areas[(address >> UNMARKED_AREA_SHIFT) % UNMARKED_AREAS];
}

INLINE bool unmarked_may_hold(const struct unmarked *unmarked, uintptr_t address)
{
    return unmarked->fine[(address >> UNMARKED_FINE_SHIFT) % UNMARKED_COUNTERS] |
           unmarked->coarse[(address >> UNMARKED_COARSE_SHIFT) % UNMARKED_COUNTERS];
}

#endif
