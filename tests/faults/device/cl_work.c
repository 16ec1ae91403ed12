/* cl_work MODE [ARGUMENT]: OpenCL programs with known answers, on the first device. */
#define CL_TARGET_OPENCL_VERSION 300
#include "modes.h"

#include <CL/cl.h>
#include <dlfcn.h>
#include <memprof.h>
#include <stdatomic.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static atomic_int alive;

static void note_deletion(cl_mem memory, void *unused)
{
    alive--;
}

static cl_mem new_buffer(size_t size)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);

    NEED(buffer);
    return buffer;
}

/* The driver itself says when such a buffer is gone. */
static cl_mem watched_buffer(size_t size)
{
    cl_mem buffer = new_buffer(size);

    NEED(!clSetMemObjectDestructorCallback(buffer, note_deletion, NULL));
    alive++;
    return buffer;
}

__attribute__((noinline)) static cl_kernel new_kernel(const char *name)
{
    const char *source = "kernel void gpu_memset(global int *a) { a[get_global_id(0)] = 0; }"
                         "kernel void blur(global int *a) { a[get_global_id(0)] += 1; }"
                         "kernel void sharpen(global int *a) { a[get_global_id(0)] *= 3; }";

    if (!program) {
        program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        NEED(!clBuildProgram(program, 0, NULL, "", NULL, NULL));
    }

    cl_kernel kernel = clCreateKernel(program, name, NULL);
    NEED(kernel);
    return kernel;
}

static void launch(cl_command_queue on, const char *name, cl_mem buffer)
{
    cl_kernel kernel = new_kernel(name);

    NEED(!clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    NEED(!clEnqueueNDRangeKernel(on, kernel, 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL));
    NEED(!clFinish(on));
    clReleaseKernel(kernel);
}

static void idle(void)
{
    clReleaseMemObject(new_buffer(MIB));
}

static void one_launch(void)
{
    cl_mem buffer = new_buffer(MIB);

    launch(queue, "blur", buffer);
    clReleaseMemObject(buffer);
}

/* With "waits", each fill ends before the next buffer is made. */
static void queued_fills(void)
{
    cl_event gate = clCreateUserEvent(context, NULL);
    int waits = strcmp(argument, "waits") == 0;

    for (int i = 0; i < 50; i++) {
        cl_mem buffer = watched_buffer(2 * MIB);

        NEED(!clEnqueueFillBuffer(queue, buffer, &i, sizeof i, 0, 2 * MIB, !waits, waits ? NULL : &gate,
                                  NULL));
        clReleaseMemObject(buffer);
        if (waits)
            clFinish(queue);
    }
    printf("%d alive\n", alive);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clFinish(queue);
    clReleaseEvent(gate);
}

/* With "unmaps", it is a correct program. */
static void mapped_frames(void)
{
    for (int frame = 0; frame < 40; frame++) {
        cl_mem buffer = watched_buffer(MIB);
        char *host = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, MIB, 0, NULL, NULL, NULL);

        NEED(host);
        memset(host, frame, MIB);
        if (strcmp(argument, "unmaps") == 0)
            NEED(!clEnqueueUnmapMemObject(queue, buffer, host, 0, NULL, NULL));
        clFinish(queue);
        clReleaseMemObject(buffer);
        memprof_step();
    }
    printf("%d alive\n", alive);
}

static void leaked_kernels(void)
{
    static const char *volatile names[] = {"blur",    "blur",    "blur",    "sharpen",
                                           "sharpen", "sharpen", "sharpen", "sharpen"};

    for (volatile int i = 0; i < 8; i++)
        new_kernel(names[i]);
}

static void null_context(void)
{
    cl_int error;

    one_launch();
    NEED(!clCreateBuffer(NULL, CL_MEM_READ_WRITE, MIB, NULL, &error) && error == CL_INVALID_CONTEXT);
}

static void full_at_create(void)
{
    one_launch();
    NEED(!clCreateBuffer(context, CL_MEM_READ_WRITE, 8192 * MIB, NULL, NULL));
}

static void full_at_write(void)
{
    cl_mem buffer = new_buffer(2048 * MIB);

    one_launch();
    NEED(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, "data", 0, NULL, NULL) != CL_SUCCESS);
    clReleaseMemObject(buffer);
}

static void cleared_first(void)
{
    cl_mem large = new_buffer(8 * MIB), small = new_buffer(2 * MIB);

    launch(queue, "gpu_memset", large);
    launch(queue, "gpu_memset", small);
    for (int i = 0; i < 10; i++) {
        launch(queue, "blur", large);
        launch(queue, "sharpen", small);
    }
    clReleaseMemObject(large);
    clReleaseMemObject(small);
}

