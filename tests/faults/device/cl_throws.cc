// An exception leaves the driver, and the program then loses 1,234 bytes.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <cstdlib>
#include <cstring>

extern "C" void during_flush()
{
    throw 1;
}

__attribute__((noinline)) static void lose()
{
    __asm__ volatile("" : : "r"(malloc(1234)) : "memory");
}

__attribute__((noinline)) static void scrub()
{
    char below[16 << 10];

    explicit_bzero(below, sizeof below);
}

int main()
{
    cl_platform_id platform;
    cl_device_id device;

    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    try {
        clFlush(queue);
        return 1;
    } catch (int) {
        lose();
        scrub();
    }
    clReleaseCommandQueue(queue);
    return clReleaseContext(context);
}
