/* CUDA's descriptions of copies, arrays and nodes, in the shared terms. */
#include "apis/cuda/cuda.h"

static gpu_address address_of(const struct cuda_side *side)
{
    return side->type == CUDA_IN_HOST ? side->host : side->type == CUDA_IN_ARRAY ? side->array : side->device;
}

static struct gpu_copy copy_between(const struct cuda_side *from, const struct cuda_side *to, uint64_t bytes)
{
    bool from_host = from->type == CUDA_IN_HOST;
    bool to_host = to->type == CUDA_IN_HOST;
    bool is_unnamed = from->type == CUDA_IN_UNIFIED || to->type == CUDA_IN_UNIFIED || (from_host && to_host);

    return (struct gpu_copy){address_of(from), address_of(to), bytes,
                             is_unnamed  ? BY_ADDRESS
                             : from_host ? UPLOAD
                             : to_host   ? DOWNLOAD
                                         : DEVICE_COPY};
}

struct gpu_copy cuda_copy_of_2d(const struct cuda_copy_2d *copy)
{
    return copy_between(&copy->from, &copy->to, copy->width * copy->height);
}

struct gpu_copy cuda_copy_of_3d(const struct cuda_copy_3d *copy)
{
    return copy_between(&copy->from, &copy->to, copy->width * copy->height * copy->depth);
}

void cuda_copied_batch(const struct gpu_target *target, const gpu_address *to, const gpu_address *from,
                       const size_t *sizes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        gpu_copied(target, (struct gpu_copy){from[i], to[i], sizes[i], BY_ADDRESS});
}

void cuda_copied_3d_batch(const struct gpu_target *target, const struct cuda_batch_copy *copies, size_t count)
{
    for (const struct cuda_batch_copy *copy = copies; copy < copies + count; copy++) {
        const struct cuda_operand *array = copy->from.type == CUDA_ARRAY_OPERAND ? &copy->from : &copy->to;
        uint64_t element =
            array->type == CUDA_ARRAY_OPERAND ? gpu_array_element(&cuda_runtime, array->address) : 1;

        gpu_copied(target, (struct gpu_copy){copy->from.address, copy->to.address,
                                             element * copy->width * copy->height * copy->depth, BY_ADDRESS});
    }
}

uint64_t cuda_array_bytes(struct cuda_array_3d array, unsigned levels)
{
    struct gpu_shape shape = {array.width, array.height, array.depth, levels,
                              array.flags & CUDA_ARRAY_IS_LAYERED};

    return array.flags & CUDA_ARRAY_IS_MAPPED_LATER
               ? 0
               : gpu_shape_elements(shape) * gpu_element_bytes(array.format, array.channels);
}

size_t cuda_size_at(gpu_address address)
{
    size_t size = 0;

    cuda_calls()->get_range(&(gpu_address){0}, &size, address);
    return size;
}

static bool read_kernel_node(const struct gpu_target *into, gpu_handle node)
{
    struct cuda_kernel_node kernel = {0};

    if (cuda_calls()->get_kernel_node[0](node, &kernel) != 0 &&
        cuda_calls()->get_kernel_node[1](node, &kernel) != 0)
        return false;
    cuda_launched(into, kernel.function ? kernel.function : kernel.kernel, kernel.parameters, kernel.extra);
    return true;
}

static bool read_copy_node(const struct gpu_target *into, gpu_handle node)
{
    struct cuda_copy_3d copy = {0};

    if (cuda_calls()->get_copy_node(node, &copy) != 0)
        return false;
    gpu_copied(into, cuda_copy_of_3d(&copy));
    return true;
}

static bool read_fill_node(const struct gpu_target *into, gpu_handle node)
{
    struct cuda_fill_node fill = {0};

    if (cuda_calls()->get_fill_node(node, &fill) != 0)
        return false;
    gpu_filled(into, fill.address);
    return true;
}

static bool read_allocation_node(const struct gpu_target *into, gpu_handle node)
{
    struct cuda_allocation_node allocation = {0};

    if (cuda_calls()->get_allocation_node(node, &allocation) != 0)
        return false;
    gpu_allocated_in_order(into, &(struct gpu_allocation){.gpu = cuda_gpu(allocation.placement.ordinal),
                                                          .bytes = allocation.bytes,
                                                          .address = allocation.address});
    return true;
}

static bool read_free_node(const struct gpu_target *into, gpu_handle node)
{
    gpu_address address = 0;

    if (cuda_calls()->get_free_node(node, &address) != 0)
        return false;
    gpu_freed_in_order(into, address, 0);
    return true;
}

bool cuda_read_node(const struct gpu_target *into, gpu_handle node)
{
    unsigned type = 0;
    gpu_handle graph = 0;

    if (cuda_calls()->get_node_type(node, &type) != 0)
        return false;
    switch (type) {
    case CUDA_KERNEL_NODE:
        return read_kernel_node(into, node);
    case CUDA_COPY_NODE:
        return read_copy_node(into, node);
    case CUDA_FILL_NODE:
        return read_fill_node(into, node);
    case CUDA_GRAPH_NODE:
        return cuda_calls()->get_graph_node(node, &graph) == 0 && gpu_graph_read(into, graph, cuda_read_node);
    case CUDA_ALLOCATION_NODE:
        return read_allocation_node(into, node);
    case CUDA_FREE_NODE:
        return read_free_node(into, node);
    /* Only the device knows how often its body runs. */
    case CUDA_CONDITIONAL_NODE:
        gpu_launched(into, &(struct gpu_launch){.name = "(conditional graph)"});
        return true;
    default:
        return true;
    }
}
