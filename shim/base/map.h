/* A hash table from 64-bit keys to non-zero 64-bit values. Zeroed means empty.
 * The caller does the locking. */
#ifndef MEMPROF_BASE_MAP_H
#define MEMPROF_BASE_MAP_H

#include "base/compiler.h"

struct map_entry {
    uint64_t key;
    uint64_t value; /* 0 in a free slot */
};

struct map {
    struct map_entry *entries;
    uint32_t capacity;
    uint32_t count;
};

static inline uint32_t map_home(const struct map *map, uint64_t key)
{
    return (uint32_t)hash_mix(0, key) & (map->capacity - 1);
}

/* The value of `key`, or 0. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
    if (UNLIKELY(!map->entries))
        return 0;
    for (uint32_t slot = map_home(map, key);; slot = (slot + 1) & (map->capacity - 1)) {
        const struct map_entry *entry = &map->entries[slot];

        if (LIKELY(entry->key == key) || !entry->value)
            return entry->value;
    }
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
    return (void *)(uintptr_t)map_get(map, key);
}

/* The first entry in use from `slot` on, or NULL. */
struct map_entry *map_next(const struct map *map, size_t slot);

/* Loops over the entries. The loop must not add or remove any. */
#define EACH_ENTRY(entry, map)                                \
    for (struct map_entry *entry = map_next((map), 0); entry; \
         entry = map_next((map), (size_t)(entry - (map)->entries) + 1))

/* Adds or replaces. Returns false, and changes nothing, if there is no memory. */
bool map_put(struct map *map, uint64_t key, uint64_t value);

/* Doubles the capacity. False if there is no memory. */
bool map_grow(struct map *map);

/* Returns the value that `key` had, or 0. */
uint64_t map_remove(struct map *map, uint64_t key);

/* Empties the map and frees its memory. */
void map_clear(struct map *map);

/* Whether the count is right, and each entry can be found. Takes linear time. */
bool map_is_valid(const struct map *map);

#endif
