/* Memory that is named by its address or by a handle. */
#ifndef MEMPROF_OBJECTS_GPU_MEMORY_H
#define MEMPROF_OBJECTS_GPU_MEMORY_H

#include "objects/gpu/runtime.h"

struct gpu_allocation {
    const char *call;
    int error;
    struct gpu *gpu;    /* NULL if the call had none, and so failed */
    gpu_handle context; /* whose end frees it; 0 if none */
    enum gpu_memory kind;
    uint64_t bytes;
    gpu_address address; /* or its handle */
    bool is_handle;      /* of physical or external memory, which has no address until it is mapped */
    uint32_t element;    /* an array's bytes for each */
};

/* Records it, or its failure if that was for lack of memory. */
void gpu_allocated(const struct gpu_allocation *allocation);

/* Makes addresses stand for the memory with that handle, and keep it alive. They are freed as a GPU_POINTER,
 * or with objects_released_in. */
void gpu_mapped(struct runtime *runtime, gpu_address address, uint64_t bytes, gpu_handle memory);

struct gpu_shape {
    uint64_t width, height, depth; /* each is 0 if it has no such side */
    uint32_t levels;
    bool layered; /* its depth is the same at every level */
};

uint64_t gpu_shape_elements(struct gpu_shape shape);

/* The bytes of an element with channels of one of the formats that CUDA and HIP share. */
uint32_t gpu_element_bytes(unsigned format, unsigned channels);

/* Those of an array that gpu_allocated was told of; 1 and 0 for anything else. */
uint32_t gpu_array_element(struct runtime *runtime, gpu_handle array);
uint64_t gpu_array_bytes(struct runtime *runtime, gpu_handle array);

struct gpu_pool {
    struct gpu *gpu;
    enum gpu_memory kind;
    uint64_t reserved;
};

/* One that is known already stays as it is. */
void gpu_pool_created(gpu_handle handle, struct gpu_pool described);
void gpu_pool_destroyed(struct runtime *runtime, gpu_handle handle);

/* For a pool that was not seen to be made, one on `usual`. */
struct gpu_pool gpu_pool_find(struct runtime *runtime, gpu_handle handle, struct gpu *usual);

/* The next two ask the driver, so call them only after a call of the program's that went well. */

/* Reads what a pool has reserved. With no handle, it is the device's current pool. */
void gpu_read_reserve(struct gpu *gpu, gpu_handle handle);

/* Reads the driver's own figure for the current device, if the account has risen or some time has passed. */
void gpu_read_usage(struct gpu *current);

#endif
