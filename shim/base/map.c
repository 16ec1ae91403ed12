#include "base/map.h"

#include "base/arena.h"
#include "base/assert.h"

enum { FIRST_CAPACITY = 16 };

static struct map_entry *slot_for(const struct map *map, uint64_t key)
{
    uint32_t slot = map_home(map, key);

    while (map->entries[slot].value && map->entries[slot].key != key)
        slot = (slot + 1) & (map->capacity - 1);
    return &map->entries[slot];
}

struct map_entry *map_next(const struct map *map, size_t slot)
{
    for (; slot < map->capacity; slot++)
        if (map->entries[slot].value)
            return &map->entries[slot];
    return NULL;
}

NOINLINE bool map_grow(struct map *map)
{
    struct map grown = {.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY, .count = map->count};

    grown.entries = grown.capacity ? arena_alloc(grown.capacity * sizeof *grown.entries) : NULL;
    if (!grown.entries)
        return false;

    EACH_ENTRY(entry, map)
        *slot_for(&grown, entry->key) = *entry;
    map_clear(map);
    *map = grown;
    ASSERT(map_is_valid(map));
    return true;
}

bool map_put(struct map *map, uint64_t key, uint64_t value)
{
    ASSERT(value);
    if (map->count >= map->capacity / 8 * 5 && !map_grow(map))
        return false;

    struct map_entry *entry = slot_for(map, key);
    map->count += !entry->value;
    *entry = (struct map_entry){key, value};
    return true;
}

uint64_t map_remove(struct map *map, uint64_t key)
{
    uint64_t value = map_get(map, key);

    if (!value)
        return 0;

    /* Pulls later entries of the same run back, so that no lookup stops at the hole. */
    uint32_t mask = map->capacity - 1;
    uint32_t hole = (uint32_t)(slot_for(map, key) - map->entries);
    for (uint32_t slot = (hole + 1) & mask; map->entries[slot].value; slot = (slot + 1) & mask) {
        if (((slot - map_home(map, map->entries[slot].key)) & mask) >= ((slot - hole) & mask)) {
            map->entries[hole] = map->entries[slot];
            hole = slot;
        }
    }
    map->entries[hole] = (struct map_entry){0};
    map->count--;
    return value;
}

void map_clear(struct map *map)
{
    arena_free(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct map){0};
}

bool map_is_valid(const struct map *map)
{
    uint32_t count = 0;

    EACH_ENTRY(entry, map)
        count += slot_for(map, entry->key) == entry;
    return count == map->count && (map->capacity & (map->capacity - 1)) == 0 &&
           (!count || count < map->capacity);
}
