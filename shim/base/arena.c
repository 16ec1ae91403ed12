#include "base/arena.h"

#include "base/lock.h"
#include "base/log.h"
#include "base/options.h"
#include "base/sys.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SMALLEST_SHIFT = 4, LARGEST_SHIFT = 14, SLAB_BYTES = 256 << 10 };

static struct {
    void *free_lists[LARGEST_SHIFT + 1];
    char *slab;
    size_t slab_used;
    uint64_t carved;
} arena;

static unsigned size_class(size_t size)
{
    return size <= 1 << SMALLEST_SHIFT ? SMALLEST_SHIFT : 64 - (unsigned)__builtin_clzll(size - 1);
}

static void *carve(size_t size)
{
    size_t start = round_up(arena.slab_used, min_u64(size, 64));

    if (!arena.slab || start + size > SLAB_BYTES) {
        arena.slab = sys_map(SLAB_BYTES);
        if (!arena.slab)
            return NULL;
        start = arena.slab_used = 0;
    }
    ADD_OWN(arena.carved, start + size - arena.slab_used);
    arena.slab_used = start + size;
    ASSERT(arena.slab_used <= SLAB_BYTES);
    return arena.slab + start;
}

static void *take(size_t size)
{
    unsigned shift = size_class(size);

    if (shift > LARGEST_SHIFT)
        return sys_map_filled(size);

    HOLD(LOCK(ARENA));
    void **memory = arena.free_lists[shift];
    if (!memory)
        return carve((size_t)1 << shift);
    arena.free_lists[shift] = *memory;
    return memset(memory, 0, size);
}

void (*arena_failure_listener)(void);

/* A debug build fails the allocation that this variable gives the number of. */
static bool is_made_to_fail(void)
{
    static uint64_t allocations;
    const char *nth = environment_get(environ, "MEMPROF_DEBUG_FAIL_NTH");

    if (!nth || ADD_SHARED(allocations, 1) != strtoull(nth, NULL, 10))
        return false;
    log_line("injected");
    return true;
}

void *arena_alloc(size_t size)
{
    void *memory = ASSERTING && is_made_to_fail() ? NULL : take(size);

    if (UNLIKELY(!memory) && arena_failure_listener)
        arena_failure_listener();
    return memory;
}

void arena_free(void *memory, size_t size)
{
    unsigned shift = size_class(size);

    if (shift > LARGEST_SHIFT) {
        sys_unmap(memory, size);
    } else if (memory) {
        HOLD(LOCK(ARENA));
        ASSERT(memory != arena.free_lists[shift]);
        *(void **)memory = arena.free_lists[shift];
        arena.free_lists[shift] = memory;
    }
}

void *arena_grow(void *memory, size_t size, size_t used, size_t new_size)
{
    void *larger = arena_alloc(new_size);

    ASSERT(used <= size && size < new_size);
    if (!larger)
        return NULL;
    if (used)
        memcpy(larger, memory, used);
    arena_free(memory, size);
    return larger;
}

char *arena_copy_text(const char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;
    char *copy = text ? arena_alloc(size) : NULL;

    return copy ? memcpy(copy, text, size) : NULL;
}

void arena_free_text(char *text)
{
    if (text)
        arena_free(text, strlen(text) + 1);
}

uint64_t arena_bytes_carved(void)
{
    return LOAD(arena.carved);
}

void arena_restart(void)
{
    memset(&arena, 0, sizeof arena);
}
