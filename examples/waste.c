/* Two stages on an OpenCL device. The first stage's 48 MiB is held until the end, and
 * `memprof view --waste` says what freeing it sooner would save. "waste fixed" follows that advice. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

enum { MIB = 1 << 20 };

static cl_context context;
static cl_command_queue queue;

static cl_mem run_stage(size_t size)
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL);
    int result = 7;

    clEnqueueFillBuffer(queue, buffer, &result, sizeof result, 0, size, 0, NULL, NULL);
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL);
    return buffer;
}

int main(int argc, char **argv)
{
    int fixed = argc > 1;
    cl_platform_id platform;
    cl_device_id device;

    if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
        fprintf(stderr, "%s: there is no OpenCL device\n", argv[0]);
        return 1;
    }
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);

    cl_mem decoded = run_stage(48 * MIB);
    if (fixed)
        clReleaseMemObject(decoded);
    clReleaseMemObject(run_stage(32 * MIB));
    if (!fixed)
        clReleaseMemObject(decoded);

    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
