#include "objects/gpu/memory.h"

#include "base/arena.h"
#include "base/clock.h"

enum { ELEMENT_BITS = 8, POOL_RESERVED_NOW = 5 };

/* A reading can take as long as an allocation, so after the first ones they thin out. */
enum { FREE_READINGS = 1000, READING_INTERVAL_NANOS = 250 * 1000 * 1000 };

static void note_array(struct runtime *runtime, const struct gpu_allocation *array)
{
    HOLD(&runtime->lock);
    map_put(&runtime->arrays, array->address,
            array->bytes << ELEMENT_BITS | min_u64(max_u64(array->element, 1), UINT8_MAX));
}

static uint64_t find_array(struct runtime *runtime, gpu_handle array)
{
    HOLD(&runtime->lock);
    return map_get(&runtime->arrays, array);
}

uint32_t gpu_array_element(struct runtime *runtime, gpu_handle array)
{
    return (uint32_t)max_u64(find_array(runtime, array) & UINT8_MAX, 1);
}

uint64_t gpu_array_bytes(struct runtime *runtime, gpu_handle array)
{
    return find_array(runtime, array) >> ELEMENT_BITS;
}

static struct object_spec spec_of(const struct gpu_allocation *allocation)
{
    struct runtime *runtime = allocation->gpu->runtime;
    enum gpu_memory kind = allocation->kind;
    bool is_registration = kind == GPU_REGISTERED_MEMORY;
    enum gpu_object family = is_registration         ? GPU_REGISTRATION
                             : allocation->is_handle ? GPU_MEMORY_HANDLE
                                                     : GPU_POINTER;

    /* An array's handle stands in commands where an address would. */
    return (struct object_spec){
        .id = gpu_id(runtime, family, allocation->address),
        .space = &allocation->gpu->spaces[kind],
        .bytes = allocation->bytes,
        .owner = gpu_id(runtime, GPU_CONTEXT, allocation->context),
        .address = allocation->is_handle ? 0 : allocation->address,
        .extent = family != GPU_POINTER ? 0
                  : kind == GPU_ARRAY   ? 1
                                        : max_u64(allocation->bytes, 1),
        .unseen_use = kind == GPU_MANAGED_MEMORY || kind >= GPU_ARRAY,
        .may_repeat = kind == GPU_IMPORTED_MEMORY,
    };
}

void gpu_allocated(const struct gpu_allocation *allocation)
{
    struct gpu *gpu = allocation->gpu;

    if (!gpu) {
        if (!allocation->error && allocation->address)
            account_note_gap(GAP_NO_MEMORY);
        return;
    }

    struct object_spec spec = spec_of(allocation);

    device_seen(&gpu->device, true);
    if (allocation->error && gpu->runtime->error_name(allocation->error))
        allocation_failed(
            &(struct failed_allocation){spec.space, allocation->call, allocation->bytes, allocation->error});
    if (allocation->error || !allocation->address)
        return;
    if (allocation->kind == GPU_ARRAY)
        note_array(gpu->runtime, allocation);
    object_created(&spec);
}

void gpu_mapped(struct runtime *runtime, gpu_address address, uint64_t bytes, gpu_handle memory)
{
    object_created(&(struct object_spec){.id = gpu_id(runtime, GPU_POINTER, address),
                                         .space = gpu_space(runtime, GPU_MAPPING),
                                         .parent = gpu_id(runtime, GPU_MEMORY_HANDLE, memory),
                                         .keeps_parent = true,
                                         .address = address,
                                         .extent = bytes});
}

uint64_t gpu_shape_elements(struct gpu_shape shape)
{
    uint64_t elements = 0;

    for (uint32_t level = 0; level < max_u64(shape.levels, 1) && level < 64; level++) {
        uint64_t face = max_u64(shape.width >> level, 1) * max_u64(shape.height >> level, 1);
        uint64_t depth = max_u64(shape.layered ? shape.depth : shape.depth >> level, 1);

        elements += face * depth;
        if (face == 1 && (depth == 1 || shape.layered))
            break;
    }
    return elements;
}

