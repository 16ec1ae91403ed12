/* OpenCL beyond plain buffers. The tests say what each mode must give. */
#include "opencl_setup.h"

#include <CL/cl_ext.h>
#include <memprof.h>

enum { MIB = 1 << 20 };

static void kinds(void)
{
    static _Alignas(4096) char host[8192];
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};

    open_opencl(0);
    cl_mem parent = buffer_of(65536);
    cl_mem all[] = {
        clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 4096}, NULL),
        clCreateImage(
            context, 0, &format,
            &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 64, .buffer = parent},
            NULL, NULL),
        clCreateImage(
            context, 0, &format,
            &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 64, .image_height = 32},
            NULL, NULL),
        clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 3000, NULL, NULL),
        clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host, NULL),
        parent,
    };
    char *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 20000, 0);

    launch_on(all[0], NULL);
    OK(clSetKernelArgSVMPointer(kernel, 0, shared + 1024));
    launch_on(NULL, NULL);
    OK(clEnqueueWriteBuffer(queue, parent, CL_TRUE, 0, 700, host, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, parent, CL_TRUE, 0, 50, host, 0, NULL, NULL));
    clSVMFree(context, shared);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        OK(clReleaseMemObject(all[i]));
    close_opencl();
}

#define EXTENSION(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

/* Needs the mock driver. Leaves the shared allocation behind. */
SITE void usm_and_pipes(void)
{
    open_opencl(0);
    OK(EXTENSION(clMemFreeINTEL)(context, EXTENSION(clHostMemAllocINTEL)(context, NULL, 100, 0, NULL)));
    OK(EXTENSION(clMemBlockingFreeINTEL)(
        context, EXTENSION(clDeviceMemAllocINTEL)(context, device, NULL, 2000, 0, NULL)));
    REQUIRE(EXTENSION(clSharedMemAllocINTEL)(context, device, NULL, 30000, 0, NULL));
    OK(clReleaseMemObject(clCreatePipe(context, 0, 4, 100000, NULL, NULL)));
    close_opencl();
}

/* Launches, then fails to allocate and goes on without the device if there is an argument. */
static void work(void)
{
    char name[64];

    open_opencl(0);
    cl_mem memory = buffer_of(MIB);
    launch_on(memory, NULL);
    if (arguments[0])
        REQUIRE(!buffer_of((size_t)1 << 40));
    OK(clReleaseMemObject(memory));
    close_opencl();

    int use = memprof_device_used(name, sizeof name);
    printf("%d %s\n", use, name);
}

static cl_ulong run_timed(cl_mem memory, int count)
{
    cl_ulong sum = 0;

    for (int i = 0; i < count; i++) {
        cl_event event;
        cl_ulong start;
        cl_ulong end;

        launch_on(memory, &event);
        OK(clWaitForEvents(1, &event));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        OK(clReleaseEvent(event));
        sum += end - start;
    }
    return sum;
}

/* Prints the nanoseconds of its own events under If and under Loop. */
static void control_flow(void)
{
    long began = micros_now();
    cl_ulong loop = 0;

    open_opencl(CL_QUEUE_PROFILING_ENABLE);
    cl_mem memory = buffer_of(MIB);
    long around = -micros_now();

    memprof_op_begin("If");
    memprof_op_begin("then");
    long inside = -micros_now();
    cl_ulong branch = run_timed(memory, 10);

    inside += micros_now();
    memprof_op_end();
    memprof_op_end();
    memprof_op_begin("Loop");
    for (int i = 0; i < 7; i++) {
        MEMPROF_OP("body");
        inside -= micros_now();
        loop += run_timed(memory, 3);
        usleep(5000);
        inside += micros_now();
    }
    memprof_op_end();
    memprof_op_begin("unwaited");
    launch_on(memory, NULL);
    memprof_op_end();
    around += micros_now();
    OK(clReleaseMemObject(memory));
    close_opencl();
    printf("%lu %lu %ld %ld %ld\n", (unsigned long)branch, (unsigned long)loop, inside, around,
           micros_now() - began);
}

/* Prints all that could show that profiling was turned on. */
static void snoop(void)
{
    cl_queue_properties list[8] = {0};
    cl_command_queue_properties flags;
    cl_ulong time;
    cl_event event;
    size_t size;

    open_opencl(0);
    cl_mem memory = buffer_of(MIB);
    cl_command_queue queues[] = {
        queue, clCreateCommandQueueWithProperties(context, device, NULL, NULL),
        clCreateCommandQueueWithProperties(context, device,
                                           (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 0, 0}, NULL)};
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        queue = queues[i];
        launch_on(memory, &event);
        OK(clFinish(queue));
        OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
        OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
        printf("%d %zu %d %d\n", (int)flags, size, (int)list[1],
               clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    }
}

SITE void hoard_events(void)
{
    cl_event events[24];

    open_opencl(0);
    cl_mem memory = buffer_of(MIB);
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        launch_on(memory, &events[i]);
        OK(clFinish(queue));
    }
    for (size_t i = 0; i < COUNT_OF(events); i++)
        OK(clReleaseEvent(events[i]));
    OK(clReleaseMemObject(memory));
    close_opencl();
}

