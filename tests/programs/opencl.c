/* OpenCL runs with known answers.
 *
 *   cc -g -O1 opencl.c -o opencl -lOpenCL && ./opencl MODE
 *
 * With -DUSE_DLOPEN it imports no OpenCL symbol, and the answers are the same.
 * Uses the device whose index is in TEST_DEVICE, or the first (OCL_ICD_VENDORS=pocl.icd picks PoCL).
 * Every mode exits with 0, leaking or not; 2 means the run itself went wrong.
 *
 * "clean" holds two 1,048,576 B buffers (create_weights) and does 20 iterations of:
 * create a 262,144 B buffer (create_scratch), launch kernel `scale` once, clFinish,
 * release the buffer. Each other mode is "clean" plus one change, except no-launch.
 * Allocations are buffers with storage of their own; peak is the most bytes the
 * program holds at once.
 *
 *   mode              allocs      bytes       peak  launches  unreleased at exit
 *   clean                 22  7,340,032  2,359,296        20  nothing
 *   leak-buffer           23  7,463,488  2,482,752        20  1 buffer, 123,456 B, create_lost_buffer
 *   leak-event            22  7,340,032  2,359,296        20  1 event, enqueue_lost_event
 *   leak-kernel           22  7,340,032  2,359,296        20  1 kernel, create_lost_kernel
 *   leak-host             22  7,340,032  2,359,296        20  1 malloc, 1 B, lose_host_byte
 *   leak-in-callback      22  7,340,032  2,359,296        20  1 malloc, 777 B, on_event_complete
 *   retained              23  7,540,032  2,559,296        20  1 buffer, 200,000 B, create_shared_buffer
 *   sub-buffer            23  7,864,320  2,883,584        20  1 sub-buffer, 4,096 B, create_lost_sub_buffer,
 *                                                             holding 524,288 B, create_parent_buffer
 *   grow                  42  8,650,752  3,670,016        20  nothing
 *   failed                22  7,340,032  2,359,296        20  nothing
 *   no-launch              1     40,960     40,960         0  nothing
 *
 * leak-in-callback  The driver calls on_event_complete, so the leak is the program's
 *                   although the frames beneath it are the driver's.
 * retained          Created, retained in retain_shared_buffer, released once.
 * sub-buffer        The parent was released; the sub-buffer keeps all of it alive.
 * grow              The only mode that grows: 65,536 B more in each iteration
 *                   (create_history_entry), 1,310,720 B in all, released before exit.
 * failed            One clCreateBuffer fails (create_oversized_buffer); it is not counted.
 * no-launch         A context and one buffer (create_idle_buffer); no queue, no kernel.
 *
 * The program releases its own references to the context, queue and program in every
 * mode. A leaked object keeps them, and the driver's host memory for them, alive.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include "opencl_vulkan.h"

#include <CL/cl.h>
#include <stdatomic.h>

#ifdef USE_DLOPEN
#include <dlfcn.h>

static void *loader_function(const char *name)
{
    return dlsym(dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL), name);
}

#define FOUND(name) ((__typeof__(name) *)loader_function(#name))
#define clBuildProgram FOUND(clBuildProgram)
#define clCreateBuffer FOUND(clCreateBuffer)
#define clCreateCommandQueue FOUND(clCreateCommandQueue)
#define clCreateContext FOUND(clCreateContext)
#define clCreateKernel FOUND(clCreateKernel)
#define clCreateProgramWithSource FOUND(clCreateProgramWithSource)
#define clCreateSubBuffer FOUND(clCreateSubBuffer)
#define clCreateUserEvent FOUND(clCreateUserEvent)
#define clEnqueueMarkerWithWaitList FOUND(clEnqueueMarkerWithWaitList)
#define clEnqueueNDRangeKernel FOUND(clEnqueueNDRangeKernel)
#define clEnqueueReadBuffer FOUND(clEnqueueReadBuffer)
#define clFinish FOUND(clFinish)
#define clGetDeviceIDs FOUND(clGetDeviceIDs)
#define clGetPlatformIDs FOUND(clGetPlatformIDs)
#define clReleaseCommandQueue FOUND(clReleaseCommandQueue)
#define clReleaseContext FOUND(clReleaseContext)
#define clReleaseEvent FOUND(clReleaseEvent)
#define clReleaseKernel FOUND(clReleaseKernel)
#define clReleaseMemObject FOUND(clReleaseMemObject)
#define clReleaseProgram FOUND(clReleaseProgram)
#define clRetainMemObject FOUND(clRetainMemObject)
#define clSetEventCallback FOUND(clSetEventCallback)
#define clSetKernelArg FOUND(clSetKernelArg)
#define clSetUserEventStatus FOUND(clSetUserEventStatus)
#define clWaitForEvents FOUND(clWaitForEvents)
#endif

enum { ITERATIONS = 20, WEIGHTS_BYTES = 1 << 20, SCRATCH_BYTES = 256 << 10 };

static const char *const modes[] = {
    "clean",    "leak-buffer", "leak-event", "leak-kernel", "leak-host", "leak-in-callback",
    "retained", "sub-buffer",  "grow",       "failed",      "no-launch", NULL,
};

static const char *source =
    "__kernel void scale(__global const float *a, __global const float *b, __global float *out)\n"
    "{ size_t i = get_global_id(0); out[i] = a[i] * b[i]; }\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static atomic_int callback_done;
static void *volatile escape; /* keeps the compiler from removing a malloc */

