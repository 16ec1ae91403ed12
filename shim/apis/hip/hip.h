/* What the files of the HIP back end share. A device is its own one context. */
#ifndef MEMPROF_APIS_HIP_HIP_H
#define MEMPROF_APIS_HIP_HIP_H

#include "apis/hip/descriptor.h"
#include "objects/gpu/hooks.h"

extern struct runtime hip_runtime;

/* runtime.c */

/* The functions that only we call, besides the shared ones. One that is missing returns an error. */
struct hip_calls {
    int version;
    int (*get_node_type)(gpu_handle node, int *type);
    int (*get_kernel_node)(gpu_handle node, struct hip_kernel_node *kernel);
    int (*get_copy_node)(gpu_handle node, struct hip_copy_3d *copy);
    int (*get_fill_node)(gpu_handle node, struct hip_fill_node *fill);
    int (*get_graph_node)(gpu_handle node, gpu_handle *graph);
    int (*get_allocation_node)(gpu_handle node, struct hip_allocation_node *allocation);
    int (*get_free_node)(gpu_handle node, gpu_address *address);
    struct ordinal_calls devices;
};

const struct hip_calls *hip_calls(void);

/* Each is NULL if there is none. */
struct gpu *hip_gpu(int ordinal);
struct gpu_context *hip_context(void);

/* commands.c */

struct gpu_copy hip_copy(gpu_address to, gpu_address from, uint64_t bytes, unsigned kind);
struct gpu_copy hip_copy_of_2d(const struct hip_copy_2d *copy);
struct gpu_copy hip_copy_of_3d(const struct hip_copy_3d *copy);
/* That of hipDrvMemcpy3D, whose layout depends on the version. */
struct gpu_copy hip_copy_of_driver_3d(const void *copy);

uint32_t hip_element_bytes(const struct hip_channels *channels);
uint64_t hip_array_bytes(struct hip_extent extent, uint32_t element, unsigned levels, unsigned flags);

/* The device and the kind of memory that the properties of a pool, or of physical memory, ask for. */
struct gpu_pool hip_place(const uint32_t *properties, enum gpu_memory kind, struct gpu *current);

uint32_t hip_launched(const struct gpu_target *target, gpu_handle function, void *const *extra);

/* NULL if the graph is better known from its capture, or this version's nodes are not known. */
gpu_node_reader *hip_reader_of(gpu_handle graph);

#endif
