#include "apis/cuda/cuda.h"

enum { PRIMARY_LIMIT = 128 };

static struct primary {
    gpu_handle handle;
    uint32_t retains;
} primaries[PRIMARY_LIMIT];

static void add_gpu(const struct device_facts *facts, void *unused)
{
    (void)unused;
    gpu_add(&cuda_runtime, facts->index, facts);
}

struct gpu *cuda_gpu(int ordinal)
{
    struct gpu *gpu = gpu_find(&cuda_runtime, (uint64_t)ordinal);

    if (gpu || ordinal < 0)
        return gpu;
    /* All of them, so that a view can say which stayed idle. */
    ordinals_each(&cuda_calls()->devices, add_gpu, NULL);
    return gpu_find(&cuda_runtime, (uint64_t)ordinal);
}

struct gpu_context *cuda_context(void)
{
    gpu_handle handle = 0;
    int ordinal = -1;

    if (cuda_calls()->get_context(&handle) != 0 || !handle)
        return NULL;

    struct gpu_context *context = gpu_context_find(&cuda_runtime, handle);

    if (context || cuda_runtime.calls->get_device(&ordinal) != 0)
        return context;
    return gpu_context_add(cuda_gpu(ordinal), handle);
}

struct gpu_pool cuda_place(const struct cuda_placement *placement, enum gpu_memory kind, struct gpu *current)
{
    struct gpu *gpu = placement && placement->location == CUDA_ON_DEVICE ? cuda_gpu(placement->ordinal)
                      : current                                          ? current
                                                                         : cuda_gpu(0);

    if (placement && placement->type == CUDA_MANAGED_TYPE)
        kind = GPU_MANAGED_MEMORY;
    else if (placement && placement->location >= CUDA_ON_HOST && placement->location <= CUDA_ON_OWN_NUMA_NODE)
        kind = GPU_PINNED_MEMORY;
    return (struct gpu_pool){gpu, kind, 0};
}

void cuda_context_created(gpu_handle handle, int ordinal)
{
    gpu_context_add(cuda_gpu(ordinal), handle);
    gpu_object_created(&cuda_runtime, GPU_CONTEXT, handle, 0);
}

void cuda_context_ending(gpu_handle handle)
{
    gpu_context_ending(&cuda_runtime, gpu_context_find(&cuda_runtime, handle));
}

void cuda_context_destroyed(gpu_handle handle, uint64_t mark)
{
    object_released_as_of(gpu_id(&cuda_runtime, GPU_CONTEXT, handle), mark);
    gpu_context_ended(&cuda_runtime, handle, mark);
}

/* A primary context is no object: it is the process's, and libraries retain it for good. */
static struct primary *primary_of(int ordinal)
{
    return ordinal >= 0 && ordinal < PRIMARY_LIMIT ? &primaries[ordinal] : NULL;
}

void cuda_primary_retained(gpu_handle handle, int ordinal)
{
    struct primary *primary = primary_of(ordinal);

    gpu_context_add(cuda_gpu(ordinal), handle);
    if (primary) {
        STORE(primary->handle, handle);
        __atomic_add_fetch(&primary->retains, 1, __ATOMIC_ACQ_REL);
    }
}

void cuda_primary_ending(int ordinal, bool is_reset)
{
    const struct primary *primary = primary_of(ordinal);

    if (primary && (is_reset || LOAD(primary->retains) == 1))
        cuda_context_ending(LOAD(primary->handle));
}

/* A reset keeps the count of retains. */
void cuda_primary_ended(int ordinal, bool is_reset, uint64_t mark)
{
    struct primary *primary = primary_of(ordinal);

    if (primary && (is_reset || (LOAD(primary->retains) &&
                                 __atomic_sub_fetch(&primary->retains, 1, __ATOMIC_ACQ_REL) == 0)))
        gpu_context_ended(&cuda_runtime, LOAD(primary->handle), mark);
}
