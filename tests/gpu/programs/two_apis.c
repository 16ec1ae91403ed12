/* Holds 3 MiB by CUDA and 5 MiB by OpenCL at once, on the GPU that both list. */
#define CL_TARGET_OPENCL_VERSION 300
#include "../../faults/device/modes.h"

#include <CL/cl.h>

int cuCtxCreate_v2(void **context, unsigned flags, int device);
int cuCtxDestroy_v2(void *context);
int cuMemAlloc_v2(void **made, size_t size);
int cuMemFree_v2(void *address);

int main(void)
{
    cl_platform_id platform;
    cl_device_id device;
    void *cuda, *block;

    NEED(!clGetPlatformIDs(1, &platform, NULL) &&
         !clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    NEED(!cuCtxCreate_v2(&cuda, 0, 0) && !cuMemAlloc_v2(&block, 3 * MIB));

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);

    clReleaseMemObject(clCreateBuffer(context, CL_MEM_READ_WRITE, 5 * MIB, NULL, NULL));
    clReleaseContext(context);
    return cuMemFree_v2(block) || cuCtxDestroy_v2(cuda);
}