SITE cl_mem create_weights(float value)
{
    static float data[WEIGHTS_BYTES / sizeof(float)];
    cl_int err;
    for (size_t i = 0; i < sizeof data / sizeof *data; i++)
        data[i] = value;
    cl_mem mem = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof data, data, &err);
    CHECK(err);
    return mem;
}

SITE cl_mem create_scratch(void)
{
    cl_int err;
    cl_mem mem = clCreateBuffer(context, CL_MEM_READ_WRITE, SCRATCH_BYTES, NULL, &err);
    CHECK(err);
    return mem;
}

SITE void create_lost_buffer(void)
{
    cl_int err;
    clCreateBuffer(context, CL_MEM_READ_WRITE, 123456, NULL, &err);
    CHECK(err);
}

SITE void enqueue_lost_event(void)
{
    cl_event event;
    CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
    CHECK(clWaitForEvents(1, &event));
}

SITE void create_lost_kernel(void)
{
    cl_int err;
    clCreateKernel(program, "scale", &err);
    CHECK(err);
}

SITE void lose_host_byte(void)
{
    escape = malloc(1);
    escape = NULL;
}

SITE void CL_CALLBACK on_event_complete(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
    escape = malloc(777);
    escape = NULL;
    wipe_stack();
    callback_done = 1;
}

/* The gate holds the read back until the callback is set. */
SITE void run_callback(cl_mem mem)
{
    float value;
    cl_int err;
    cl_event read, gate = clCreateUserEvent(context, &err);
    CHECK(err);
    CHECK(clEnqueueReadBuffer(queue, mem, CL_FALSE, 0, sizeof value, &value, 1, &gate, &read));
    CHECK(clSetEventCallback(read, CL_COMPLETE, on_event_complete, NULL));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
    for (int i = 0; i < 10000 && !callback_done; i++)
        usleep(1000);
    CHECK(!callback_done);
    CHECK(clReleaseEvent(read));
    CHECK(clReleaseEvent(gate));
}

SITE cl_mem create_shared_buffer(void)
{
    cl_int err;
    cl_mem mem = clCreateBuffer(context, CL_MEM_READ_WRITE, 200000, NULL, &err);
    CHECK(err);
    return mem;
}

SITE void retain_shared_buffer(cl_mem mem)
{
    CHECK(clRetainMemObject(mem));
}

SITE cl_mem create_parent_buffer(void)
{
    cl_int err;
    cl_mem mem = clCreateBuffer(context, CL_MEM_READ_WRITE, 512 << 10, NULL, &err);
    CHECK(err);
    return mem;
}

SITE void create_lost_sub_buffer(cl_mem parent)
{
    cl_buffer_region region = {.origin = 8192, .size = 4096};
    cl_int err;
    clCreateSubBuffer(parent, CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region, &err);
    CHECK(err);
}