static void many_queues(void)
{
    static cl_command_queue queues[1500];
    cl_mem buffer = new_buffer(MIB);

    for (int i = 0; i < 1500; i++) {
        NEED(queues[i] = clCreateCommandQueueWithProperties(context, device, NULL, NULL));
        launch(queues[i], "blur", buffer);
    }
    for (int i = 0; i < 1500; i++)
        clReleaseCommandQueue(queues[i]);
    clReleaseMemObject(buffer);
}

/* Prints the CPU seconds that ARGUMENT blocks took. */
static void many_svm_blocks(void)
{
    int count = atoi(argument);
    void **blocks = calloc(count, sizeof *blocks);
    double start = cpu_seconds();

    for (int i = 0; i < count; i++)
        NEED(blocks[i] = clSVMAlloc(context, CL_MEM_READ_WRITE, 128, 0));
    for (int i = 0; i < count; i++)
        clSVMFree(context, blocks[i]);
    printf("%f\n", cpu_seconds() - start);
    free(blocks);
}

static void host_pointer(void)
{
    static char host[5 * MIB];
    cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host, NULL);

    launch(queue, "blur", buffer);
    if (!*argument)
        clReleaseMemObject(buffer);
}

/* Fetches the allocator ARGUMENT. With CALL in the environment, loses 7 MiB from it. */
static void vendors_allocator(void)
{
    cl_platform_id platform;

    NEED(!clGetPlatformIDs(1, &platform, NULL));
    cl_mem (*create)(cl_context, cl_ulong, cl_ulong, size_t, void *, cl_int *) =
        clGetExtensionFunctionAddressForPlatform(platform, argument);
    NEED(create && (!getenv("CALL") || create(context, CL_MEM_READ_WRITE, 0, 7 * MIB, NULL, NULL)));
}

/* Ten steps. Together the host and the device hold most in the fifth, though each holds more in another. */
static void apart_and_together(void)
{
    for (int step = 1; step <= 10; step++) {
        void *volatile block = malloc((step == 2 ? 30 : step == 5 ? 20 : 1) * MIB);
        cl_mem buffer = new_buffer((step == 8 ? 30 : step == 5 ? 20 : 1) * MIB);

        memprof_step();
        clReleaseMemObject(buffer);
        free(block);
    }
}

/* Each buffer is released once the event of its fill has been waited for. */
static void waits_by_event(void)
{
    for (int i = 0; i < 50; i++) {
        cl_mem buffer = new_buffer(2 * MIB);
        cl_event done;

        NEED(!clEnqueueFillBuffer(queue, buffer, &i, sizeof i, 0, 2 * MIB, 0, NULL, &done) &&
             !clWaitForEvents(1, &done));
        clReleaseEvent(done);
        clReleaseMemObject(buffer);
    }
}

static void cleared_and_lost(void)
{
    cl_mem buffer = new_buffer(8 * MIB);

    launch(queue, "gpu_memset", buffer);
    launch(queue, "blur", buffer);
}

/* These take the room that the driver's compiler has just freed, and to which its tables still point. */
static void loses_after_compiling(void)
{
    clReleaseKernel(new_kernel("blur"));
    for (int i = 0; i < 3000; i++)
        __asm__ volatile("" : : "r"(malloc(1)) : "memory");
    one_launch();
    puts("done");
}

static void loses_after_flush(void)
{
    clFlush(queue);
    __asm__ volatile("" : : "r"(malloc(999)) : "memory");
}

static void ignore(cl_context gone, void *data)
{
}

/* Only the driver has the callback's data. */
static void gives_data_to_callback(void)
{
    clReleaseKernel(new_kernel("blur"));
    NEED(!clSetContextDestructorCallback(context, ignore, malloc(77)) && !clRetainContext(context));
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {MODE(idle),
                                        MODE(one_launch),
                                        MODE(queued_fills),
                                        MODE(mapped_frames),
                                        MODE(leaked_kernels),
                                        MODE(null_context),
                                        MODE(full_at_create),
                                        MODE(full_at_write),
                                        MODE(cleared_first),
                                        MODE(many_queues),
                                        MODE(many_svm_blocks),
                                        MODE(host_pointer),
                                        MODE(vendors_allocator),
                                        MODE(apart_and_together),
                                        MODE(waits_by_event),
                                        MODE(cleared_and_lost),
                                        MODE(loses_after_compiling),
                                        MODE(loses_after_flush),
                                        MODE(gives_data_to_callback),
                                        {0}};
    const struct mode *mode = choose_mode(modes, argc, argv);
    cl_platform_id platform;

    /* glibc keeps the message until the thread's next call of the kind. */
    if (strcmp(argument, "after a failed dlopen") == 0)
        NEED(!dlopen("libabsent.so", RTLD_NOW) && dlerror());

    NEED(!clGetPlatformIDs(1, &platform, NULL));
    NEED(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    NEED(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    NEED(queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL));
    mode->run();
    if (program)
        clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
