/* The record of each live heap block, found by its address.
 *
 * Records lie in address order, one slot to each granule, so neighbouring blocks share
 * cache lines. A block goes into the coarsest level whose granule it fills, so no two
 * blocks ever meet in a slot and nothing needs a lock. Tables are mapped on first use. */
#ifndef MEMPROF_HEAP_SHADOW_H
#define MEMPROF_HEAP_SHADOW_H

#include "account/block.h"
#include "base/assert.h"

enum shadow_level { LEVEL_TINY, LEVEL_SMALL, LEVEL_MEDIUM, LEVEL_LARGE, LEVELS };

enum {
    REGION_SHIFT = 24,
    ZONE_SHIFT = 35,
    ADDRESS_BITS = 48,
    REGIONS_PER_ZONE = 1 << (ZONE_SHIFT - REGION_SHIFT),
};

struct shadow_region {
    uint64_t *slots[LEVELS];
    uint32_t *executions[LEVELS]; /* one to each slot, for the blocks that have one */
};

extern struct shadow {
    struct shadow_region *zones[1 << (ADDRESS_BITS - ZONE_SHIFT)];
    /* The least size that goes into LEVEL_SMALL: 0 with glibc, whose blocks are 32 bytes apart. */
    size_t small_from;

    uint32_t first_region, last_region; /* of those that have tables; the first is inverted */
} CACHE_ALIGNED shadow;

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
    if (UNLIKELY(!slots))
        return NULL;
    slots += (address % (1U << REGION_SHIFT)) >> granule_shift(level) << is_wide(level);
    ASSUME(slots);
    return slots;
}

/* The same for a caller that does not have the region. */
INLINE uint64_t *shadow_slot_of(enum shadow_level level, uintptr_t address)
{
    const struct shadow_region *region = shadow_region_of(address);

    return LIKELY(region) ? shadow_slot(region, level, address) : NULL;
}

INLINE uintptr_t slot_offset(const uint64_t *slot, enum shadow_level level)
{
    return is_wide(level) ? slot[1] % 4096 : (slot[0] >> 8) % 4 * 8;
}

INLINE struct block slot_block(const uint64_t *slot, enum shadow_level level)
{
    uint64_t word = slot[0];

    return (struct block){(uint32_t)(word >> 42), (word >> 22) % (1U << BIRTH_BITS),
                          (word >> 10) % (1U << SLICE_BITS), 0, is_wide(level) ? slot[1] >> 12 : word % 256};
}

/* Programs tend to work through their heap in address order, upwards or downwards. Not for a driver's
 * blocks, whose neighbours are in use on other cores. */
INLINE void slot_prefetch_neighbours(const uint64_t *slot)
{
    PREFETCH((uintptr_t)slot + 128);
    PREFETCH((uintptr_t)slot - 128);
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

INLINE enum shadow_level shadow_level_of(size_t size)
{
    if (size < 256)
        return size >= shadow.small_from ? LEVEL_SMALL : LEVEL_TINY;
    return size < 4096 ? LEVEL_MEDIUM : LEVEL_LARGE;
}

INLINE void slot_fill(uint64_t *slot, enum shadow_level level, uintptr_t address, struct block block)
{
    uint64_t word = (uint64_t)block.site << 42 | (uint64_t)block.birth << 22 | block.slice << 10;
    uintptr_t offset = address % (1U << granule_shift(level));

    ASSERT(block.site && !(block.site >> SITE_BITS) && !(block.birth >> BIRTH_BITS) &&
           !(block.slice >> SLICE_BITS));
    ASSERT(level == shadow_level_of(block.size));
    if (is_wide(level))
        STORE(slot[1], block.size << 12 | offset);
    STORE(slot[0], is_wide(level) ? word : word | offset / 8 << 8 | block.size);
}

/* The slot of the block of this level that starts at `address`, or NULL. */
INLINE uint64_t *shadow_find_at(const struct shadow_region *region, enum shadow_level level,
                                uintptr_t address)
{
    uint64_t *slot = shadow_slot(region, level, address);

    return LIKELY(slot && slot[0] && slot_offset(slot, level) == address % (1U << granule_shift(level)))
               ? slot
               : NULL;
}

/* False if there is no memory. If the slot still held a block, whose free bypassed the
 * hooks, that block is put in `stale`. */
bool shadow_put(uintptr_t address, struct block block, struct block *stale);

/* Maps the slot for such a block, and starts to fetch what shadow_put will write. False if there is no
 * memory. */
bool shadow_prepare(uintptr_t address, size_t size);

/* Removes the record of the block that starts at `address`. False if there is none. */
bool shadow_take(uintptr_t address, struct block *block);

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

/* The slots of one level for the region that starts at `base`. */
struct shadow_table {
    enum shadow_level level;
    uintptr_t base;
    uint64_t *slots;
    size_t words;
};

/* Moves to the next table of its level, or to the first if it has only a level. False at the end. */
bool shadow_next_table(struct shadow_table *table);

/* Forgets every block, and gives the tables' pages back. They stay mapped, for threads that run on. */
void shadow_forget_all(void);

typedef void block_visitor(struct found_block block, void *context);

/* Visits the blocks in a part of a table, in address order. */
void shadow_each_in(const struct shadow_table *table, size_t first_word, size_t end_word,
                    block_visitor *visit, void *context);

/* The same for the blocks of one level that start between two addresses of one region. Other threads may run
 * on. */
void shadow_each_between(enum shadow_level level, uintptr_t start, uintptr_t end, block_visitor *visit,
                         void *context);

/* Whether a block was ever recorded in the region of `address`. */
bool shadow_has_tables_at(uintptr_t address);

/* Once recording is over, the leak scan keeps its marks in a block's slice. */
INLINE void slot_set_slice(uint64_t *slot, uint32_t slice)
{
    *slot = (*slot & ~(((1ULL << SLICE_BITS) - 1) << 10)) | (uint64_t)slice << 10;
}

#endif
