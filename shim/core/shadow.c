#include "core/shadow.h"

#include "base/sys.h"

#include <linux/mman.h>

struct shadow shadow = {0};

/* Maps `size` bytes into `*place`, unless another thread is quicker. */
static void *map_once(void **place, size_t size)
{
    void *existing = ACQUIRE(*place);
    void *pages = existing ? NULL : sys_map(size);

    if (!pages)
        return existing;
    if (__atomic_compare_exchange_n(place, &existing, pages, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return pages;
    sys_unmap(pages, size);
    return existing;
}

static size_t table_words(enum shadow_level level)
{
    return (size_t)1 << (REGION_SHIFT - granule_shift(level) + is_wide(level));
}

static void raise_to(uint32_t *bound, uint32_t value)
{
    uint32_t seen = LOAD(*bound);

    while (value > seen &&
           !__atomic_compare_exchange_n(bound, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

void shadow_bounds(uintptr_t *lowest, uintptr_t *end)
{
    *lowest = (uintptr_t)~shadow.first_region << REGION_SHIFT;
    *end = ((uintptr_t)shadow.last_region + 1) << REGION_SHIFT;
}

/* Maps the table for an address. NULL if there is no memory. */
static COLD uint64_t *make_slot(enum shadow_level level, uintptr_t address)
{
    if (address >> ADDRESS_BITS || !map_once((void **)&shadow.zones[address >> ZONE_SHIFT],
                                             REGIONS_PER_ZONE * sizeof(struct shadow_region)))
        return NULL;

    struct shadow_region *region = shadow_region_of(address);
    raise_to(&shadow.first_region, ~(uint32_t)(address >> REGION_SHIFT));
    raise_to(&shadow.last_region, (uint32_t)(address >> REGION_SHIFT));
    ADD_SHARED(shadow.table_words, table_words(level));
    map_once((void **)&region->slots[level], table_words(level) * sizeof(uint64_t));
    return shadow_slot(region, level, address);
}

bool shadow_put(uintptr_t address, struct block block, struct block *stale)
{
    enum shadow_level level = shadow_level_of(block.size);
    const struct shadow_region *region = shadow_region_of(address);
    uint64_t *slot = LIKELY(region) ? shadow_slot(region, level, address) : NULL;

    if (UNLIKELY(!slot) && !(slot = make_slot(level, address)))
        return false;
    if (UNLIKELY(slot_is_taken(slot)))
        *stale = slot_block(slot, level);
    slot_fill(slot, level, address, block);
    return true;
}

INLINE bool take_at(const struct shadow_region *region, enum shadow_level level, uintptr_t address,
                    struct block *block)
{
    uint64_t *slot = shadow_find_at(region, level, address);

    if (!slot)
        return false;
    *block = slot_block(slot, level);
    STORE(slot[0], 0);
    return true;
}

bool shadow_take(uintptr_t address, struct block *block)
{
    const struct shadow_region *region = shadow_region_of(address);

    return region &&
           (take_at(region, LEVEL_SMALL, address, block) || take_at(region, LEVEL_MEDIUM, address, block) ||
            take_at(region, LEVEL_LARGE, address, block) || take_at(region, LEVEL_TINY, address, block));
}

/* The last block of a level that starts in `address`'s region, at most `reach` bytes before it. */
INLINE struct found_block last_before(uintptr_t address, enum shadow_level level, uintptr_t reach)
{
    const struct shadow_region *region = shadow_region_of(address);
    uint64_t *slot = region ? shadow_slot(region, level, address) : NULL;
    uintptr_t granule = (uintptr_t)1 << granule_shift(level);
    uintptr_t at = address & ~(granule - 1);
    uintptr_t first = at - min_u64(reach, at % (1U << REGION_SHIFT));

    if (!slot)
        return (struct found_block){0};
    for (; !*slot || at + slot_offset(slot, level) > address; at -= granule, slot -= 1 + is_wide(level))
        if (at == first)
            return (struct found_block){0};
    return (struct found_block){at + slot_offset(slot, level), slot, level};
}

INLINE bool find_at_level(uintptr_t address, enum shadow_level level, struct found_block *found)
{
    uintptr_t reach = (uintptr_t)1 << granule_shift(level + 1);
    uintptr_t into_region = address % (1U << REGION_SHIFT);

    *found = last_before(address, level, reach);
    if (UNLIKELY(into_region < reach) && !found->slot)
        *found = last_before(address - into_region - 1, level, reach);
    if (!found->slot)
        return false;

    size_t size = slot_block(found->slot, level).size;
    size_t inside = address - found->address;
    /* new T[0] is only its count, and gives the program the address just past that. */
    return !inside || inside < size || (size == sizeof size && inside == size && level != LEVEL_TINY);
}

struct found_block shadow_find_holder(uintptr_t address)
{
    struct found_block found;

    if (find_at_level(address, LEVEL_SMALL, &found) || find_at_level(address, LEVEL_MEDIUM, &found) ||
        find_at_level(address, LEVEL_TINY, &found))
        return found;
    return (struct found_block){0};
}

static void each_in_region(uintptr_t base, uint64_t *slots, enum shadow_level level,
                           void (*visit)(struct found_block block, void *context), void *context)
{
    size_t step = 1 + is_wide(level);

    /* Much of a table is untouched, and would fault a page at a time. */
    SYS(madvise, slots, table_words(level) * sizeof *slots, MADV_POPULATE_READ);

    for (size_t word = 0; word < table_words(level); word += step)
        if (slots[word])
            visit((struct found_block){base + (word / step << granule_shift(level)) +
                                           slot_offset(slots + word, level),
                                       slots + word, level},
                  context);
}

void shadow_each(enum shadow_level level, void (*visit)(struct found_block block, void *context),
                 void *context)
{
    uintptr_t last_zone = shadow.last_region / REGIONS_PER_ZONE;

    for (uintptr_t zone = ~shadow.first_region / REGIONS_PER_ZONE; zone <= last_zone; zone++)
        for (uintptr_t region = 0; shadow.zones[zone] && region < REGIONS_PER_ZONE; region++)
            if (shadow.zones[zone][region].slots[level])
                each_in_region(zone << ZONE_SHIFT | region << REGION_SHIFT,
                               shadow.zones[zone][region].slots[level], level, visit, context);
}
