#include "scan/memory_map.h"

#include "base/sys.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

enum { FIRST_TEXT_BYTES = 64 << 10, PAGE_ENTRIES = 1024, PRESENT_OR_SWAPPED_SHIFT = 62 };

char *read_proc_file(struct scratch *scratch, const char *path)
{
    for (size_t size = FIRST_TEXT_BYTES;; size *= 8) {
        char *text = scratch_room(scratch, size);
        long got = sys_read_file(path, text, size);

        if (got < (long)size - 1)
            return got >= 0 ? text : NULL;
    }
}

/* A line is "start-end rwxp offset device inode path". */
static void add_line(struct memory_map *map, char *line)
{
    struct extent extent = {.start = strtoull(line, &line, 16)};

    extent.end = strtoull(line + 1, &line, 16);
    if (line[1] != 'r')
        return;
    for (int field = 0; field < 3 && line; field++)
        line = strchr(line + 1, ' ');
    extent.from_file = !line || line[1] != '0';
    extent.is_segment = line && text_starts_with(line + strcspn(line, "/\n"), "/SYSV");
    map->extents[map->count++] = extent;
}

bool memory_map_read(struct memory_map *map, struct scratch *scratch)
{
    *map = (struct memory_map){.pagemap = -1, .page_size = getauxval(AT_PAGESZ)};
    /* thread-self, because /proc/self is empty once the main thread has ended. */
    char *text = read_proc_file(scratch, "/proc/thread-self/maps");
    if (!text || !*text)
        return false;

    map->extents = SCRATCH_ARRAY(scratch, struct extent, strlen(text) / 32 + 1);
    map->page_entries = SCRATCH_ARRAY(scratch, uint64_t, PAGE_ENTRIES);
    for (char *end; (end = strchr(text, '\n')); text = end + 1)
        add_line(map, text);
    map->pagemap = sys_open("/proc/thread-self/pagemap", O_RDONLY);
    return true;
}

void memory_map_close(struct memory_map *map)
{
    if (map->pagemap >= 0)
        sys_close(map->pagemap);
    map->pagemap = -1;
}

const struct extent *memory_map_from(struct memory_map *map, uintptr_t address)
{
    size_t low = 0;
    size_t high = map->count;

    if (map->latest && map->latest->start <= address && address < map->latest->end)
        return map->latest;
    while (low < high) {
        size_t middle = (low + high) / 2;

        if (map->extents[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return map->latest = low < map->count ? &map->extents[low] : NULL;
}

/* Asks about no page from `end` on: most areas are small, and far apart. */
static bool is_touched(struct memory_map *map, uintptr_t address, uintptr_t end)
{
    uintptr_t page = address / map->page_size;

    if (page - map->entries_start >= map->entry_count) {
        size_t count = min_u64((end - 1) / map->page_size - page + 1, PAGE_ENTRIES);

        /* What the kernel does not report counts as touched. */
        memset(map->page_entries, 0xff, count * sizeof *map->page_entries);
        SYS(pread64, map->pagemap, map->page_entries, count * sizeof *map->page_entries,
            page * sizeof *map->page_entries);
        map->entries_start = page;
        map->entry_count = count;
    }
    return map->page_entries[page - map->entries_start] >> PRESENT_OR_SWAPPED_SHIFT != 0;
}

uintptr_t memory_map_skip_untouched(struct memory_map *map, uintptr_t start, uintptr_t end)
{
    while (map->pagemap >= 0 && start < end && !is_touched(map, start, end))
        start = round_up(start + 1, map->page_size);
    return start;
}
