#include "heap/shadow.h"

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

/* Maps the table for an address. NULL if there is no memory. */
static COLD uint64_t *make_slot(enum shadow_level level, uintptr_t address)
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

static size_t granule_index(enum shadow_level level, uintptr_t address)
{
    return address % (1U << REGION_SHIFT) >> granule_shift(level);
}

static NOINLINE bool put_execution(enum shadow_level level, uintptr_t address, uint32_t execution)
{
    uint32_t *executions = map_once((void **)&shadow_region_of(address)->executions[level],
                                    sizeof *executions << (REGION_SHIFT - granule_shift(level)));

    if (executions)
        STORE(executions[granule_index(level, address)], execution);
    return executions != NULL;
}

INLINE uint64_t *slot_for(enum shadow_level level, uintptr_t address)
{
    uint64_t *slot = shadow_slot_of(level, address);

    return LIKELY(slot) ? slot : make_slot(level, address);
}

bool shadow_prepare(uintptr_t address, size_t size)
{
    enum shadow_level level = shadow_level_of(size);
    const uint64_t *slot = slot_for(level, address);

    if (!slot)
        return false;

    const uint32_t *executions = ACQUIRE(shadow_region_of(address)->executions[level]);

    PREFETCH(slot);
    if (executions)
        PREFETCH(executions + granule_index(level, address));
    return true;
}

bool shadow_put(uintptr_t address, struct block block, struct block *stale)
{
    enum shadow_level level = shadow_level_of(block.size);
    uint64_t *slot = slot_for(level, address);

    if (UNLIKELY(!slot))
        return false;
    if (UNLIKELY(block.execution) && !put_execution(level, address, block.execution))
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
    const uint32_t *executions = ACQUIRE(region->executions[level]);

    *block = slot_block(slot, level);
    /* For a block that has none, this may be an earlier block's, which nothing looks at. */
    if (UNLIKELY(executions))
        block->execution = LOAD(executions[granule_index(level, address)]);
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
    uint64_t *slot = shadow_slot_of(level, address);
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

bool shadow_next_table(struct shadow_table *table)
{
    uint64_t region = table->slots ? (table->base >> REGION_SHIFT) + 1 : ~shadow.first_region;

    while (region <= shadow.last_region) {
        const struct shadow_region *found = shadow_region_of(region << REGION_SHIFT);

        if (found && found->slots[table->level]) {
            *table = (struct shadow_table){table->level, region << REGION_SHIFT, found->slots[table->level],
                                           table_words(table->level)};
            return true;
        }
        region = found ? region + 1 : round_up(region + 1, REGIONS_PER_ZONE);
    }
    return false;
}

void shadow_forget_all(void)
{
    for (enum shadow_level level = 0; level < LEVELS; level++)
        for (struct shadow_table table = {.level = level}; shadow_next_table(&table);)
            sys_drop_pages(table.slots, table.words * sizeof *table.slots);
}

void shadow_each_in(const struct shadow_table *table, size_t first_word, size_t end_word,
                    block_visitor *visit, void *context)
{
    enum shadow_level level = table->level;

    for (size_t word = first_word; word < end_word; word += 1 + is_wide(level)) {
        uint64_t *slot = table->slots + word;

        PREFETCH((uintptr_t)slot + 2048);
        if (*slot)
            visit((struct found_block){table->base + (word >> is_wide(level) << granule_shift(level)) +
                                           slot_offset(slot, level),
                                       slot, level},
                  context);
    }
}

void shadow_each_between(enum shadow_level level, uintptr_t start, uintptr_t end, block_visitor *visit,
                         void *context)
{
    const struct shadow_region *region = shadow_region_of(start);
    const uint64_t *slot = region ? shadow_slot(region, level, start) : NULL;
    uintptr_t granule = (uintptr_t)1 << granule_shift(level);

    for (uintptr_t at = start & -granule; slot && at < end; at += granule, slot += 1 + is_wide(level)) {
        if (!LOAD(*slot))
            continue;

        uint64_t copy[2] = {LOAD(slot[0]), is_wide(level) ? LOAD(slot[1]) : 0};
        uintptr_t address = at + slot_offset(copy, level);

        if (copy[0] && address >= start && address < end)
            visit((struct found_block){address, copy, level}, context);
    }
}

bool shadow_has_tables_at(uintptr_t address)
{
    const struct shadow_region *region = shadow_region_of(address);

    for (enum shadow_level level = LEVEL_TINY; region && level < LEVELS; level++)
        if (shadow_slot(region, level, address))
            return true;
    return false;
}
