/* A toy inference loop that uses host, OpenCL and Vulkan memory in named scopes. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <memprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

enum { MIB = 1 << 20, STEPS = 16 };

static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;
static VkInstance instance;
static VkDevice display;

static void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "demo: %s failed; `memprof devices` shows what is installed\n", what);
        exit(1);
    }
}

static void open_opencl(void)
{
    const char *source =
        "kernel void matmul(global float *w, global float *y) { y[get_global_id(0)] = w[0]; }";
    cl_platform_id platform;
    cl_device_id device;

    require(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS &&
                clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS,
            "finding an OpenCL device");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);

    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS, "building the kernel");
    kernel = clCreateKernel(program, "matmul", NULL);
    clReleaseProgram(program);
}

static void open_vulkan(void)
{
    VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = 1,
                                      .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo request = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queues};
    VkPhysicalDevice physical;
    uint32_t count = 1;

    require(vkCreateInstance(&(VkInstanceCreateInfo){.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, NULL,
                             &instance) == VK_SUCCESS &&
                vkEnumeratePhysicalDevices(instance, &count, &physical) >= 0 && count &&
                vkCreateDevice(physical, &request, NULL, &display) == VK_SUCCESS,
            "opening a Vulkan device");
}

static char *host_block(size_t size)
{
    char *volatile block = malloc(size);

    require(block != NULL, "malloc");
    return memset(block, 0, size);
}

static void matmul(cl_mem weights)
{
    MEMPROF_OP("matmul");
    cl_mem activations = clCreateBuffer(context, CL_MEM_READ_WRITE, 4 * MIB, NULL, NULL);

    clSetKernelArg(kernel, 0, sizeof(cl_mem), &weights);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &activations);
    require(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){MIB}, NULL, 0, NULL, NULL) == CL_SUCCESS,
            "the launch");
    clFinish(queue);
    clReleaseMemObject(activations);
}

static void infer(cl_mem weights)
{
    MEMPROF_OP("infer");
    char *batch = host_block(2 * MIB);

    matmul(weights);
    free(batch);
}

int main(void)
{
    VkDeviceMemory frame;

    open_opencl();
    open_vulkan();

    memprof_op_begin("load");
    char *vocabulary = host_block(3 * MIB);
    char *file = host_block(16 * MIB);
    cl_mem weights = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 16 * MIB, file, NULL);
    free(file);
    memprof_op_end();

    memprof_op_begin("display");
    require(vkAllocateMemory(display,
                             &(VkMemoryAllocateInfo){.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                                     .allocationSize = 8 * MIB},
                             NULL, &frame) == VK_SUCCESS,
            "vkAllocateMemory");
    memprof_op_end();

    for (int step = 0; step < STEPS; step++) {
        infer(weights);
        memprof_step();
    }

    free(vocabulary);
    vkFreeMemory(display, frame, NULL);
    vkDestroyDevice(display, NULL);
    vkDestroyInstance(instance, NULL);
    clReleaseMemObject(weights);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
