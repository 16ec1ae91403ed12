/* The pieces that a program's own allocator reports. */
#include "base/arena.h"
#include "base/lock.h"
#include "base/map.h"
#include "names/markers/markers.h"
#include "objects/backend.h"

struct marked_pool {
    struct space spaces[PLACEMENTS];
};

static struct lock lock;
static struct map pools;

/* A forked child starts with no pools: the parent's may have been in mid-change, and locked. */
void marked_pools_forget(void)
{
    pools = (struct map){0};
}

static uint64_t pool_key(const char *name)
{
    return hash_text(0, name ? name : "");
}

static uint64_t owner_id(const char *pool)
{
    return object_id((uintptr_t)&pools, pool_key(pool));
}

static uint64_t piece_id(const char *pool, const void *piece)
{
    return object_id(pool_key(pool), (uintptr_t)piece);
}

static struct marked_pool *find_or_add_pool(const char *name)
{
    HOLD(&lock);
    struct marked_pool *pool = map_get_pointer(&pools, pool_key(name));

    if (pool)
        return pool;
    pool = ARENA_NEW(struct marked_pool);
    if (!pool || !map_put(&pools, pool_key(name), (uintptr_t)pool)) {
        ARENA_DELETE(pool);
        return NULL;
    }

    const char *copy = arena_copy_text(name && *name ? name : "pool");
    for (unsigned p = 0; p < PLACEMENTS; p++)
        pool->spaces[p] = (struct space){
            .api = "pool", .name = copy, .object = "piece", .placement = p, .role = ROLE_PIECE};
    return pool;
}

MARKER(void, pool_alloc, const char *pool_name, int placement, const void *piece, size_t size,
       const char *name)
{
    if (!guest_attach())
        return;

    struct marked_pool *pool = find_or_add_pool(pool_name);

    if (pool)
        object_created(&(struct object_spec){.id = piece_id(pool_name, piece),
                                             .owner = owner_id(pool_name),
                                             .space = &pool->spaces[placement == PLACEMENT_ACCELERATOR],
                                             .bytes = size,
                                             .name = name});
    else
        account_note_gap(GAP_NO_MEMORY);
}

MARKER(void, pool_free, const char *pool_name, const void *piece)
{
    object_released(piece_id(pool_name, piece));
}

MARKER(void, pool_reset, const char *pool_name)
{
    objects_free_owned(owner_id(pool_name), false);
}