/* Both contexts are left; the program keeps a pointer to only one. */
SITE void contexts(void)
{
    open_opencl(0);
    OK(clRetainContext(context));
    close_opencl();
    KEEP(clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    wipe_stack();
}

/* Waits make steps at first, and then markers take over. */
static void restart_steps(void)
{
    open_opencl(0);
    cl_mem memory = buffer_of(MIB);
    for (int i = 0; i < 5; i++) {
        launch_on(memory, NULL);
        OK(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, sizeof i, &i, 0, NULL, NULL));
        launch_on(memory, NULL);
        OK(clFinish(queue));
    }
    OK(clReleaseMemObject(memory));
    for (long i = 0; i < argument(0); i++)
        memprof_step();
    close_opencl();
}

/* Reads "create SLOT SIZE", "view SLOT PARENT", "retain SLOT 0", "release SLOT 0" and "event SLOT 0". */
static void script(void)
{
    static void *slots[4096];
    static char is_event[4096];
    char line[64];

    open_opencl(0);
    while (fgets(line, sizeof line, stdin)) {
        char *rest = strchr(line, ' ');
        long slot = strtol(rest, &rest, 10);
        size_t number = strtoul(rest, NULL, 10);

        is_event[slot] |= *line == 'e';
        if (*line == 'e')
            slots[slot] = clCreateUserEvent(context, NULL);
        else if (*line == 'c')
            slots[slot] = buffer_of(number);
        else if (*line == 'v')
            slots[slot] = clCreateSubBuffer(slots[number], 0, CL_BUFFER_CREATE_TYPE_REGION,
                                            &(cl_buffer_region){0, 8}, NULL);
        else if (line[2] == 't')
            OK(is_event[slot] ? clRetainEvent(slots[slot]) : clRetainMemObject(slots[slot]));
        else
            OK(is_event[slot] ? clReleaseEvent(slots[slot]) : clReleaseMemObject(slots[slot]));
        REQUIRE(slots[slot]);
    }
    close_opencl();
}

/* Each pattern of waste, and with an argument its twin without the waste. */

static void use_and_release(cl_mem memory)
{
    launch_on(memory, NULL);
    OK(clFinish(queue));
    OK(clReleaseMemObject(memory));
}

static void never_used(void)
{
    open_opencl(0);
    cl_mem extra = buffer_of(3 * MIB);
    cl_mem other = buffer_of(MIB);
    if (arguments[0])
        launch_on(extra, NULL);
    use_and_release(other);
    if (arguments[0])
        launch_on(extra, NULL);
    OK(clReleaseMemObject(extra));
    close_opencl();
}

static void allocated_early(void)
{
    open_opencl(0);
    cl_mem later = arguments[0] ? NULL : buffer_of(3 * MIB);
    use_and_release(buffer_of(4 * MIB));
    use_and_release(later ? later : buffer_of(3 * MIB));
    close_opencl();
}

static void held_late(void)
{
    open_opencl(0);
    cl_mem first = buffer_of(3 * MIB);
    launch_on(first, NULL);
    if (arguments[0])
        OK(clReleaseMemObject(first));
    use_and_release(buffer_of(4 * MIB));
    if (!arguments[0])
        OK(clReleaseMemObject(first));
    close_opencl();
}

static void recreated(void)
{
    open_opencl(0);
    for (size_t i = 0; i < 12; i++)
        use_and_release(buffer_of(MIB + (arguments[0] ? 4096 * i : 0)));
    close_opencl();
}

static void never_read(void)
{
    open_opencl(0);
    cl_mem target = buffer_of(3 * MIB);
    for (int i = 0; i < 5; i++)
        OK(clEnqueueWriteBuffer(queue, target, CL_TRUE, 0, sizeof i, &i, 0, NULL, NULL));
    if (arguments[0])
        launch_on(target, NULL);
    OK(clReleaseMemObject(target));
    close_opencl();
}

static void unknown(void)
{
    open_opencl(0);
    clSVMFree(context, arguments[0] ? NULL : clSVMAlloc(context, CL_MEM_READ_WRITE, MIB, 0));
    close_opencl();
}

static void *work_on_own_queue(void *unused)
{
    cl_command_queue own_queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel own_kernel = clCreateKernel(program, "touch", NULL);

    for (int round = 0; round < 50; round++) {
        MEMPROF_OP("round");
        cl_mem memory = buffer_of(4096);
        void *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 1024, 0);
        cl_event event;

        OK(clRetainMemObject(memory));
        OK(round % 2 ? clSetKernelArg(own_kernel, 0, sizeof(cl_mem), &memory)
                     : clSetKernelArgSVMPointer(own_kernel, 0, shared));
        OK(clEnqueueNDRangeKernel(own_queue, own_kernel, 1, NULL, &(size_t){256}, NULL, 0, NULL, &event));
        OK(clFinish(own_queue));
        OK(clReleaseEvent(event) | clReleaseMemObject(memory) | clReleaseMemObject(memory));
        clSVMFree(context, shared);
    }
    OK(clReleaseKernel(own_kernel) | clReleaseCommandQueue(own_queue));
    return unused;
}

/* 400 allocations of 1,024,000 bytes in all, and 200 launches. */
static void threads(void)
{
    open_opencl(0);
    on_four_threads(work_on_own_queue);
    close_opencl();
}

MODES(MODE(threads), MODE(kinds), MODE(usm_and_pipes), MODE(work), MODE(control_flow), MODE(snoop),
      MODE(hoard_events), MODE(contexts), MODE(restart_steps), MODE(script), MODE(never_used),
      MODE(allocated_early), MODE(held_late), MODE(recreated), MODE(never_read), MODE(unknown))
