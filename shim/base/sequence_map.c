#include "base/sequence_map.h"

#include "base/arena.h"

enum { PLACE_BITS = 22, PLACE_MASK = (1 << PLACE_BITS) - 1, FIRST_CAPACITY = 64, INDEXING_LAG = 8 };

static struct sequence_entry *entry_at(const struct sequence_map *map, uint32_t place)
{
    return VECTOR_AT(&map->entries, struct sequence_entry, place);
}

static uint32_t mark_of(uint64_t hash)
{
    return (uint32_t)(hash_mix(0, hash) >> 32) & ~(uint32_t)PLACE_MASK;
}

/* The slot that has the hash, or the empty one where it belongs. */
static uint32_t *slot_for(const struct sequence_map *map, uint64_t hash)
{
    for (uint32_t at = (uint32_t)hash_mix(0, hash);; at++) {
        uint32_t *slot = &map->slots[at & (map->capacity - 1)];
        uint32_t place = (*slot ^ mark_of(hash)) - 1;

        if (!*slot || (place < PLACE_MASK && entry_at(map, place)->hash == hash))
            return slot;
    }
}

void sequence_map_prefetch(const struct sequence_map *map, uint64_t hash)
{
    if (map->slots)
        PREFETCH(&map->slots[hash_mix(0, hash) & (map->capacity - 1)]);
}

static void index_up_to(struct sequence_map *map, size_t end)
{
    for (; map->indexed < end; map->indexed++) {
        uint64_t hash = entry_at(map, map->indexed)->hash;

        *slot_for(map, hash) = mark_of(hash) | (map->indexed + 1);
    }
}

struct sequence_entry *sequence_map_search(struct sequence_map *map, uint64_t hash)
{
    index_up_to(map, map->entries.count);

    uint32_t found = map->slots ? *slot_for(map, hash) & PLACE_MASK : 0;

    map->streak = 0;
    map->next = found;
    return found ? entry_at(map, found - 1) : NULL;
}

static NOINLINE bool grow_index(struct sequence_map *map)
{
    enum { AHEAD = 32 };
    uint32_t capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY;
    uint32_t *slots = arena_alloc(capacity * sizeof *slots);

    if (!slots)
        return false;
    arena_free(map->slots, map->capacity * sizeof *slots);
    map->slots = slots;
    map->capacity = capacity;
    map->indexed = 0;
    for (uint32_t place = 0; place < map->entries.count; place++) {
        sequence_map_prefetch(map, entry_at(map, place)->hash);
        index_up_to(map, minus_or_zero(place, AHEAD));
    }
    return true;
}

FLATTEN bool sequence_map_add(struct sequence_map *map, struct sequence_entry entry)
{
    uint32_t place = (uint32_t)map->entries.count;

    if (place + 1 >= PLACE_MASK || (place >= map->capacity / 8 * 5 && !grow_index(map)) ||
        !VECTOR_PUSH(&map->entries, struct sequence_entry, entry.hash, entry.number, entry.uses))
        return false;
    map->next = map->streak = 0;
    sequence_map_prefetch(map, entry.hash);
    index_up_to(map, minus_or_zero(place, INDEXING_LAG));
    return true;
}

void sequence_map_clear(struct sequence_map *map)
{
    vector_clear(&map->entries);
    arena_free(map->slots, map->capacity * sizeof *map->slots);
    *map = (struct sequence_map){.slots = NULL};
}
