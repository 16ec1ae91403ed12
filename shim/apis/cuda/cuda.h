/* What the files of the CUDA back end share. */
#ifndef MEMPROF_APIS_CUDA_CUDA_H
#define MEMPROF_APIS_CUDA_CUDA_H

#include "apis/cuda/descriptor.h"
#include "objects/gpu/hooks.h"

extern struct runtime cuda_runtime;

/* driver.c */

/* The functions that only we call, besides the runtime's. One that the driver lacks returns an error. */
struct cuda_calls {
    int (*get_context)(gpu_handle *context);
    int (*get_range)(gpu_address *start, size_t *size, gpu_address address);
    int (*get_name[2])(const char **name, gpu_handle function); /* by an enum cuda_handle */
    int (*get_parameter[2])(gpu_handle function, size_t index, size_t *offset, size_t *size);
    int (*get_node_type)(gpu_handle node, unsigned *type);
    int (*get_kernel_node[2])(gpu_handle node, struct cuda_kernel_node *kernel); /* the newer form first */
    int (*get_copy_node)(gpu_handle node, struct cuda_copy_3d *copy);
    int (*get_fill_node)(gpu_handle node, struct cuda_fill_node *fill);
    int (*get_graph_node)(gpu_handle node, gpu_handle *graph);
    int (*get_allocation_node)(gpu_handle node, struct cuda_allocation_node *allocation);
    int (*get_free_node)(gpu_handle node, gpu_address *address);
    struct ordinal_calls devices;
};

const struct cuda_calls *cuda_calls(void);

/* contexts.c. Each is NULL if there is none. */

struct gpu *cuda_gpu(int ordinal);
struct gpu_context *cuda_context(void);

/* The device and the kind of physical or pooled memory. That on the host counts under `current`. */
struct gpu_pool cuda_place(const struct cuda_placement *placement, enum gpu_memory kind, struct gpu *current);

void cuda_context_created(gpu_handle handle, int ordinal);
void cuda_context_ending(gpu_handle handle);
void cuda_context_destroyed(gpu_handle handle, uint64_t mark);

void cuda_primary_retained(gpu_handle handle, int ordinal);
/* Call the first before a release or a reset, and the second after one that went well. */
void cuda_primary_ending(int ordinal, bool is_reset);
void cuda_primary_ended(int ordinal, bool is_reset, uint64_t mark);

/* kernels.c */

/* A launch takes either, and each has queries of its own. */
enum cuda_handle { CUDA_FUNCTION, CUDA_KERNEL };

void cuda_kernel_found(gpu_handle handle, enum cuda_handle kind, const char *name, gpu_handle module);
void cuda_function_found(gpu_handle function, gpu_handle kernel);
uint32_t cuda_launched(const struct gpu_target *target, gpu_handle function, void *const *parameters,
                       void *const *extra);

/* commands.c */

struct gpu_copy cuda_copy_of_2d(const struct cuda_copy_2d *copy);
struct gpu_copy cuda_copy_of_3d(const struct cuda_copy_3d *copy);
void cuda_copied_batch(const struct gpu_target *target, const gpu_address *to, const gpu_address *from,
                       const size_t *sizes, size_t count);
void cuda_copied_3d_batch(const struct gpu_target *target, const struct cuda_batch_copy *copies,
                          size_t count);
uint64_t cuda_array_bytes(struct cuda_array_3d array, unsigned levels);
/* Of the allocation that starts there; 0 if the driver does not say. */
size_t cuda_size_at(gpu_address address);
gpu_node_reader cuda_read_node;

#endif
