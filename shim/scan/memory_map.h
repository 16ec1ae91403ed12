/* Which of the process's memory can hold pointers. */
#ifndef MEMPROF_SCAN_MEMORY_MAP_H
#define MEMPROF_SCAN_MEMORY_MAP_H

#include "base/scratch.h"

struct extent {
    uintptr_t start, end;
    bool from_file;
    bool is_segment; /* of System V */
};

/* The readable mappings, in address order. */
struct memory_map {
    struct extent *extents;
    size_t count;
    const struct extent *latest;
    int pagemap; /* a descriptor, or -1 */
    uint64_t *page_entries;
    uintptr_t entries_start, entry_count, page_size;
};

/* A whole file of /proc, or NULL. */
char *read_proc_file(struct scratch *scratch, const char *path);

/* False if the kernel will not say. Call memory_map_close either way. */
bool memory_map_read(struct memory_map *map, struct scratch *scratch);
void memory_map_close(struct memory_map *map);

/* The first mapping that ends above `address`, or NULL. */
const struct extent *memory_map_from(struct memory_map *map, uintptr_t address);

/* The first address from `start` whose page has ever been touched; at least `end` if none has. */
uintptr_t memory_map_skip_untouched(struct memory_map *map, uintptr_t start, uintptr_t end);

#endif
