#include "apis/opencl/opencl.h"

/* The handle types of cl_khr_external_memory, and Intel's flag for host memory. */
enum {
    FIRST_EXTERNAL_HANDLE = 0x2060,
    LAST_EXTERNAL_HANDLE = 0x2069,
    DEVICE_HANDLE_LIST = 0x2051,
    FORCE_HOST_MEMORY = 1 << 20
};

static bool names_external_memory(const cl_mem_properties *properties)
{
    for (; properties && *properties; properties += 2) {
        if (*properties >= FIRST_EXTERNAL_HANDLE && *properties <= LAST_EXTERNAL_HANDLE)
            return true;
        /* This key has a list for its value, and is given only with an external handle. */
        if (*properties == DEVICE_HANDLE_LIST)
            return true;
    }
    return false;
}

static enum memory_kind kind_of(const struct memory_request *request)
{
    if (request->imported || request->flags & CL_MEM_USE_HOST_PTR ||
        names_external_memory(request->properties))
        return MEMORY_ALIAS;
    return request->flags & (CL_MEM_ALLOC_HOST_PTR | FORCE_HOST_MEMORY) ? MEMORY_PINNED : MEMORY_DEVICE;
}

/* An invalid argument is no lack of memory. clSVMAlloc gives no code. */
static void report_failure(struct space *space, const struct memory_request *request, cl_int error)
{
    if (error ? opencl_error_name(error) && (request->size || error != CL_INVALID_BUFFER_SIZE)
              : request->size && space->device)
        allocation_failed(&(struct failed_allocation){
            .space = space, .call = request->call, .bytes = request->size, .error = error});
}

/* A driver may keep a copy of a host pointer's memory on the device, as those of discrete GPUs do. */
static void create_with_cache(struct object_spec *alias, struct opencl_device *device, cl_mem memory)
{
    alias->parent = id_of(KIND_CACHE, memory);
    alias->keeps_parent = true;
    object_created(&(struct object_spec){.id = alias->parent,
                                         .space = &device->spaces[MEMORY_CACHE],
                                         .bytes = alias->bytes,
                                         .unseen_use = true});
    object_created(alias);
    object_released(alias->parent);
}

void memory_created(api_table api, cl_mem memory, cl_int error, struct memory_request request)
{
    struct object_spec spec = {.id = id_of(KIND_MEMORY, memory),
                               .owner = id_of(KIND_CONTEXT, request.context)};
    enum memory_kind kind = kind_of(&request);

    if (request.parent) {
        spec.space = space_of_kind(KIND_MEMORY);
        spec.parent = id_of(KIND_MEMORY, request.parent);
        spec.keeps_parent = true;
        if (memory)
            object_created(&spec);
        return;
    }

    struct opencl_device *device = device_of_context(api, request.context);
    spec.space = &device->spaces[kind];
    if (!memory) {
        report_failure(spec.space, &request, error);
        return;
    }
    /* Only the driver knows how large an image or a pipe is. */
    if (!request.is_buffer)
        api->clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof request.size, &request.size, NULL);
    spec.bytes = request.size;
    spec.unseen_use = kind == MEMORY_ALIAS;
    spec.address = kind == MEMORY_ALIAS ? (uintptr_t)request.host : 0;
    if (request.flags & CL_MEM_USE_HOST_PTR && !request.imported &&
        device->device.facts.type == DEVICE_DISCRETE)
        create_with_cache(&spec, device, memory);
    else
        object_created(&spec);
    if (request.flags & CL_MEM_COPY_HOST_PTR)
        work_transferred(spec.space->device, UPLOAD, spec.bytes);
}

static void CL_CALLBACK on_deletion(cl_mem memory, void *unused)
{
    (void)unused;
    object_deleted(id_of(KIND_MEMORY, memory));
}

/* The program may learn in ways that we do not see that a command has ended, and a driver may free what is
 * still mapped. So the driver has the last word. One that cannot say is taken to free it at once. */
void memory_released(api_table api, cl_mem memory)
{
    uint64_t id = id_of(KIND_MEMORY, memory);
    bool is_untold = object_outlives_release(id) &&
                     api->clSetMemObjectDestructorCallback(memory, on_deletion, NULL) != CL_SUCCESS;

    object_released(id);
    if (is_untold)
        object_deleted(id);
}

void pointer_allocated(api_table api, void *pointer, cl_int error, struct memory_request request,
                       cl_device_id device)
{
    struct space *space = &(device ? device_of_id(api, device) : device_of_context(api, request.context))
                               ->spaces[kind_of(&request)];
    uint64_t id = id_of(KIND_POINTER, pointer);

    if (!pointer) {
        report_failure(space, &request, error);
        return;
    }
    object_created(&(struct object_spec){.id = id,
                                         .space = space,
                                         .bytes = request.size,
                                         .owner = id_of(KIND_CONTEXT, request.context),
                                         .address = (uintptr_t)pointer,
                                         .extent = request.size,
                                         .unseen_use = true});
}

void pointer_freed(const void *pointer)
{
    handle_released(KIND_POINTER, pointer);
}

size_t image_region_bytes(api_table api, cl_mem image, const size_t region[3])
{
    size_t element = 0;

    if (image && region)
        api->clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
    return element ? element * region[0] * region[1] * region[2] : 0;
}

size_t image_least_bytes(const cl_image_format *format, size_t width, size_t height, size_t depth)
{
    static const struct {
        uint8_t bytes;
        bool packed;
    } types[] = {{1, 0}, {2, 0}, {1, 0}, {2, 0}, {2, 1}, {2, 1}, {4, 1}, {1, 0},
                 {2, 0}, {4, 0}, {1, 0}, {2, 0}, {4, 0}, {2, 0}, {4, 0}};
    size_t type = format ? format->image_channel_data_type - CL_SNORM_INT8 : SIZE_MAX;
    size_t channels = 4;

    if (type >= COUNT_OF(types))
        return 0;
    switch (format->image_channel_order) {
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
        channels = 1;
        break;
    case CL_RG:
    case CL_RA:
    case CL_Rx:
        channels = 2;
        break;
    default:
        channels = types[type].packed ? 1 : channels;
    }
    return types[type].bytes * channels * width * max_u64(height, 1) * max_u64(depth, 1);
}

size_t image_shape_bytes(const cl_image_format *format, const cl_image_desc *shape)
{
    switch (shape ? shape->image_type : 0) {
    case CL_MEM_OBJECT_IMAGE1D:
        return image_least_bytes(format, shape->image_width, 1, 1);
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
        return image_least_bytes(format, shape->image_width, 1, shape->image_array_size);
    case CL_MEM_OBJECT_IMAGE2D:
        return image_least_bytes(format, shape->image_width, shape->image_height, 1);
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
        return image_least_bytes(format, shape->image_width, shape->image_height, shape->image_array_size);
    case CL_MEM_OBJECT_IMAGE3D:
        return image_least_bytes(format, shape->image_width, shape->image_height, shape->image_depth);
    default:
        return 0;
    }
}
