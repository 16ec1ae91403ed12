#include "apis/cuda/cuda.h"
#include "intercept/entries.h"

static struct gpu_calls shared_calls;
static struct cuda_calls own_calls;
static bool found;

struct runtime cuda_runtime = {"cuda", "CUDA", cuda_error_name, &shared_calls};

struct api_library cuda_library = {CUDA_LIBRARIES};

static void *find(const char *name)
{
    return real_function(&cuda_library, name);
}

/* The linker is asked with no lock of ours held, since a constructor may call us with the linker's. */
static COLD void find_calls(void)
{
    struct gpu_calls shared = {
        .create_event = find("cuEventCreate"),
        .record_event = find("cuEventRecord"),
        .query_event = find("cuEventQuery"),
        .time_between = find("cuEventElapsedTime"),
        .destroy_event = find("cuEventDestroy_v2"),
        .get_memory_info = find("cuMemGetInfo_v2"),
        .get_pool = find("cuDeviceGetMemPool"),
        .get_pool_attribute = find("cuMemPoolGetAttribute"),
        .get_nodes = find("cuGraphGetNodes"),
        .get_edges = find("cuGraphGetEdges"),
        .get_device = find("cuCtxGetDevice"),
    };
    struct cuda_calls own = {
        .get_context = find("cuCtxGetCurrent"),
        .get_range = find("cuMemGetAddressRange_v2"),
        .get_name = {find("cuFuncGetName"), find("cuKernelGetName")},
        .get_parameter = {find("cuFuncGetParamInfo"), find("cuKernelGetParamInfo")},
        .get_node_type = find("cuGraphNodeGetType"),
        .get_kernel_node = {find("cuGraphKernelNodeGetParams_v2"), find("cuGraphKernelNodeGetParams")},
        .get_copy_node = find("cuGraphMemcpyNodeGetParams"),
        .get_fill_node = find("cuGraphMemsetNodeGetParams"),
        .get_graph_node = find("cuGraphChildGraphNodeGetGraph"),
        .get_allocation_node = find("cuGraphMemAllocNodeGetParams"),
        .get_free_node = find("cuGraphMemFreeNodeGetParams"),
        .devices = cuda_ordinal_calls(find),
    };

    HOLD(&cuda_runtime.lock);
    if (!found) {
        shared_calls = shared;
        own_calls = own;
        PUBLISH(found, true);
    }
}

const struct cuda_calls *cuda_calls(void)
{
    if (UNLIKELY(!ACQUIRE(found)))
        find_calls();
    return &own_calls;
}
