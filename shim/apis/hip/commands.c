/* HIP's descriptions of copies, arrays and nodes, in the shared terms. */
#include "apis/hip/hip.h"

struct gpu_copy hip_copy(gpu_address to, gpu_address from, uint64_t bytes, unsigned kind)
{
    return (struct gpu_copy){from, to, bytes,
                             kind == HIP_TO_DEVICE         ? UPLOAD
                             : kind == HIP_FROM_DEVICE     ? DOWNLOAD
                             : kind == HIP_ON_DEVICE_ALONE ? DEVICE_COPY
                                                           : BY_ADDRESS};
}

static gpu_address address_of(const struct hip_side *side)
{
    return object_at(side->array) ? side->array : object_at(side->device) ? side->device : side->host;
}

struct gpu_copy hip_copy_of_2d(const struct hip_copy_2d *copy)
{
    return (struct gpu_copy){address_of(&copy->from), address_of(&copy->to), copy->width * copy->height,
                             BY_ADDRESS};
}

struct gpu_copy hip_copy_of_3d(const struct hip_copy_3d *copy)
{
    gpu_handle array = copy->from_array ? copy->from_array : copy->to_array;
    uint64_t elements = copy->extent.width * max_u64(copy->extent.height, 1) * max_u64(copy->extent.depth, 1);

    return hip_copy(copy->to_array ? copy->to_array : copy->to.address,
                    copy->from_array ? copy->from_array : copy->from.address,
                    elements * gpu_array_element(&hip_runtime, array), copy->kind);
}

#define DRIVER_COPY_3D(number)                     \
    struct {                                       \
        number from_origin[4];                     \
        struct hip_side from;                      \
        number from_layout[2], to_origin[4];       \
        struct hip_side to;                        \
        number to_layout[2], width, height, depth; \
    }
#define COPY_OF(copy)                                                      \
    ((struct gpu_copy){address_of(&(copy)->from), address_of(&(copy)->to), \
                       (uint64_t)(copy)->width * (copy)->height * (copy)->depth, BY_ADDRESS})

/* Its numbers grew to 64 bits with 6.0. */
struct gpu_copy hip_copy_of_driver_3d(const void *copy)
{
    const DRIVER_COPY_3D(uint32_t) *narrow = copy;
    const DRIVER_COPY_3D(uint64_t) *wide = copy;

    return hip_calls()->version < HIP_VERSION_6 ? COPY_OF(narrow) : COPY_OF(wide);
}

uint32_t hip_element_bytes(const struct hip_channels *channels)
{
    return channels
               ? (uint32_t)(channels->bits[0] + channels->bits[1] + channels->bits[2] + channels->bits[3]) / 8
               : 0;
}

uint64_t hip_array_bytes(struct hip_extent extent, uint32_t element, unsigned levels, unsigned flags)
{
    return element * gpu_shape_elements((struct gpu_shape){extent.width, extent.height, extent.depth, levels,
                                                           flags & HIP_ARRAY_IS_LAYERED});
}

/* The location is the third word, but before 5.3 the second of physical memory's. */
struct gpu_pool hip_place(const uint32_t *properties, enum gpu_memory kind, struct gpu *current)
{
    bool is_early = kind == GPU_PHYSICAL_MEMORY && hip_calls()->version < HIP_VERSION_5_3;
    const uint32_t *location = properties ? properties + (is_early ? 1 : 2) : NULL;
    struct gpu *named = location && location[0] == HIP_ON_DEVICE ? hip_gpu((int)location[1]) : NULL;

    return (struct gpu_pool){named ? named : current,
                             location && location[0] > HIP_ON_DEVICE ? GPU_PINNED_MEMORY : kind, 0};
}

/* HIP does not give the sizes of a kernel's parameters, so only a packed buffer of them can be read. */
uint32_t hip_launched(const struct gpu_target *target, gpu_handle function, void *const *extra)
{
    struct gpu_launch launch;

    gpu_launch_start(&launch, gpu_kernel_find(&hip_runtime, function), false);
    if (extra)
        gpu_launch_add_extra(&launch, extra);
    return gpu_launched(target, &launch);
}

static gpu_node_reader read_node;

/* Each query takes its node's type on trust. */
static bool read_node_of_type(const struct gpu_target *into, gpu_handle node, int type)
{
    const struct hip_calls *calls = hip_calls();
    struct hip_kernel_node kernel = {0};
    struct hip_copy_3d copy = {0};
    struct hip_fill_node fill = {0};
    struct hip_allocation_node allocation = {0};
    uint64_t found = 0;

    if (type == HIP_KERNEL_NODE && calls->get_kernel_node(node, &kernel) == 0)
        hip_launched(into, kernel.function, NULL);
    else if (type == HIP_COPY_NODE && calls->get_copy_node(node, &copy) == 0)
        gpu_copied(into, hip_copy_of_3d(&copy));
    else if (type == HIP_FILL_NODE && calls->get_fill_node(node, &fill) == 0)
        gpu_filled(into, fill.address);
    else if (type == HIP_ALLOCATION_NODE && calls->get_allocation_node(node, &allocation) == 0)
        gpu_allocated_in_order(into, &(struct gpu_allocation){.gpu = hip_gpu(allocation.ordinal),
                                                              .bytes = allocation.bytes,
                                                              .address = allocation.address});
    else if (type == HIP_FREE_NODE && calls->get_free_node(node, &found) == 0)
        gpu_freed_in_order(into, found, 0);
    else if (type == HIP_GRAPH_NODE)
        return calls->get_graph_node(node, &found) == 0 && gpu_graph_read(into, found, read_node);
    else
        return type > HIP_FILL_NODE && type != HIP_ALLOCATION_NODE && type != HIP_FREE_NODE;
    return true;
}

static bool read_node(const struct gpu_target *into, gpu_handle node)
{
    bool is_early = hip_calls()->version < HIP_VERSION_5_3;
    int type = -1;

    if (hip_calls()->get_node_type(node, &type) != 0)
        return false;
    return (is_early && type > HIP_LAST_EARLY_NODE) || read_node_of_type(into, node, type - is_early);
}

gpu_node_reader *hip_reader_of(gpu_handle graph)
{
    int version = hip_calls()->version;
    bool is_known = version && (version < HIP_VERSION_5_3 || version >= HIP_VERSION_5_5);

    return is_known && !gpu_graph_was_captured(&hip_runtime, graph) ? read_node : NULL;
}
