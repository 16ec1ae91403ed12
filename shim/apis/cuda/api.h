/* What we need of CUDA's driver API, in our own words. tests/interop compares it with cuda.h. */
#ifndef MEMPROF_APIS_CUDA_API_H
#define MEMPROF_APIS_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

enum {
    CUDA_KNOWN_VERSION = 13020, /* hooks.def has every form of its functions up to this one */
    CUDA_LOOKUP_PER_THREAD = 2,
    CUDA_ATTRIBUTE_INTEGRATED = 18,
    CUDA_ARRAY_IS_LAYERED = 0x01 | 0x04,
    CUDA_ARRAY_IS_MAPPED_LATER = 0x40 | 0x80,
};

enum { CUDA_INVALID_VALUE = 1, CUDA_OUT_OF_MEMORY = 2, CUDA_NO_DRIVER = 34 };
enum { CUDA_IN_HOST = 1, CUDA_IN_DEVICE, CUDA_IN_ARRAY, CUDA_IN_UNIFIED };
enum { CUDA_ON_DEVICE = 1, CUDA_ON_HOST, CUDA_ON_NUMA_NODE, CUDA_ON_OWN_NUMA_NODE };
enum { CUDA_MANAGED_TYPE = 2, CUDA_ARRAY_OPERAND = 2 };

enum {
    CUDA_KERNEL_NODE = 0,
    CUDA_COPY_NODE = 1,
    CUDA_FILL_NODE = 2,
    CUDA_GRAPH_NODE = 4,
    CUDA_ALLOCATION_NODE = 10,
    CUDA_FREE_NODE = 11,
    CUDA_CONDITIONAL_NODE = 13,
};

struct cuda_side {
    unsigned type;
    uint64_t host, device, array;
};

struct cuda_copy_2d {
    size_t from_origin[2];
    struct cuda_side from;
    size_t from_pitch, to_origin[2];
    struct cuda_side to;
    size_t to_pitch, width, height;
};

/* That between peers is laid out alike. */
struct cuda_copy_3d {
    size_t from_origin[4];
    struct cuda_side from;
    size_t from_layout[3], to_origin[4];
    struct cuda_side to;
    size_t to_layout[3], width, height, depth;
};

struct cuda_operand {
    unsigned type;
    uint64_t address, layout[3];
};

struct cuda_batch_copy {
    struct cuda_operand from, to;
    size_t width, height, depth; /* in elements */
    unsigned order, flags;
};

struct cuda_array_2d {
    size_t width, height;
    unsigned format, channels;
};

struct cuda_array_3d {
    size_t width, height, depth;
    unsigned format, channels, flags;
};

/* The start of the properties of a pool, and of physical memory. */
struct cuda_placement {
    unsigned type, handle_types, location;
    int ordinal;
};

struct cuda_external_memory {
    unsigned type;
    uint64_t handle[2], size;
};

struct cuda_external_buffer {
    uint64_t offset, size;
};

struct cuda_resource {
    unsigned type;
    uint64_t address; /* or an array */
};

struct cuda_ipc_handle {
    char bytes[64];
};

struct cuda_launch_config {
    unsigned sizes[7];
    uint64_t stream;
};

struct cuda_device_launch {
    uint64_t function;
    unsigned sizes[7];
    uint64_t stream;
    void **parameters;
};

struct cuda_kernel_node {
    uint64_t function;
    unsigned sizes[7];
    void **parameters, **extra;
    uint64_t kernel, context; /* from version 12 */
};

struct cuda_fill_node {
    uint64_t address, layout[4];
};

struct cuda_allocation_node {
    struct cuda_placement placement;
    uint64_t other_properties[9], access[2];
    size_t bytes;
    uint64_t address;
};

#endif
