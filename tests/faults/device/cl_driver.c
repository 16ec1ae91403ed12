/* An OpenCL 2.0 GPU of 1 GiB that runs nothing. Like the vendors' drivers it also exports the API's own
 * names, so it can stand as a libOpenCL.so.1 too. Build it with -Wl,-Bsymbolic.
 *
 * -DNAME='"..."' names the device. FULL_CODE in the environment is its error for being out of memory.
 * A buffer of more than 4 GiB fails at once, and one of more than 1 GiB when it is first written.
 * With -DAMD it describes itself as ROCm does, with -DTILE=N as one tile of a card, and with -DBUS=N as being
 * on that PCI bus. clFlush calls the program's during_flush, if there is one. With -DDANGLING=N it also
 * frees N bytes, whose address stays in a global. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <stdlib.h>
#include <string.h>

#ifndef NAME
#define NAME "Paper GPU"
#endif

#define MEMORY (1ULL << 30)

struct object {
    cl_icd_dispatch *dispatch;
    int references;
    size_t size;
    char name[32];
    void (*destructor)(void *object, void *data);
    void *data;
};

static cl_icd_dispatch dispatch;
static struct object platform = {&dispatch}, device = {&dispatch};

#define QUERY cl_uint query, size_t room, void *value, size_t *size
#define VALUE(type, it) answer(&(type){it}, sizeof(type), room, value, size)
#define TEXT(text) answer(text, strlen(text) + 1, room, value, size)
#define WAITS cl_uint wait_count, const cl_event *waits, cl_event *event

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

static cl_int full(void)
{
    const char *code = getenv("FULL_CODE");

    return code ? atoi(code) : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

static void *make(size_t size, const char *name, cl_int *error)
{
    struct object *object = size <= 4 * MEMORY ? malloc(sizeof *object) : NULL;

    if (error)
        *error = object ? CL_SUCCESS : full();
    if (object) {
        *object = (struct object){&dispatch, 1, size};
        strncpy(object->name, name, sizeof object->name - 1);
    }
    return object;
}

static cl_int retain(struct object *object)
{
    object->references++;
    return CL_SUCCESS;
}

static cl_int release(struct object *object)
{
    if (--object->references)
        return CL_SUCCESS;
    if (object->destructor)
        object->destructor(object, object->data);
    free(object);
    return CL_SUCCESS;
}

static cl_int set_destructor(struct object *object, void (*destructor)(void *, void *), void *data)
{
    object->destructor = destructor;
    object->data = data;
    return CL_SUCCESS;
}

static cl_int object_info(struct object *object, QUERY)
{
    switch (query) {
    case CL_CONTEXT_DEVICES:
    case CL_QUEUE_DEVICE:
        return VALUE(void *, &device);
    case CL_MEM_SIZE:
        return VALUE(size_t, object->size);
    case CL_MEM_REFERENCE_COUNT:
        return VALUE(cl_uint, object->references);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        return VALUE(cl_int, CL_COMPLETE);
    case CL_KERNEL_FUNCTION_NAME:
        return TEXT(object->name);
    default:
        return CL_INVALID_VALUE;
    }
}

static cl_int succeed(void)
{
    return CL_SUCCESS;
}

static cl_int refuse(void)
{
    return CL_INVALID_OPERATION;
}

static cl_int enqueued(cl_event *event)
{
    if (event)
        *event = make(0, "", NULL);
    return CL_SUCCESS;
}

static cl_int write_buffer(void *queue, struct object *buffer, cl_bool blocking, size_t offset, size_t size,
                           const void *from, WAITS)
{
    return buffer->size > MEMORY ? full() : enqueued(event);
}

static cl_int launch(void *queue, void *kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, WAITS)
{
    return enqueued(event);
}

static void *make_queue(void *context, void *on, cl_ulong properties, cl_int *error)
{
    return make(0, "", error);
}

static void *make_program(void *context, cl_uint count, void *texts, void *lengths, cl_int *error)
{
    return make(0, "", error);
}

static void *make_kernel(void *program, const char *name, cl_int *error)
{
    return make(0, name, error);
}

static void *svm_alloc(void *context, cl_ulong flags, size_t size, cl_uint alignment)
{
    return aligned_alloc(128, size);
}

static void svm_free(void *context, void *pointer)
{
    free(pointer);
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *found, cl_uint *count)
{
    if (room && found)
        *found = (cl_platform_id)&platform;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id handle, QUERY)
{
    return TEXT(query == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd"
                : query == CL_PLATFORM_VERSION  ? "OpenCL 2.0 paper"
                                                : NAME);
}

cl_int clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint room, cl_device_id *found,
                      cl_uint *count)
{
    if (room && found && type & CL_DEVICE_TYPE_GPU)
        *found = (cl_device_id)&device;
    if (count)
        *count = !!(type & CL_DEVICE_TYPE_GPU);
    return type & CL_DEVICE_TYPE_GPU ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceInfo(cl_device_id handle, QUERY)
{
#ifdef AMD
    if (query == CL_DEVICE_TOPOLOGY_AMD)
        return answer((uint8_t[24]){1, [21] = 3}, 24, room, value, size);
    if (query == CL_DEVICE_BOARD_NAME_AMD)
        return TEXT("Radeon Paper");
#endif
#ifdef BUS
    if (query == CL_DEVICE_PCI_BUS_INFO_KHR)
        return answer((cl_uint[]){0, BUS, 0, 0}, 4 * sizeof(cl_uint), room, value, size);
#endif
#ifdef TILE
    if (query == CL_DEVICE_PCI_BUS_INFO_KHR)
        return answer((cl_uint[]){0, 3, 0, 0}, 4 * sizeof(cl_uint), room, value, size);
    if (query == CL_DEVICE_UUID_KHR)
        return answer((uint8_t[16]){7, [15] = TILE}, 16, room, value, size);
#endif
    return query == CL_DEVICE_NAME              ? TEXT(NAME)
           : query == CL_DEVICE_TYPE            ? VALUE(cl_device_type, CL_DEVICE_TYPE_GPU)
           : query == CL_DEVICE_PLATFORM        ? VALUE(void *, &platform)
           : query == CL_DEVICE_GLOBAL_MEM_SIZE ? VALUE(cl_ulong, MEMORY)
                                                : CL_INVALID_VALUE;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *list,
                           void (*notify)(const char *, const void *, size_t, void *), void *data,
                           cl_int *error)
{
    return make(0, "", error);
}

cl_int clGetContextInfo(cl_context context, QUERY)
{
    return object_info((void *)context, query, room, value, size);
}

cl_int clReleaseContext(cl_context context)
{
    return release((void *)context);
}

#ifdef ON_CUDA
int cuMemAlloc_v2(void **made, size_t size);
int cuMemFree_v2(void *address);

static void *cuda_block;
#endif

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *error)
{
#ifdef ON_CUDA
    /* One buffer at a time, in the program's current context. */
    if (cuMemAlloc_v2(&cuda_block, size))
        return NULL;
