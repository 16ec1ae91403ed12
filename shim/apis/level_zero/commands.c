#include "apis/level_zero/level_zero.h"

/* A kernel's `detail`. Its `parameters` are the addresses among its arguments. */
enum { REACHES_FURTHER = 1 };

enum { CHAIN_LIMIT = 64 };

struct argument {
    unsigned index;
    gpu_address address;
};

enum gpu_memory zero_kind_of(const struct zero_header *description, enum gpu_memory unless_imported)
{
    for (int i = 0; description && i < CHAIN_LIMIT; i++, description = description->next)
        if (i && description->type == ZERO_IMPORT)
            return GPU_IMPORTED_MEMORY;
    return unless_imported;
}

/* The layouts past these are for video, with one to four bytes. */
uint32_t zero_pixel_bytes(const struct zero_image *image)
{
    static const uint8_t bytes[] = {1, 2, 4, 2, 4, 4, 8, 8, 16, 4, 4, 2, 2, 2, 1};

    return !image ? 0 : image->layout < COUNT_OF(bytes) ? bytes[image->layout] : 2;
}

uint64_t zero_image_bytes(const struct zero_image *image)
{
    if (!image)
        return 0;
    return gpu_shape_elements((struct gpu_shape){image->width, image->height, image->depth, image->levels}) *
           max_u64(image->layers, 1) * zero_pixel_bytes(image);
}

uint64_t zero_region_bytes(gpu_handle image, const struct zero_region *region)
{
    if (!region)
        return gpu_array_bytes(&zero_runtime, image);
    return region->width * max_u64(region->height, 1) * max_u64(region->depth, 1) *
           gpu_array_element(&zero_runtime, image);
}

void zero_argument_set(gpu_handle handle, unsigned index, size_t size, const void *value)
{
    struct gpu_kernel *kernel = gpu_kernel_find(&zero_runtime, handle);
    struct gpu_launch found;

    if (!kernel)
        return;
    gpu_launch_start(&found, kernel, true);
    gpu_launch_add(&found, value, size);
    HOLD(&zero_runtime.lock);
    for (size_t i = kernel->parameters.count; i--;)
        if (VECTOR_AT(&kernel->parameters, struct argument, i)->index == index)
            vector_remove(&kernel->parameters, i, sizeof(struct argument));
    for (uint32_t i = 0; i < found.count; i++)
        found.sees_all &= VECTOR_PUSH(&kernel->parameters, struct argument, index, found.addresses[i]);
    kernel->detail |= found.sees_all ? 0 : REACHES_FURTHER;
}

void zero_reaches_further(gpu_handle handle, bool reaches)
{
    struct gpu_kernel *kernel = gpu_kernel_find(&zero_runtime, handle);

    HOLD(&zero_runtime.lock);
    if (kernel && reaches)
        kernel->detail |= REACHES_FURTHER;
}

static void add_set_arguments(struct gpu_launch *launch, const struct gpu_kernel *kernel)
{
    HOLD(&zero_runtime.lock);
    launch->sees_all = !(kernel->detail & REACHES_FURTHER);
    EACH(struct argument, argument, &kernel->parameters)
        gpu_launch_add(launch, &argument->address, sizeof argument->address);
}

void zero_launched(gpu_handle list, gpu_handle handle, bool with_set_arguments, gpu_handle stamp)
{
    struct gpu_target target = gpu_target_of(&zero_runtime, NULL, list);
    const struct gpu_kernel *kernel = gpu_kernel_find(&zero_runtime, handle);
    struct gpu_launch launch;

    gpu_launch_start(&launch, kernel, false);
    if (kernel && with_set_arguments)
        add_set_arguments(&launch, kernel);

    uint32_t work = gpu_launched(&target, &launch);

    if (stamp && target.list)
        gpu_record(&target, (struct work_item){GPU_STAMP, .id = stamp});
    else if (stamp && target.stream)
        zero_stamp_submitted(stamp, &target.stream->queue, work);
}

void zero_lists_submitted(gpu_handle queue, const gpu_handle *lists, unsigned count)
{
    struct gpu_target target = gpu_target_of(&zero_runtime, NULL, queue);

    HOLD(&zero_runtime.lock);
    for (unsigned i = 0; i < count; i++) {
        const struct work_list *list = map_get_pointer(&zero_runtime.recordings, lists[i]);

        if (list)
            gpu_submit_list(&target, list, zero_stamp_submitted);
    }
}
