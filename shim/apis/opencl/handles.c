#include "apis/opencl/opencl.h"

struct lock opencl_lock;

#define OBJECTS(what, ...)                                                                               \
    {                                                                                                    \
        .api = "opencl", .name = "OpenCL " what "s", .object = what, .placement = PLACEMENT_ACCELERATOR, \
        .role = ROLE_OBJECT, __VA_ARGS__                                                                 \
    }

static struct space spaces[KIND_COUNT] = {
    [KIND_MEMORY] = {.api = "opencl",
                     .name = "OpenCL views",
                     .object = "memory",
                     .placement = PLACEMENT_ACCELERATOR,
                     .role = ROLE_OBJECT},
    [KIND_CONTEXT] = OBJECTS("context", .long_lived = true),
    [KIND_QUEUE] = OBJECTS("queue", .long_lived = true),
    [KIND_PROGRAM] = OBJECTS("program", .long_lived = true),
    [KIND_SUB_DEVICE] = OBJECTS("device", .long_lived = true),
    [KIND_KERNEL] = OBJECTS("kernel"),
    [KIND_EVENT] = OBJECTS("event"),
    [KIND_SAMPLER] = OBJECTS("sampler"),
    [KIND_COMMAND_BUFFER] = OBJECTS("command_buffer"),
    [KIND_SEMAPHORE] = OBJECTS("semaphore"),
};

struct space *space_of_kind(enum kind kind)
{
    return &spaces[kind];
}

void handle_created(enum kind kind, const void *handle, cl_context owner)
{
    if (handle)
        object_created(&(struct object_spec){.id = id_of(kind, handle),
                                             .space = &spaces[kind],
                                             .owner = id_of(KIND_CONTEXT, owner),
                                             .address = spaces[kind].long_lived ? (uintptr_t)handle : 0});
}

void handle_retained(enum kind kind, const void *handle, cl_int result)
{
    /* A root device takes retains too, and ignores them. */
    if (handle && result == CL_SUCCESS)
        object_retained(id_of(kind, handle), kind == KIND_SUB_DEVICE ? NULL : &spaces[kind],
                        (uintptr_t)handle);
}

bool handle_released(enum kind kind, const void *handle)
{
    return handle && object_released(id_of(kind, handle));
}