uint32_t gpu_element_bytes(unsigned format, unsigned channels)
{
    switch (format) {
    case 0x03: /* 32-bit integers, and floats */
    case 0x0a:
    case 0x20:
        return 4 * channels;
    case 0x02: /* 16-bit integers, halves, and 16-bit norms */
    case 0x09:
    case 0x10:
    case 0xc3 ... 0xc5:
    case 0xc9 ... 0xcb:
        return 2 * channels;
    case 0x91 ... 0x9e: /* compressed blocks */
        return 1;
    default:
        return channels;
    }
}

/* The caller holds the runtime's lock. */
static struct gpu_pool *pool_of(gpu_handle handle, struct gpu_pool if_new)
{
    struct gpu *gpu = if_new.gpu;
    struct gpu_pool *pool = map_get_pointer(&gpu->runtime->pools, handle);

    if (!pool && (pool = ARENA_NEW(struct gpu_pool))) {
        *pool = if_new;
        map_put(&gpu->runtime->pools, handle, (uintptr_t)pool);
    }
    return pool;
}

void gpu_pool_created(gpu_handle handle, struct gpu_pool described)
{
    if (!described.gpu)
        return;
    HOLD(&described.gpu->runtime->lock);
    pool_of(handle, described);
}

void gpu_pool_destroyed(struct runtime *runtime, gpu_handle handle)
{
    HOLD(&runtime->lock);
    struct gpu_pool *pool = (struct gpu_pool *)(uintptr_t)map_remove(&runtime->pools, handle);

    if (pool)
        pool->gpu->reserved -= pool->reserved;
    ARENA_DELETE(pool);
}

struct gpu_pool gpu_pool_find(struct runtime *runtime, gpu_handle handle, struct gpu *usual)
{
    HOLD(&runtime->lock);
    const struct gpu_pool *pool = map_get_pointer(&runtime->pools, handle);

    return pool ? *pool : (struct gpu_pool){usual, GPU_POOL_MEMORY, 0};
}

static bool ask_reserve(struct gpu *gpu, gpu_handle *handle, uint64_t *reserved)
{
    const struct gpu_calls *calls = gpu->runtime->calls;

    HOLD(&gpu->runtime->own_calls);
    return !gpu->runtime->open_captures &&
           (*handle || (calls->get_pool(handle, (int)gpu->device.facts.index) == 0 && *handle)) &&
           calls->get_pool_attribute(*handle, POOL_RESERVED_NOW, reserved) == 0;
}

void gpu_read_reserve(struct gpu *gpu, gpu_handle handle)
{
    uint64_t reserved = 0;

    if (!gpu || !ask_reserve(gpu, &handle, &reserved))
        return;
    HOLD(&gpu->runtime->lock);
    struct gpu_pool *pool = pool_of(handle, (struct gpu_pool){gpu, GPU_POOL_MEMORY, 0});

    if (pool && pool->kind == GPU_POOL_MEMORY) {
        pool->gpu->reserved += reserved - pool->reserved;
        pool->reserved = reserved;
        space_reserve_read(&pool->gpu->spaces[GPU_POOL_MEMORY], pool->gpu->reserved);
    }
}

static bool is_reading_due(const struct gpu *gpu, uint64_t live)
{
    uint64_t rise = gpu->readings < FREE_READINGS ? 0 : gpu->live_at_reading / 16;

    return live > gpu->live_at_reading + rise ||
           clock_nanos() > gpu->nanos_at_reading + READING_INTERVAL_NANOS;
}

void gpu_read_usage(struct gpu *current)
{
    size_t unused = 0;
    size_t total = 0;

    if (!current)
        return;
    HOLD(&current->runtime->own_calls);
    uint64_t live = device_live_bytes(&current->device);

    if (current->runtime->open_captures || !is_reading_due(current, live))
        return;
    current->readings++;
    current->live_at_reading = max_u64(current->live_at_reading, live);
    current->nanos_at_reading = clock_nanos();
    if (current->runtime->calls->get_memory_info(&unused, &total) == 0 && unused < total)
        device_usage_read(&current->device, total - unused);
}
