/* A table from hashes to numbers that keeps its entries in the order of their coming. A program that repeats
 * a long sequence then finds each right after the one before, and touches no cold line of the index. Zeroed
 * means empty. The caller does the locking. */
#ifndef MEMPROF_BASE_SEQUENCE_MAP_H
#define MEMPROF_BASE_SEQUENCE_MAP_H

#include "base/vector.h"

struct sequence_entry {
    uint64_t hash;
    uint32_t number, uses; /* the caller's */
};

struct sequence_map {
    struct vector entries;
    uint32_t *slots; /* each 1 more than an entry's place, with some bits of its hash above */
    uint32_t capacity;
    uint32_t indexed; /* the entries from this place on get their slots later, when those are in the cache */
    uint32_t next;    /* the place after the entry that was found last; 0 if one has been added since */
    uint32_t streak;  /* the look-ups in a row that have found that one */
};

/* NULL if there is none. An entry is valid until the next is added. */
struct sequence_entry *sequence_map_search(struct sequence_map *map, uint64_t hash);

/* The same, but it tries only the entry after the one that was found last. */
INLINE struct sequence_entry *sequence_map_guess(struct sequence_map *map, uint64_t hash)
{
    struct sequence_entry *entries = map->entries.items;

    if (map->next >= map->entries.count || entries[map->next].hash != hash)
        return NULL;
    map->streak++;
    return &entries[map->next++];
}

/* Starts to fetch what a search for the hash will read. */
void sequence_map_prefetch(const struct sequence_map *map, uint64_t hash);

/* The hash must be new. False if there is no memory. */
bool sequence_map_add(struct sequence_map *map, struct sequence_entry entry);

/* Empties it and frees its memory. */
void sequence_map_clear(struct sequence_map *map);

#endif
