// Runs a kernel, and then loses 200 blocks on TBB's workers, which Intel's CPU runtime has started.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <cstdlib>
#include <tbb/parallel_for.h>
#include <unistd.h>

static void run_kernel()
{
    const char *source = "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }";
    const size_t count = 1 << 20;
    cl_platform_id platform;
    cl_device_id device;

    if (clGetPlatformIDs(1, &platform, nullptr) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr))
        exit(1);

    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, "fill", nullptr);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, count * sizeof(int), nullptr, nullptr);

    if (clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer) ||
        clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &count, nullptr, 0, nullptr, nullptr) ||
        clFinish(queue))
        exit(1);
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}

__attribute__((noinline)) static void lose_block(void *&place, bool really)
{
    void *block = realloc(place, 1234);

    place = nullptr;
    __asm__ volatile("" : : "r"(block) : "memory");
    if (!really)
        free(block);
}

int main(int argc, char **)
{
    // TBB's own pool keeps addresses that the driver has freed, and so would hide a block that reused one.
    static void *places[200];

    for (void *&place : places)
        place = calloc(1, 1240);
    run_kernel();
    tbb::parallel_for(0, 200, [argc](int i) {
        lose_block(places[i], argc > 1);
        usleep(500);
    });
}