#endif
    return make(size, "", error);
}

cl_int clReleaseMemObject(cl_mem memory)
{
#ifdef ON_CUDA
    cuMemFree_v2(cuda_block);
#endif
    return release((void *)memory);
}

void *clGetExtensionFunctionAddress(const char *name)
{
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)clGetPlatformIDs
           : strcmp(name, "clGetPlatformInfo") == 0    ? (void *)clGetPlatformInfo
                                                       : NULL;
}

static void *create_buffer_nv(void *context, cl_ulong flags, cl_ulong own_flags, size_t size, void *host,
                              cl_int *error)
{
    return make(size, "", error);
}

static void *find_extension(void *handle, const char *name)
{
    return strcmp(name, "clCreateBufferNV") == 0 || strcmp(name, "clMemAllocPAPER") == 0
               ? (void *)create_buffer_nv
               : NULL;
}

__attribute__((weak)) void during_flush(void);

static void leave_dangling_pointer(void)
{
#ifdef DANGLING
    static void *volatile scratch;

    scratch = malloc(DANGLING);
    free(scratch);
#endif
}

static cl_int flush(void)
{
    if (during_flush)
        during_flush();
    leave_dangling_pointer();
    return CL_SUCCESS;
}

#define AS(name, function) dispatch.name = (void *)function
#define OWN(name) AS(name, name)
#define COUNTED(kind) \
    AS(clRetain##kind, retain), AS(clRelease##kind, release), AS(clGet##kind##Info, object_info)

__attribute__((constructor)) static void fill_dispatch(void)
{
    for (size_t i = 0; i < sizeof dispatch / sizeof(void *); i++)
        ((void **)&dispatch)[i] = (void *)refuse;
    OWN(clGetPlatformInfo), OWN(clGetDeviceIDs), OWN(clGetDeviceInfo), OWN(clCreateContext),
        OWN(clCreateBuffer);
    COUNTED(Context), COUNTED(CommandQueue), COUNTED(MemObject), COUNTED(Program), COUNTED(Kernel),
        COUNTED(Event);
    AS(clCreateCommandQueue, make_queue), AS(clCreateCommandQueueWithProperties, make_queue);
    AS(clCreateProgramWithSource, make_program), AS(clCreateKernel, make_kernel);
    AS(clBuildProgram, succeed), AS(clSetKernelArg, succeed), AS(clFinish, succeed), AS(clFlush, flush);
    AS(clEnqueueWriteBuffer, write_buffer), AS(clEnqueueNDRangeKernel, launch);
    AS(clSVMAlloc, svm_alloc), AS(clSVMFree, svm_free);
    AS(clSetMemObjectDestructorCallback, set_destructor);
    AS(clGetExtensionFunctionAddressForPlatform, find_extension);
}
