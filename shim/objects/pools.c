#include "objects/pools.h"

#include "account/enter.h"
#include "account/ops.h"
#include "objects/table.h"

/* The op that holds the pool's regions. The caller holds the lock of objects. */
static uint32_t op_of(struct pool *pool)
{
    if (!ledger_ref_is_current(&pool->op))
        pool->op = (struct ledger_ref){account.fork_depth,
                                       op_add(0, (struct op_name){OP_POOL, pool->pieces.name}, 0)};
    return pool->op.row;
}

struct reserving pool_begin_reserving(struct pool *pool)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct reserving reserving = {thread ? op_of(pool) : 0, thread ? thread->op : 0};

    if (reserving.pools_op)
        thread->op = reserving.pools_op;
    return reserving;
}

void pool_end_reserving(const struct reserving *reserving)
{
    ENTER(thread);
    if (thread && reserving->pools_op && thread->op == reserving->pools_op)
        thread->op = reserving->outer_op;
}

static void claim_region(struct pool *pool, struct object *region)
{
    if (!ledger_ref_is_current(&pool->pieces.ref) && pool->pieces.placement == PLACEMENT_ACCELERATOR)
        pool->pieces.device = region->space->device;
    if (op_of(pool) && object_site_key(region).op != op_of(pool)) {
        struct site_key key = object_site_key(region);

        key.op = op_of(pool);
        object_move(region, key);
    }
}

/* A piece may lie across several mappings. */
static void claim_regions(struct pool *pool, uintptr_t start, uintptr_t end)
{
    ENTER_LOCKED(thread, OBJECTS);

    for (struct object *object; thread && (object = object_next_in(&start, end));)
        if (object_storage_under(object))
            claim_region(pool, object_storage_under(object));
}

static uint64_t piece_id(const struct pool *pool, const void *piece)
{
    return object_id((uintptr_t)pool, (uintptr_t)piece);
}

void pool_piece_taken(struct pool *pool, const void *piece, uint64_t bytes)
{
    claim_regions(pool, (uintptr_t)piece, (uintptr_t)piece + bytes);
    object_created(
        &(struct object_spec){.id = piece_id(pool, piece), .space = &pool->pieces, .bytes = bytes});
}

void pool_piece_returned(struct pool *pool, const void *piece)
{
    object_released(piece_id(pool, piece));
}
