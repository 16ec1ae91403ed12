/* An OpenCL context with a queue and one kernel, on the device whose index is in TEST_DEVICE. */
#ifndef OPENCL_SETUP_H
#define OPENCL_SETUP_H

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include "testing.h"

#include <CL/cl.h>

#define OK(call) REQUIRE((call) == CL_SUCCESS)

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;

static void open_opencl(cl_command_queue_properties properties)
{
    const char *source = "kernel void touch(global int *data) { data[get_global_id(0)] += 1; }";
    cl_device_id devices[4];

    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, COUNT_OF(devices), devices, NULL));
    const char *chosen = getenv("TEST_DEVICE");
    device = devices[chosen ? strtol(chosen, NULL, 10) : 0];
    REQUIRE(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    REQUIRE(queue = clCreateCommandQueue(context, device, properties, NULL));
    REQUIRE(program = clCreateProgramWithSource(context, 1, &source, NULL, NULL));
    OK(clBuildProgram(program, 1, &device, "", NULL, NULL));
    REQUIRE(kernel = clCreateKernel(program, "touch", NULL));
}

static void close_opencl(void)
{
    OK(clFinish(queue));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
}

static inline __attribute__((always_inline)) cl_mem buffer_of(size_t size)
{
    return kept(clCreateBuffer(context, CL_MEM_READ_WRITE, size, NULL, NULL));
}

static void launch_on(cl_mem memory, cl_event *event)
{
    if (memory)
        OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &memory));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){256}, NULL, 0, NULL, event));
}

#endif
