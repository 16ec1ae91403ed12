/* Kernels by their handles, and the addresses among their arguments. */
#ifndef MEMPROF_OBJECTS_GPU_KERNELS_H
#define MEMPROF_OBJECTS_GPU_KERNELS_H

#include "objects/gpu/runtime.h"

enum { GPU_ARGUMENT_LIMIT = 128 };

#define UNNAMED_KERNEL "(kernel)"

/* It is valid until its module is unloaded. */
struct gpu_kernel {
    char *name;
    gpu_handle module;

    /* The back end's own; zeroed whenever the kernel is named anew. */
    unsigned detail;
    struct vector parameters;
};

/* Each is NULL if there is none, or no memory. */
struct gpu_kernel *gpu_kernel_find(struct runtime *runtime, gpu_handle handle);
struct gpu_kernel *gpu_kernel_named(struct runtime *runtime, gpu_handle handle, const char *name,
                                    gpu_handle module);

void gpu_kernel_destroyed(struct runtime *runtime, gpu_handle handle);
void gpu_module_unloaded(struct runtime *runtime, gpu_handle module);

struct gpu_launch {
    const char *name;
    bool sees_all; /* the addresses are all that it was given */
    uint32_t count;
    gpu_address addresses[GPU_ARGUMENT_LIMIT];
};

/* Starts one with no arguments. `kernel` may be NULL. */
static inline void gpu_launch_start(struct gpu_launch *launch, const struct gpu_kernel *kernel, bool sees_all)
{
    launch->name = kernel ? kernel->name : UNNAMED_KERNEL;
    launch->sees_all = sees_all;
    launch->count = 0;
}

/* Adds each aligned word of an argument that could be an address. */
void gpu_launch_add(struct gpu_launch *launch, const void *argument, size_t size);

/* Adds the packed buffer that the `extra` list of a CUDA or HIP launch names. */
void gpu_launch_add_extra(struct gpu_launch *launch, void *const *extra);

#endif
