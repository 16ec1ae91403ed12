#include "objects/gpu/kernels.h"

#include "base/arena.h"

#include <string.h>

enum { LOWEST_ADDRESS = 4096 };

/* The keys of an `extra` list. Any other ends it. */
enum { EXTRA_BUFFER = 1, EXTRA_SIZE = 2 };

/* Its row stays, for the next kernel with that handle. */
static void forget(struct gpu_kernel *kernel)
{
    arena_free_text(kernel->name);
    vector_clear(&kernel->parameters);
    *kernel = (struct gpu_kernel){0};
}

struct gpu_kernel *gpu_kernel_find(struct runtime *runtime, gpu_handle handle)
{
    HOLD(&runtime->lock);
    struct gpu_kernel *kernel = map_get_pointer(&runtime->kernels, handle);

    return kernel && kernel->name ? kernel : NULL;
}

struct gpu_kernel *gpu_kernel_named(struct runtime *runtime, gpu_handle handle, const char *name,
                                    gpu_handle module)
{
    HOLD(&runtime->lock);
    struct gpu_kernel *kernel = map_get_pointer(&runtime->kernels, handle);

    if (!kernel && (kernel = ARENA_NEW(struct gpu_kernel)))
        map_put(&runtime->kernels, handle, (uintptr_t)kernel);
    if (!kernel || !name)
        return NULL;
    /* A program may ask for a kernel again while another thread launches it. */
    if (!kernel->name || kernel->module != module || strcmp(kernel->name, name) != 0) {
        forget(kernel);
        *kernel = (struct gpu_kernel){arena_copy_text(name), module};
    }
    return kernel->name ? kernel : NULL;
}

void gpu_kernel_destroyed(struct runtime *runtime, gpu_handle handle)
{
    HOLD(&runtime->lock);
    struct gpu_kernel *kernel = map_get_pointer(&runtime->kernels, handle);

    if (kernel)
        forget(kernel);
}

void gpu_module_unloaded(struct runtime *runtime, gpu_handle module)
{
    HOLD(&runtime->lock);
    EACH_ENTRY(entry, &runtime->kernels) {
        struct gpu_kernel *kernel = (struct gpu_kernel *)(uintptr_t)entry->value;

        if (module && kernel->module == module)
            forget(kernel);
    }
}

void gpu_launch_add(struct gpu_launch *launch, const void *argument, size_t size)
{
    for (size_t at = 0; argument && at + sizeof(gpu_address) <= size; at += sizeof(gpu_address)) {
        gpu_address word;

        memcpy(&word, (const char *)argument + at, sizeof word);
        if (word < LOWEST_ADDRESS)
            continue;
        if (launch->count < GPU_ARGUMENT_LIMIT)
            launch->addresses[launch->count++] = word;
        else
            launch->sees_all = false;
    }
}

void gpu_launch_add_extra(struct gpu_launch *launch, void *const *extra)
{
    const void *buffer = NULL;
    const size_t *size = NULL;

    for (; (uintptr_t)*extra == EXTRA_BUFFER || (uintptr_t)*extra == EXTRA_SIZE; extra += 2)
        if ((uintptr_t)*extra == EXTRA_BUFFER)
            buffer = extra[1];
        else
            size = extra[1];
    launch->sees_all = buffer && size;
    gpu_launch_add(launch, buffer, size ? *size : 0);
}
