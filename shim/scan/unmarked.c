#include "scan/unmarked.h"

/* The address just past a block counts as the block's, for new T[0]. A counter that has ever been
 * full stays so, which only costs look-ups. */
void unmarked_count(struct unmarked *unmarked, struct found_block block, int change)
{
    uint8_t *counters = block.level == LEVEL_LARGE ? unmarked->coarse : unmarked->fine;
    unsigned shift = block.level == LEVEL_LARGE ? UNMARKED_COARSE_SHIFT : UNMARKED_FINE_SHIFT;
    uintptr_t last = (block.address + slot_block(block.slot, block.level).size) >> shift;

    for (uintptr_t stretch = block.address >> shift; stretch <= last; stretch++) {
        unmarked->areas[(stretch >> (UNMARKED_AREA_SHIFT - shift)) % UNMARKED_AREAS] = true;
        if (counters[stretch % UNMARKED_COUNTERS] != UINT8_MAX)
            counters[stretch % UNMARKED_COUNTERS] += (uint8_t)change;
    }
}
