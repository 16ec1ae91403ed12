/* Each device's caching allocator is a pool. It reports every block to the profiler's entry point, whether or
 * not a profiler is on. */
#include "base/arena.h"
#include "base/text.h"
#include "intercept/patch.h"
#include "names/torch/torch.h"
#include "objects/backend.h"

/* c10::DeviceType. A ROCm build calls its devices CUDA. */
enum { TYPE_CUDA = 1, TYPE_HIP = 6, TYPE_XPU = 12 };

struct torch_device {
    int8_t type, index;
};

static struct lock lock;
static struct map pools; /* by device */
static struct patches reports;

static struct pool *pool_of(struct torch_device device)
{
    const char *type = device.type == TYPE_CUDA  ? "cuda"
                       : device.type == TYPE_HIP ? "hip"
                       : device.type == TYPE_XPU ? "xpu"
                                                 : NULL;
    uint64_t key = (uint64_t)(uint8_t)device.type << 8 | (uint8_t)device.index;
    char title[64];

    if (!type || !guest_attach())
        return NULL;
    HOLD(&lock);
    struct pool *pool = map_get_pointer(&pools, key);

    if (!pool && (pool = ARENA_NEW(struct pool))) {
        TEXT_SET(title, "PyTorch allocator %s:%d", type, device.index);
        pool->pieces = (struct space)POOL_SPACE(.api = "pool", .name = arena_copy_text(title),
                                                .placement = PLACEMENT_ACCELERATOR);
        map_put(&pools, key, (uintptr_t)pool);
    }
    return pool;
}

static void report_block(void *block, int64_t change, size_t allocated, size_t reserved,
                         struct torch_device device)
{
    struct pool *pool = pool_of(device);

    if (pool && change > 0)
        pool_piece_taken(pool, block, (uint64_t)change);
    else if (pool)
        pool_piece_returned(pool, block);
    ((__typeof__(&report_block))reports.all->real)(block, change, allocated, reserved, device);
}

static struct patches reports = {
    (struct patch[]){{"_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE", (void *)report_block}}, 1};

void torch_follow_allocators(void *library)
{
    patches_apply(&reports, library);
}
