/* Each BFC allocator is a pool. With oneDNN, and on a GPU, that is where nearly all tensors are. */
#include "base/arena.h"
#include "base/map.h"
#include "base/text.h"
#include "names/tensorflow/tensorflow.h"
#include "objects/backend.h"

enum { ALLOCATE, DEALLOCATE, PATCH_COUNT };
/* In an allocator's table of virtual functions, after its two destructors. */
enum { VIRTUAL_NAME = 2, VIRTUAL_ALLOCATE = 4 };

static struct lock lock;
static struct map pools; /* by allocator */

void tensorflow_forget_arenas(void)
{
    pools = (struct map){0};
}

/* Its name is such as "mklcpu", "GPU_0_bfc" or "gpu_host_bfc". NULL if it is not laid out as we expect. */
static struct pool *new_pool(void *allocator)
{
    void *const *functions = *(void *const *const *)allocator;
    struct pool *pool = functions[VIRTUAL_ALLOCATE] == tensorflow_arenas.all[ALLOCATE].wrapper
                            ? ARENA_NEW(struct pool)
                            : NULL;
    struct cxx_string name;
    char title[128];

    if (!pool)
        return NULL;
    UNRECORDED();
    ((void (*)(struct cxx_string *, void *))functions[VIRTUAL_NAME])(&name, allocator);
    TEXT_SET(title, "TensorFlow arena %s", name.text);
    pool->pieces = (struct space)POOL_SPACE(.api = "pool", .name = arena_copy_text(title),
                                            .placement = strstr(name.text, "cpu") || strstr(name.text, "host")
                                                             ? PLACEMENT_HOST
                                                             : PLACEMENT_ACCELERATOR);
    tensorflow.free_string(&name);
    return pool;
}

static struct pool *pool_of(void *allocator)
{
    if (!guest_attach())
        return NULL;
    HOLD(&lock);
    struct pool *pool = map_get_pointer(&pools, (uintptr_t)allocator);

    if (!pool && (pool = new_pool(allocator)))
        map_put(&pools, (uintptr_t)allocator, (uintptr_t)pool);
    return pool;
}

typedef void *allocate_function(void *allocator, size_t alignment, size_t size, const void *attributes);

static void *allocate(void *allocator, size_t alignment, size_t size, const void *attributes)
{
    allocate_function *real = tensorflow_arenas.all[ALLOCATE].real;
    struct pool *pool = pool_of(allocator);
    void *piece;

    if (!pool)
        return real(allocator, alignment, size, attributes);
    {
        RESERVING_FOR(pool);
        piece = real(allocator, alignment, size, attributes);
    }
    if (piece)
        pool_piece_taken(pool, piece, size);
    return piece;
}

static void deallocate(void *allocator, void *piece)
{
    __typeof__(&deallocate) real = tensorflow_arenas.all[DEALLOCATE].real;
    struct pool *pool = pool_of(allocator);

    if (!pool) {
        real(allocator, piece);
        return;
    }
    pool_piece_returned(pool, piece);
    RESERVING_FOR(pool);
    real(allocator, piece);
}

struct patches tensorflow_arenas = {
    (struct patch[]){
        [ALLOCATE] = {"_ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE", (void *)allocate},
        [DEALLOCATE] = {"_ZN3tsl12BFCAllocator13DeallocateRawEPv", (void *)deallocate},
    },
    PATCH_COUNT,
};
