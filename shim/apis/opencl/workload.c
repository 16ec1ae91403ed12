/* OpenCL's part of `memprof devices --verify`. It is linked into the tools, not the shim. */
#include "intercept/workload.h"
#include "apis/opencl/api.h"

#define CL(name) ((__typeof__(&name))function_or_refusal(loader, #name))

static void *loader;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;
static cl_mem blocks[2];

static void take_if_wanted(cl_device_id id, const struct device_facts *facts, void *index)
{
    if (facts->index == *(const uint32_t *)index)
        device = id;
}

static bool open_device(uint32_t index)
{
    const char *source = "kernel void verify(global int *block) { block[0]++; }";

    if (!(loader = dlopen("libOpenCL.so.1", RTLD_NOW)))
        return false;

    cl_icd_dispatch api = {.clGetPlatformIDs = CL(clGetPlatformIDs),
                           .clGetDeviceIDs = CL(clGetDeviceIDs),
                           .clGetDeviceInfo = CL(clGetDeviceInfo)};

    opencl_each_device(&api, take_if_wanted, &index);
    return device && (context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL)) &&
           (queue = CL(clCreateCommandQueue)(context, device, 0, NULL)) &&
           (program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL)) &&
           CL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS &&
           (kernel = CL(clCreateKernel)(program, "verify", NULL));
}

static bool allocate(unsigned block, size_t bytes)
{
    blocks[block] = CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
    return blocks[block] != NULL;
}

static bool upload(unsigned block, const void *data, size_t bytes)
{
    return CL(clEnqueueWriteBuffer)(queue, blocks[block], CL_TRUE, 0, bytes, data, 0, NULL, NULL) ==
           CL_SUCCESS;
}

static bool launch(unsigned block)
{
    return CL(clSetKernelArg)(kernel, 0, sizeof(cl_mem), &blocks[block]) == CL_SUCCESS &&
           CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL) ==
               CL_SUCCESS;
}

static bool download(unsigned block, void *data, size_t bytes)
{
    return CL(clEnqueueReadBuffer)(queue, blocks[block], CL_TRUE, 0, bytes, data, 0, NULL, NULL) ==
               CL_SUCCESS &&
           CL(clFinish)(queue) == CL_SUCCESS;
}

static void release(unsigned block)
{
    CL(clReleaseMemObject)(blocks[block]);
}

static void close_device(void)
{
    CL(clReleaseKernel)(kernel);
    CL(clReleaseProgram)(program);
    CL(clReleaseCommandQueue)(queue);
    CL(clReleaseContext)(context);
}

const struct workload opencl_workload = {open_device, allocate, upload,       launch,
                                         download,    release,  close_device, NULL};
