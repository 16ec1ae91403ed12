#include "core/shadow.h"

#include "base/sys.h"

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

COLD uint64_t *shadow_make_slot(enum shadow_level level, uintptr_t address)
{
    if (address >> ADDRESS_BITS || !map_once((void **)&shadow.zones[address >> ZONE_SHIFT],
                                             REGIONS_PER_ZONE * sizeof(struct shadow_region)))
        return NULL;

    struct shadow_region *region = shadow_region_of(address);
    raise_to(&shadow.first_region, ~(uint32_t)(address >> REGION_SHIFT));
    raise_to(&shadow.last_region, (uint32_t)(address >> REGION_SHIFT));
    map_once((void **)&region->slots[level], table_words(level) * sizeof(uint64_t));
    return shadow_slot(region, level, address);
}

/* Looks back through the granules in which a block of this level could start. */
INLINE bool find_at_level(uintptr_t address, enum shadow_level level, struct found_block *found)
{
    uintptr_t granule = (uintptr_t)1 << granule_shift(level);
    uintptr_t reach = (uintptr_t)1 << granule_shift(level + 1);
    uintptr_t at = address & ~(granule - 1);

    for (uintptr_t back = 0; back <= reach; back += granule, at -= granule) {
        const struct shadow_region *region = shadow_region_of(at);
        uint64_t *slot = region ? shadow_slot(region, level, at) : NULL;

        if (!slot && at % (1U << REGION_SHIFT) >= reach)
            return false;
        if (!slot || !*slot || at + slot_offset(slot, level) > address)
            continue;

        uintptr_t start = at + slot_offset(slot, level);
        size_t size = slot_block(slot, level).size;

        /* new T[0] is only its count, and gives the program the address just past that. */
        *found = (struct found_block){start, slot, level};
        return address == start || address - start < size ||
               (size == sizeof size && address - start == size && level != LEVEL_TINY);
    }
    return false;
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
