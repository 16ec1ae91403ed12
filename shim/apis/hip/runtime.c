#include "apis/hip/hip.h"
#include "intercept/entries.h"

static struct gpu_calls shared_calls;
static struct hip_calls own_calls;
static bool found;

struct runtime hip_runtime = {"hip", "HIP", hip_error_name, &shared_calls};

struct api_library hip_library = {HIP_LIBRARIES};

static void *find(const char *name)
{
    return real_function(&hip_library, name);
}

/* The linker is asked with no lock of ours held, since a constructor may call us with the linker's. */
static COLD void find_calls(void)
{
    int (*get_version)(int *version) = find("hipRuntimeGetVersion");
    struct gpu_calls shared = {
        .create_event = find("hipEventCreateWithFlags"),
        .record_event = find("hipEventRecord"),
        .query_event = find("hipEventQuery"),
        .time_between = find("hipEventElapsedTime"),
        .destroy_event = find("hipEventDestroy"),
        .get_memory_info = find("hipMemGetInfo"),
        .get_pool = find("hipDeviceGetMemPool"),
        .get_pool_attribute = find("hipMemPoolGetAttribute"),
        .get_nodes = find("hipGraphGetNodes"),
        .get_edges = find("hipGraphGetEdges"),
        .get_device = find("hipGetDevice"),
    };
    struct hip_calls own = {
        .get_node_type = find("hipGraphNodeGetType"),
        .get_kernel_node = find("hipGraphKernelNodeGetParams"),
        .get_copy_node = find("hipGraphMemcpyNodeGetParams"),
        .get_fill_node = find("hipGraphMemsetNodeGetParams"),
        .get_graph_node = find("hipGraphChildGraphNodeGetGraph"),
        .get_allocation_node = find("hipGraphMemAllocNodeGetParams"),
        .get_free_node = find("hipGraphMemFreeNodeGetParams"),
        .devices = hip_ordinal_calls(find),
    };

    get_version(&own.version);
    HOLD(&hip_runtime.lock);
    if (!found) {
        shared_calls = shared;
        own_calls = own;
        PUBLISH(found, true);
    }
}

const struct hip_calls *hip_calls(void)
{
    if (UNLIKELY(!ACQUIRE(found)))
        find_calls();
    return &own_calls;
}

static void add_gpu(const struct device_facts *facts, void *unused)
{
    (void)unused;
    gpu_add(&hip_runtime, facts->index, facts);
}

struct gpu *hip_gpu(int ordinal)
{
    struct gpu *gpu = gpu_find(&hip_runtime, (uint64_t)ordinal);

    if (gpu || ordinal < 0 || gpu_find(&hip_runtime, 0))
        return gpu;
    /* All of them, so that a view can say which stayed idle. */
    ordinals_each(&hip_calls()->devices, add_gpu, NULL);
    return gpu_find(&hip_runtime, (uint64_t)ordinal);
}

struct gpu_context *hip_context(void)
{
    int ordinal = -1;

    hip_calls();
    if (shared_calls.get_device(&ordinal) != 0)
        return NULL;

    struct gpu_context *context = gpu_context_find(&hip_runtime, (gpu_handle)ordinal + 1);

    return context ? context : gpu_context_add(hip_gpu(ordinal), (gpu_handle)ordinal + 1);
}
