/* What we need of Level Zero, in our own words. The tests compare it with ze_api.h. */
#ifndef MEMPROF_APIS_LEVEL_ZERO_API_H
#define MEMPROF_APIS_LEVEL_ZERO_API_H

#include <stddef.h>
#include <stdint.h>

enum {
    ZERO_NO_HOST_MEMORY = 0x70000002,
    ZERO_NO_DEVICE_MEMORY = 0x70000003,
    ZERO_UNINITIALIZED = 0x78000001,
    ZERO_UNSUPPORTED_SIZE = 0x78000009,
};

/* The types of structures. */
enum {
    ZERO_DEVICE_PROPERTIES = 0x3,
    ZERO_MEMORY_PROPERTIES = 0x7,
    ZERO_CONTEXT = 0xd,
    ZERO_QUEUE = 0xe,
    ZERO_EVENT_POOL = 0x10,
    ZERO_EVENT = 0x11,
    ZERO_DEVICE_MEMORY = 0x15,
    ZERO_IMPORT = 0x19,
    ZERO_MODULE = 0x1b,
    ZERO_KERNEL = 0x1d,
    ZERO_PCI_PROPERTIES = 0x10008,
};

enum { ZERO_GPU = 1, ZERO_CPU = 2, ZERO_IS_INTEGRATED = 1, ZERO_PHYSICAL_ON_HOST = 2, ZERO_SYNCHRONOUS = 1 };
enum {
    ZERO_POOL_HOST_VISIBLE = 1,
    ZERO_POOL_IPC = 2,
    ZERO_POOL_TIMESTAMPS = 4,
    ZERO_POOL_MAPPED_TIMESTAMPS = 8,
    ZERO_SCOPE_HOST = 4
};

struct zero_header {
    unsigned type;
    const struct zero_header *next;
};

struct zero_device {
    struct zero_header header;
    unsigned type, vendor, model, flags, sub_device, clock_rate;
    uint64_t largest_allocation;
    unsigned units[7];
    uint64_t tick_nanos;
    unsigned stamp_bits, kernel_stamp_bits;
    uint8_t uuid[16];
    char name[256];
};

struct zero_memory {
    struct zero_header header;
    unsigned flags, clock_rate, bus_width;
    uint64_t size;
    char name[256];
};

struct zero_pci {
    struct zero_header header;
    unsigned domain, bus, slot, function;
    uint64_t speed[2];
};

struct zero_image {
    struct zero_header header;
    unsigned flags, type, layout, format[5];
    uint64_t width;
    unsigned height, depth, layers, levels;
};

/* In bytes for memory, and in pixels for an image. */
struct zero_region {
    unsigned origin[3], width, height, depth;
};

struct zero_sizes {
    unsigned x, y, z;
};

struct zero_kernel {
    struct zero_header header;
    unsigned flags;
    const char *name;
};

struct zero_module {
    struct zero_header header;
    unsigned format;
    size_t size;
    const void *code, *options, *constants;
};

struct zero_queue {
    struct zero_header header;
    unsigned ordinal, index, flags, mode, priority;
};

struct zero_physical_memory {
    struct zero_header header;
    unsigned flags;
    size_t size;
};

struct zero_event_pool {
    struct zero_header header;
    unsigned flags, count;
};

struct zero_event {
    struct zero_header header;
    unsigned index, signal_scope, wait_scope;
};

struct zero_stamps {
    uint64_t start, end, in_context[2];
};

struct zero_ipc_handle {
    char bytes[64];
};

#endif
