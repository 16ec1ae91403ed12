/* An OpenCL driver for the real loader: a laptop's integrated GPU, then its discrete one. It runs
 * nothing and frees nothing, and has what PoCL lacks: UUIDs, PCI addresses, pipes and USM. */
#define CL_TARGET_OPENCL_VERSION 300
#include "laptop.h"

#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>

struct object {
    const cl_icd_dispatch *dispatch;
    struct object *device;
    size_t size;
};

static cl_icd_dispatch dispatch;
static struct object platform = {&dispatch, NULL, 0};
static struct object devices[] = {{&dispatch, NULL, INTEGRATED}, {&dispatch, NULL, DISCRETE}};

#define QUERY cl_uint query, size_t room, void *value, size_t *size
#define ANSWER(...) answer(&(__VA_ARGS__), sizeof(__VA_ARGS__), room, value, size)
#define TEXT(text) answer((text), strlen(text) + 1, room, value, size)

static cl_int answer(const void *bytes, size_t count, size_t room, void *value, size_t *size)
{
    if (value && room < count)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, bytes, count);
    if (size)
        *size = count;
    return CL_SUCCESS;
}

static cl_int succeed(void)
{
    return CL_SUCCESS;
}

static void *make(struct object *device, size_t size, cl_int *error)
{
    int fits = size <= laptop[device->size].memory;
    struct object *object = fits ? malloc(sizeof *object) : NULL;

    if (error)
        *error = object ? CL_SUCCESS : CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (object)
        *object = (struct object){&dispatch, device, size};
    return object;
}

static cl_int platform_info(void *handle, QUERY)
{
    (void)handle;
    return TEXT(query == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                : query == CL_PLATFORM_VERSION  ? "OpenCL 3.0 mock"
                                                : "MOCK");
}

static cl_int device_ids(void *handle, cl_device_type type, cl_uint room, struct object **found,
                         cl_uint *count)
{
    (void)handle;
    for (cl_uint i = 0; found && i < room && i < 2; i++)
        found[i] = &devices[i];
    if (count)
        *count = type & CL_DEVICE_TYPE_GPU ? 2 : 0;
    return type & CL_DEVICE_TYPE_GPU ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

static cl_int device_info(struct object *device, QUERY)
{
    switch (query) {
    case CL_DEVICE_NAME:
        return TEXT(laptop[device->size].name);
    case CL_DEVICE_TYPE:
        return ANSWER((cl_device_type){CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER((cl_bool){device->size == INTEGRATED});
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return ANSWER(laptop[device->size].memory);
    case CL_DEVICE_UUID_KHR:
        return ANSWER(laptop[device->size].uuid);
    case CL_DEVICE_PCI_BUS_INFO_KHR:
        /* The integrated one can be matched only by its UUID. */
        return device->size == DISCRETE ? ANSWER((cl_uint[]){0, laptop[DISCRETE].bus, 0, 0})
                                        : CL_INVALID_VALUE;
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int object_info(struct object *object, QUERY)
{
    if (query == CL_CONTEXT_DEVICES || query == CL_QUEUE_DEVICE)
        return ANSWER((void *){object->device});
    return query == CL_MEM_SIZE               ? ANSWER(object->size)
           : query == CL_KERNEL_FUNCTION_NAME ? TEXT("touch")
                                              : CL_INVALID_VALUE;
}

static void *make_context(void *properties, cl_uint count, struct object **list, void *notify, void *data,
                          cl_int *error)
{
    (void)properties, (void)count, (void)notify, (void)data;
    return make(list[0], 0, error);
}

/* The callers in the tests ask for no error code. */
static void *make_child(struct object *parent)
{
    return make(parent->device, 0, NULL);
}

static void *make_buffer(struct object *context, cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
    (void)flags, (void)host;
    return make(context->device, size, error);
}

static void *make_pipe(struct object *context, cl_mem_flags flags, cl_uint packet, cl_uint packets,
                       void *properties, cl_int *error)
{
    (void)flags, (void)properties;
    return make(context->device, (size_t)packet * packets, error);
}

static cl_int list_platforms(cl_uint room, struct object **found, cl_uint *count)
{
    if (room && found)
        *found = &platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

static void *find_extension(void *handle, const char *name)
{
    (void)handle;
    return strstr(name, "MemAllocINTEL") ? (void *)make_child
           : strstr(name, "FreeINTEL")   ? (void *)succeed
                                         : NULL;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    for (size_t i = 0; i < sizeof dispatch / sizeof(void *); i++)
        ((void **)&dispatch)[i] = (void *)succeed;
    dispatch.clGetPlatformInfo = (void *)platform_info;
    dispatch.clGetDeviceIDs = (void *)device_ids;
    dispatch.clGetDeviceInfo = (void *)device_info;
    dispatch.clGetContextInfo = (void *)object_info;
    dispatch.clGetCommandQueueInfo = (void *)object_info;
    dispatch.clGetMemObjectInfo = (void *)object_info;
    dispatch.clGetKernelInfo = (void *)object_info;
    dispatch.clCreateContext = (void *)make_context;
    dispatch.clCreateCommandQueue = (void *)make_child;
    dispatch.clCreateProgramWithSource = (void *)make_child;
    dispatch.clCreateKernel = (void *)make_child;
    dispatch.clCreateBuffer = (void *)make_buffer;
    dispatch.clCreatePipe = (void *)make_pipe;
    dispatch.clGetExtensionFunctionAddressForPlatform = (void *)find_extension;
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)list_platforms
           : strcmp(name, "clGetPlatformInfo") == 0    ? (void *)platform_info
                                                       : NULL;
}
