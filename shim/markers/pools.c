/* The pieces that a program's own allocator reports. */
#include "base/arena.h"
#include "base/lock.h"
#include "base/map.h"
#include "core/backend.h"
#include "markers/markers.h"

struct pool {
    struct space spaces[PLACEMENTS];
    struct map pieces; /* a set of object ids */
};

static struct lock lock;
static struct map pools;

/* A forked child starts with no pools: the parent's may have been in mid-change, and locked. */
static struct lock *own_lock(void)
{
    static uint32_t incarnation;

    guest_attach();
    if (guest.incarnation > LOAD(incarnation)) {
        HOLD(&lock);
        if (guest.incarnation > incarnation)
            pools = (struct map){0};
        STORE(incarnation, guest.incarnation);
    }
    return &lock;
}

static uint64_t pool_key(const char *name)
{
    return hash_text(0, name ? name : "");
}

static uint64_t piece_id(const char *pool, const void *piece)
{
    return object_id(pool_key(pool), (uintptr_t)piece);
}

static struct pool *find_or_add_pool(const char *name)
{
    struct pool *pool = map_get_pointer(&pools, pool_key(name));

    if (pool)
        return pool;
    pool = ARENA_NEW(struct pool);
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
    HOLD(own_lock());
    struct pool *pool = find_or_add_pool(pool_name);
    uint64_t id = piece_id(pool_name, piece);

    if (pool && map_put(&pool->pieces, id, true))
        object_created(&(struct object_spec){.id = id,
                                             .space = &pool->spaces[placement == PLACEMENT_ACCELERATOR],
                                             .bytes = size,
                                             .name = name});
    else
        account_note_gap(GAP_NO_MEMORY);
}

MARKER(void, pool_free, const char *pool_name, const void *piece)
{
    HOLD(own_lock());
    struct pool *pool = map_get_pointer(&pools, pool_key(pool_name));

    if (pool && map_remove(&pool->pieces, piece_id(pool_name, piece)))
        object_released(piece_id(pool_name, piece));
}

MARKER(void, pool_reset, const char *pool_name)
{
    HOLD(own_lock());
    struct pool *pool = map_get_pointer(&pools, pool_key(pool_name));

    if (!pool)
        return;
    EACH_ENTRY(entry, &pool->pieces)
        object_released(entry->key);
    map_clear(&pool->pieces);
}
