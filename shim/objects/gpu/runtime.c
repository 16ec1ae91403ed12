#include "objects/gpu/runtime.h"

#include "base/arena.h"
#include "base/text.h"

static const char *titled(const struct runtime *runtime, const char *name)
{
    char text[64];

    TEXT_SET(text, "%s %s", runtime->title, name);

    const char *copy = arena_copy_text(text);

    return copy ? copy : runtime->title;
}

static struct space kind_of_memory(enum gpu_memory kind)
{
    switch (kind) {
    case GPU_MANAGED_MEMORY:
        return (struct space){.name = "managed memory", .placement = PLACEMENT_ACCELERATOR};
    case GPU_POOL_MEMORY:
        return (struct space){.name = "pool memory", .placement = PLACEMENT_ACCELERATOR};
    case GPU_GRAPH_MEMORY:
        return (struct space){.name = "graph memory", .placement = PLACEMENT_ACCELERATOR};
    case GPU_PHYSICAL_MEMORY:
        return (struct space){.name = "physical memory", .placement = PLACEMENT_ACCELERATOR};
    case GPU_ARRAY:
        return (struct space){
            .name = "arrays and images", .placement = PLACEMENT_ACCELERATOR, .estimated = true};
    case GPU_PINNED_MEMORY:
        return (struct space){.name = "pinned host memory", .placement = PLACEMENT_HOST};
    case GPU_REGISTERED_MEMORY:
        return (struct space){
            .name = "registered host memory", .placement = PLACEMENT_HOST, .role = ROLE_ALIAS};
    case GPU_IMPORTED_MEMORY:
        return (struct space){
            .name = "imported memory", .placement = PLACEMENT_ACCELERATOR, .role = ROLE_ALIAS};
    default:
        return (struct space){.name = "device memory", .placement = PLACEMENT_ACCELERATOR};
    }
}

static struct space kind_of_object(enum gpu_object kind)
{
    switch (kind) {
    case GPU_CONTEXT:
        return (struct space){.name = "contexts", .object = "context", .long_lived = true};
    case GPU_STREAM:
        return (struct space){.name = "streams", .object = "stream", .long_lived = true};
    case GPU_EVENT:
        return (struct space){.name = "events", .object = "event"};
    case GPU_MODULE:
        return (struct space){.name = "modules", .object = "module", .long_lived = true};
    case GPU_GRAPH:
        return (struct space){.name = "graphs", .object = "graph", .long_lived = true};
    case GPU_KERNEL:
        return (struct space){.name = "kernels", .object = "kernel"};
    case GPU_QUEUE:
        return (struct space){.name = "queues", .object = "queue", .long_lived = true};
    case GPU_COMMAND_LIST:
        return (struct space){.name = "command lists", .object = "command_list", .long_lived = true};
    case GPU_EVENT_POOL:
        return (struct space){.name = "event pools", .object = "event_pool", .long_lived = true};
    case GPU_FENCE:
        return (struct space){.name = "fences", .object = "fence"};
    default:
        return (struct space){.name = "mappings", .object = "memory"};
    }
}

struct space *gpu_space(struct runtime *runtime, enum gpu_object kind)
{
    HOLD(&runtime->lock);
    struct space *space = &runtime->spaces[kind];

    if (!space->api) {
        *space = kind_of_object(kind);
        space->name = titled(runtime, space->name);
        space->api = runtime->api;
        space->role = ROLE_OBJECT;
        space->placement = PLACEMENT_ACCELERATOR;
    }
    return space;
}

static void describe_gpu(struct gpu *gpu)
{
    for (enum gpu_memory kind = 0; kind < GPU_MEMORY_KINDS; kind++) {
        struct space *space = &gpu->spaces[kind];

        *space = kind_of_memory(kind);
        space->name = titled(gpu->runtime, space->name);
        space->api = gpu->runtime->api;
        space->object = "memory";
        space->device = &gpu->device;
        space->capacity = space->placement == PLACEMENT_ACCELERATOR ? gpu->device.facts.heaps[0].size : 0;
    }
    gpu->default_stream = (struct gpu_stream){{&gpu->device, .name = "default stream"}, gpu};
    gpu->threads_streams = (struct gpu_stream){{&gpu->device, .name = "per-thread streams"}, gpu};
}

struct gpu *gpu_find(struct runtime *runtime, uint64_t key)
{
    HOLD(&runtime->lock);
    return map_get_pointer(&runtime->gpus, key);
}

struct gpu *gpu_add(struct runtime *runtime, uint64_t key, const struct device_facts *facts)
{
    HOLD(&runtime->lock);
    struct gpu *gpu = map_get_pointer(&runtime->gpus, key);

    if (!gpu && (gpu = ARENA_NEW(struct gpu))) {
        gpu->device.facts = *facts;
        gpu->runtime = runtime;
        describe_gpu(gpu);
        map_put(&runtime->gpus, key, (uintptr_t)gpu);
        device_seen(&gpu->device, false);
    }
    return gpu;
}

struct gpu_context *gpu_context_find(struct runtime *runtime, gpu_handle handle)
{
    HOLD(&runtime->lock);
    struct gpu_context *context = map_get_pointer(&runtime->contexts, handle);

    return context && context->gpu ? context : NULL;
}

/* One that has ended stays in the table with no device, until its handle comes round again. */
struct gpu_context *gpu_context_add(struct gpu *gpu, gpu_handle handle)
{
    if (!gpu)
        return NULL;
    device_seen(&gpu->device, true);
    HOLD(&gpu->runtime->lock);
    struct gpu_context *context = map_get_pointer(&gpu->runtime->contexts, handle);

    if (!context && (context = ARENA_NEW(struct gpu_context))) {
        context->handle = handle;
        map_put(&gpu->runtime->contexts, handle, (uintptr_t)context);
    }
    if (context && context->gpu != gpu)
        context->gpu = gpu;
    return context;
}

void gpu_context_ended(struct runtime *runtime, gpu_handle handle, uint64_t mark)
{
    objects_leaked_by(gpu_id(runtime, GPU_CONTEXT, handle), mark);
    HOLD(&runtime->lock);
    struct gpu_context *context = map_get_pointer(&runtime->contexts, handle);

    if (context)
        context->gpu = NULL;
}

void gpu_object_created(struct runtime *runtime, enum gpu_object kind, gpu_handle handle, gpu_handle context)
{
    struct space *space = gpu_space(runtime, kind);

    if (handle)
        object_created(&(struct object_spec){.id = gpu_id(runtime, kind, handle),
                                             .space = space,
                                             .owner = gpu_id(runtime, GPU_CONTEXT, context),
                                             .address = space->long_lived ? handle : 0});
}
