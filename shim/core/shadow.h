/* The record of each live heap block, found by its address.
 *
 * Records lie in address order, one slot to each granule, so neighbouring blocks share
 * cache lines. A block goes into the coarsest level whose granule it fills, so no two
 * blocks ever meet in a slot and nothing needs a lock. Tables are mapped on first use. */
#ifndef MEMPROF_CORE_SHADOW_H
#define MEMPROF_CORE_SHADOW_H

#include "base/compiler.h"

enum shadow_level { LEVEL_TINY, LEVEL_SMALL, LEVEL_MEDIUM, LEVEL_LARGE, LEVELS };

enum {
    REGION_SHIFT = 24,
    ZONE_SHIFT = 35,
    ADDRESS_BITS = 48,
    REGIONS_PER_ZONE = 1 << (ZONE_SHIFT - REGION_SHIFT),
    SITE_BITS = 22,
    BIRTH_BITS = 20,
    SLICE_BITS = 12,
};

struct block {
    uint32_t site;  /* its row plus account.site_base; never 0 */
    uint32_t birth; /* see tags.h */
    uint32_t slice; /* the timeline's slice_code at its birth */
    size_t size;
};

struct shadow_region {
    uint64_t *slots[LEVELS];
};

extern struct shadow {
    /* The least size that goes into LEVEL_SMALL: 0 with glibc, whose blocks are 32 bytes apart. */
    size_t small_from;
    uint32_t first_region, last_region; /* of those that have tables; the first is inverted */
    struct shadow_region *zones[1 << (ADDRESS_BITS - ZONE_SHIFT)];
} shadow;

INLINE unsigned granule_shift(enum shadow_level level)
{
    return level == LEVEL_TINY ? 3 : level == LEVEL_SMALL ? 5 : level == LEVEL_MEDIUM ? 8 : 12;
}

/* A narrow slot is one word: site, birth, slice, offset / 8 and size. A wide slot has its
 * size and offset in a second word. */
INLINE bool is_wide(enum shadow_level level)
{
    return level >= LEVEL_MEDIUM;
}

INLINE struct shadow_region *shadow_region_of(uintptr_t address)
{
    struct shadow_region *zone = ACQUIRE(shadow.zones[(address >> ZONE_SHIFT) % COUNT_OF(shadow.zones)]);
    return LIKELY(zone) ? &zone[(address >> REGION_SHIFT) % REGIONS_PER_ZONE] : NULL;
}

/* NULL if that level has no table for the region. */
INLINE uint64_t *shadow_slot(const struct shadow_region *region, enum shadow_level level, uintptr_t address)
{
    uint64_t *slots = ACQUIRE(region->slots[level]);
    return slots ? slots + ((address % (1U << REGION_SHIFT)) >> granule_shift(level) << is_wide(level))
                 : NULL;
}

INLINE void shadow_prefetch(uintptr_t address, enum shadow_level level)
{
    const struct shadow_region *region = shadow_region_of(address);

    if (LIKELY(region))
        __builtin_prefetch(shadow_slot(region, level, address), 1);
}

INLINE uintptr_t slot_offset(const uint64_t *slot, enum shadow_level level)
{
    return is_wide(level) ? LOAD(slot[1]) % 4096 : (LOAD(slot[0]) >> 8) % 4 * 8;
}

INLINE struct block slot_block(const uint64_t *slot, enum shadow_level level)
{
    uint64_t word = LOAD(slot[0]);

    return (struct block){(uint32_t)(word >> 42), (word >> 22) % (1U << BIRTH_BITS),
                          (word >> 10) % (1U << SLICE_BITS),
                          is_wide(level) ? LOAD(slot[1]) >> 12 : word % 256};
}

INLINE void slot_fill(uint64_t *slot, enum shadow_level level, uintptr_t address, struct block block)
{
    uint64_t word = (uint64_t)block.site << 42 | (uint64_t)block.birth << 22 | (uint64_t)block.slice << 10;
    uintptr_t offset = address % (1U << granule_shift(level));

    if (is_wide(level))
        STORE(slot[1], block.size << 12 | offset);
    STORE(slot[0], is_wide(level) ? word : word | offset / 8 << 8 | block.size);
}

/* A plain load from a fresh page would fault once to read it, and again to write it. */
INLINE bool slot_is_taken(uint64_t *slot)
{
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
    bool taken;

    __asm__("orq $0, %0" : "+m"(*slot), "=@ccnz"(taken));
    return taken;
#else
    return LOAD(*slot) != 0;
#endif
}

/* Maps the table for an address. NULL if there is no memory. */
uint64_t *shadow_make_slot(enum shadow_level level, uintptr_t address);

INLINE bool shadow_put_at(enum shadow_level level, uintptr_t address, struct block block, struct block *stale)
{
    struct shadow_region *region = shadow_region_of(address);
    uint64_t *slot = LIKELY(region) ? shadow_slot(region, level, address) : NULL;

    if (UNLIKELY(!slot) && !(slot = shadow_make_slot(level, address)))
        return false;

    if (UNLIKELY(slot_is_taken(slot)))
        *stale = slot_block(slot, level);
    slot_fill(slot, level, address, block);
    return true;
}

/* False if there is no memory. If the slot still held a block, whose free bypassed the
 * hooks, that block is put in `stale`. */
INLINE bool shadow_put(uintptr_t address, struct block block, struct block *stale)
{
    if (block.size < 256)
        return LIKELY(block.size >= shadow.small_from) ? shadow_put_at(LEVEL_SMALL, address, block, stale)
                                                       : shadow_put_at(LEVEL_TINY, address, block, stale);
    return LIKELY(block.size < 4096) ? shadow_put_at(LEVEL_MEDIUM, address, block, stale)
                                     : shadow_put_at(LEVEL_LARGE, address, block, stale);
}

INLINE bool shadow_take_at(const struct shadow_region *region, enum shadow_level level, uintptr_t address,
                           struct block *block)
{
    uint64_t *slot = shadow_slot(region, level, address);

    if (!slot || !LOAD(slot[0]) || slot_offset(slot, level) != address % (1U << granule_shift(level)))
        return false;
    *block = slot_block(slot, level);
    STORE(slot[0], 0);
    return true;
}

/* Removes the record of the block that starts at `address`. False if there is none. */
INLINE bool shadow_take(uintptr_t address, struct block *block)
{
    const struct shadow_region *region = shadow_region_of(address);

    /* The medium table is a quarter of the small one's size, so a miss in it is cheaper. */
    return region && (shadow_take_at(region, LEVEL_MEDIUM, address, block) ||
                      shadow_take_at(region, LEVEL_SMALL, address, block) ||
                      shadow_take_at(region, LEVEL_LARGE, address, block) ||
                      shadow_take_at(region, LEVEL_TINY, address, block));
}

/* A block as the leak scan finds it. */
struct found_block {
    uintptr_t address;
    uint64_t *slot;
    enum shadow_level level;
};

/* The block of a level below LEVEL_LARGE that holds `address`; its slot is NULL if none does. */
struct found_block shadow_find_holder(uintptr_t address);

/* A range in which every block starts. */
void shadow_bounds(uintptr_t *lowest, uintptr_t *end);

/* Visits every block of one level, in address order. */
void shadow_each(enum shadow_level level, void (*visit)(struct found_block block, void *context),
                 void *context);

/* Once recording is over, the leak scan keeps its marks in a block's slice. */
INLINE void slot_set_slice(uint64_t *slot, uint32_t slice)
{
    *slot = (*slot & ~(((1ULL << SLICE_BITS) - 1) << 10)) | (uint64_t)slice << 10;
}

#endif
