#include "scan/main_arena.h"

#include "base/compiler.h"

/* The bins come right after `last_remainder`. No size of chunk belongs in the last one. */
enum { BINS = 127 };

struct bin {
    uintptr_t first, last;
};

/* An empty bin points to itself as if it were a chunk, whose links come after two words. */
static bool is_empty_bin(uintptr_t address)
{
    const struct bin *bin = (const struct bin *)address;

    return bin->first == address - 2 * sizeof(uintptr_t) && bin->last == bin->first;
}

uintptr_t main_arena_find_last_remainder(uintptr_t start, uintptr_t end)
{
    const uintptr_t before_last_bin = sizeof(uintptr_t) + (BINS - 1) * sizeof(struct bin);
    const uintptr_t highest = end - end % sizeof(uintptr_t) - sizeof(struct bin);

    for (uintptr_t at = highest; at >= start + before_last_bin; at -= sizeof at)
        if (is_empty_bin(at))
            return at - before_last_bin;
    return 0;
}