SITE cl_mem create_history_entry(void)
{
    cl_int err;
    cl_mem mem = clCreateBuffer(context, CL_MEM_READ_WRITE, 64 << 10, NULL, &err);
    CHECK(err);
    return mem;
}

SITE void create_oversized_buffer(void)
{
    cl_int err;
    cl_mem mem = clCreateBuffer(context, CL_MEM_READ_WRITE, (size_t)1 << 50, NULL, &err);
    CHECK(mem != NULL || err == CL_SUCCESS);
}

SITE cl_mem create_idle_buffer(void)
{
    cl_int err;
    cl_mem mem = clCreateBuffer(context, CL_MEM_READ_WRITE, 40960, NULL, &err);
    CHECK(err);
    return mem;
}

SITE void run_iteration(cl_kernel kernel)
{
    size_t items = SCRATCH_BYTES / sizeof(float);
    float last = 0;
    cl_mem scratch = create_scratch();
    CHECK(clSetKernelArg(kernel, 2, sizeof scratch, &scratch));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, scratch, CL_FALSE, SCRATCH_BYTES - sizeof last, sizeof last, &last, 0,
                              NULL, NULL));
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(scratch));
    CHECK(last != 6.0f);
}

SITE void make_one_mistake(cl_mem weights)
{
    if (is("leak-buffer")) {
        create_lost_buffer();
    } else if (is("leak-event")) {
        enqueue_lost_event();
    } else if (is("leak-kernel")) {
        create_lost_kernel();
    } else if (is("leak-host")) {
        lose_host_byte();
        wipe_stack();
    } else if (is("leak-in-callback")) {
        run_callback(weights);
    } else if (is("retained")) {
        cl_mem mem = create_shared_buffer();
        retain_shared_buffer(mem);
        CHECK(clReleaseMemObject(mem));
    } else if (is("sub-buffer")) {
        cl_mem parent = create_parent_buffer();
        create_lost_sub_buffer(parent);
        CHECK(clReleaseMemObject(parent));
    } else if (is("failed")) {
        create_oversized_buffer();
    }
}

SITE void run_workload(void)
{
    cl_mem history[ITERATIONS];
    int history_count = 0;
    cl_int err;

    queue = clCreateCommandQueue(context, device, 0, &err);
    CHECK(err);
    program = clCreateProgramWithSource(context, 1, &source, NULL, &err);
    CHECK(err);
    CHECK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "scale", &err);
    CHECK(err);
    cl_mem a = create_weights(2), b = create_weights(3);
    CHECK(clSetKernelArg(kernel, 0, sizeof a, &a));
    CHECK(clSetKernelArg(kernel, 1, sizeof b, &b));

    make_one_mistake(a);
    for (int i = 0; i < ITERATIONS; i++) {
        if (is("grow"))
            history[history_count++] = create_history_entry();
        run_iteration(kernel);
    }

    while (history_count > 0)
        CHECK(clReleaseMemObject(history[--history_count]));
    CHECK(clReleaseMemObject(a));
    CHECK(clReleaseMemObject(b));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseProgram(program));
    CHECK(clReleaseCommandQueue(queue));
}

/* An index runs on across platforms. */
static void choose_device(void)
{
    const char *wanted = getenv("TEST_DEVICE");
    cl_uint index = wanted ? (cl_uint)strtoul(wanted, NULL, 10) : 0;
    cl_platform_id platforms[16];
    cl_uint platform_count;

    CHECK(clGetPlatformIDs(16, platforms, &platform_count));
    for (cl_uint i = 0; i < platform_count && !device; i++) {
        cl_device_id devices[16];
        cl_uint count = 0;

        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 16, devices, &count);
        if (index < count)
            device = devices[index];
        index -= count;
    }
    CHECK(!device);
}

int main(int argc, char **argv)
{
    cl_int err;

    choose_mode(argc, argv, modes);
    choose_device();
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &err);
    CHECK(err);
    if (is("no-launch"))
        CHECK(clReleaseMemObject(create_idle_buffer()));
    else
        run_workload();
    CHECK(clReleaseContext(context));
    printf("%s: done\n", mode);
    return 0;
}
