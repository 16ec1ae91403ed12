/* What we need of HIP, in our own words. tests/interop compares it with hip_runtime_api.h. */
#ifndef MEMPROF_APIS_HIP_API_H
#define MEMPROF_APIS_HIP_API_H

#include <stddef.h>
#include <stdint.h>

enum {
    HIP_OUT_OF_MEMORY = 2,
    HIP_NO_DRIVER = 35,
    HIP_ATTRIBUTE_INTEGRATED = 16,
    HIP_ON_DEVICE = 1,
    HIP_ARRAY_IS_LAYERED = 0x01 | 0x04
};
enum { HIP_HOST_TO_HOST, HIP_TO_DEVICE, HIP_FROM_DEVICE, HIP_ON_DEVICE_ALONE };

/* In 5.2 each is one higher, and those past the last early one are copies that cannot be asked about. */
enum {
    HIP_KERNEL_NODE,
    HIP_COPY_NODE,
    HIP_FILL_NODE,
    HIP_GRAPH_NODE = 4,
    HIP_LAST_EARLY_NODE = 8,
    HIP_ALLOCATION_NODE = 10,
    HIP_FREE_NODE
};
enum { HIP_VERSION_5_3 = 50300000, HIP_VERSION_5_5 = 50500000, HIP_VERSION_6 = 60000000 };

struct hip_sizes {
    uint32_t x, y, z;
};

struct hip_extent {
    size_t width, height, depth;
};

struct hip_pitched {
    uint64_t address;
    size_t pitch, width, height;
};

struct hip_channels {
    int bits[4], kind;
};

struct hip_array_2d {
    size_t width, height;
    unsigned format, channels;
};

struct hip_array_3d {
    size_t width, height, depth;
    unsigned format, channels, flags;
};

/* The numbers of the types changed with 6.0, so a side is known by which of its fields is set. */
struct hip_side {
    unsigned type;
    uint64_t host, device, array;
};

struct hip_copy_2d {
    size_t from_origin[2];
    struct hip_side from;
    size_t from_pitch, to_origin[2];
    struct hip_side to;
    size_t to_pitch, width, height;
};

struct hip_copy_3d {
    uint64_t from_array;
    size_t from_origin[3];
    struct hip_pitched from;
    uint64_t to_array;
    size_t to_origin[3];
    struct hip_pitched to;
    struct hip_extent extent;
    unsigned kind;
};

struct hip_ipc_handle {
    char bytes[64];
};

struct hip_external_memory {
    unsigned type;
    uint64_t handle[2], size;
};

struct hip_launch_config {
    struct hip_sizes grid, block;
    size_t shared;
    uint64_t stream;
};

struct hip_device_launch {
    uint64_t function;
    struct hip_sizes grid, block;
    void **parameters;
    size_t shared;
    uint64_t stream;
};

struct hip_kernel_node {
    struct hip_sizes block;
    void **extra;
    uint64_t function;
    struct hip_sizes grid;
    void **parameters;
    unsigned shared;
};

struct hip_fill_node {
    uint64_t address, layout[5];
};

struct hip_allocation_node {
    unsigned type, handle_types, location;
    int ordinal;
    uint64_t other_properties[9], access[2];
    size_t bytes;
    uint64_t address;
};

#endif
