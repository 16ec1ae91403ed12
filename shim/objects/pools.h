/* An allocator that reserves large regions and hands out pieces of them. Its regions count in the peaks, and
 * its pieces take their place in the sums, so no byte counts twice. */
#ifndef MEMPROF_OBJECTS_POOLS_H
#define MEMPROF_OBJECTS_POOLS_H

#include "objects/devices.h"

/* It is kept for the life of the process, and zeroed but for its space, which is made with POOL_SPACE. */
struct pool {
    struct space pieces;

    struct ledger_ref op;
};

#define POOL_SPACE(...)                                                     \
    {                                                                       \
        .object = "piece", .role = ROLE_POOLED, .pooled = true, __VA_ARGS__ \
    }

/* What the calling thread allocates until the end of the enclosing block, host or device, is the pool's. */
#define RESERVING_FOR(pool)                                                                        \
    __attribute__((cleanup(pool_end_reserving), unused)) struct reserving UNIQUE_NAME(reserving) = \
        pool_begin_reserving(pool)

struct reserving {
    uint32_t pools_op, outer_op;
};

struct reserving pool_begin_reserving(struct pool *pool);
void pool_end_reserving(const struct reserving *reserving);

/* A piece belongs to the calling code. If it lies in an object's extent, that object becomes one of the
 * pool's regions. */
void pool_piece_taken(struct pool *pool, const void *piece, uint64_t bytes);

/* Call before another thread can be given the piece. An unknown piece is ignored. */
void pool_piece_returned(struct pool *pool, const void *piece);

#endif
