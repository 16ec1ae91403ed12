#include "apis/opencl/opencl.h"
#include "base/arena.h"
#include "base/map.h"

enum { CONTEXT_DEVICE_LIMIT = 64 };

static struct map devices; /* by the handle of a root device */

/* For a call with a bad context, or when there is no memory. */
static struct opencl_device unknown = {.device.facts = {.api = "opencl", .name = "unknown OpenCL device"}};

static void describe_spaces(struct opencl_device *device)
{
    static const struct space kinds[MEMORY_KINDS] = {
        [MEMORY_DEVICE] = {.name = "OpenCL device memory", .placement = PLACEMENT_ACCELERATOR},
        [MEMORY_PINNED] = {.name = "OpenCL pinned host memory", .placement = PLACEMENT_HOST},
        [MEMORY_ALIAS] = {.name = "OpenCL host pointers and imports",
                          .placement = PLACEMENT_HOST,
                          .role = ROLE_ALIAS},
        [MEMORY_CACHE] = {.name = "OpenCL copies of host pointers",
                          .placement = PLACEMENT_ACCELERATOR,
                          .estimated = true},
    };

    for (unsigned kind = 0; kind < MEMORY_KINDS; kind++) {
        device->spaces[kind] = kinds[kind];
        device->spaces[kind].api = "opencl";
        device->spaces[kind].object = "memory";
        device->spaces[kind].device = device == &unknown ? NULL : &device->device;
    }
    device->spaces[MEMORY_DEVICE].capacity = device->device.facts.heaps[0].size;
}

static struct opencl_device *find(cl_device_id id)
{
    HOLD(&opencl_lock);
    if (!unknown.spaces->api)
        describe_spaces(&unknown);
    return id ? map_get_pointer(&devices, (uintptr_t)id) : &unknown;
}

static void add(cl_device_id id, const struct device_facts *facts, void *unused)
{
    (void)unused;
    HOLD(&opencl_lock);
    struct opencl_device *device = map_get_pointer(&devices, (uintptr_t)id);

    if (!device && (device = ARENA_NEW(struct opencl_device))) {
        device->device.facts = *facts;
        describe_spaces(device);
        map_put(&devices, (uintptr_t)id, (uintptr_t)device);
    }
    if (device)
        device_seen(&device->device, false);
}

static cl_device_id root_of(api_table api, cl_device_id id)
{
    cl_device_id parent = NULL;

    while (api->clGetDeviceInfo(id, CL_DEVICE_PARENT_DEVICE, sizeof parent, &parent, NULL) == CL_SUCCESS &&
           parent && parent != id)
        id = parent;
    return id;
}

struct opencl_device *device_of_id(api_table api, cl_device_id id)
{
    struct opencl_device *device = find(id);
    struct device_facts facts;

    if (device || (device = find(id = root_of(api, id))))
        return device;

    /* All of them, so that a view can say which stayed idle. */
    opencl_each_device(api, add, NULL);
    if (!find(id)) {
        opencl_describe(api, id, &facts);
        add(id, &facts, NULL);
    }
    return find(id) ? find(id) : &unknown;
}

static size_t list_devices(api_table api, cl_context context, cl_device_id ids[CONTEXT_DEVICE_LIMIT])
{
    size_t size = 0;

    if (!context ||
        api->clGetContextInfo(context, CL_CONTEXT_DEVICES, CONTEXT_DEVICE_LIMIT * sizeof(cl_device_id), ids,
                              &size) != CL_SUCCESS)
        return 0;
    return size / sizeof(cl_device_id);
}

struct opencl_device *device_of_context(api_table api, cl_context context)
{
    cl_device_id ids[CONTEXT_DEVICE_LIMIT];
    size_t count = list_devices(api, context, ids);
    struct opencl_device *chosen = device_of_id(api, count ? ids[0] : NULL);

    for (size_t i = 1; i < count && chosen->device.facts.type == DEVICE_SOFTWARE; i++)
        if (device_of_id(api, ids[i])->device.facts.type != DEVICE_SOFTWARE)
            chosen = device_of_id(api, ids[i]);
    return chosen;
}

void context_created(api_table api, cl_context context)
{
    cl_device_id ids[CONTEXT_DEVICE_LIMIT];
    size_t count = list_devices(api, context, ids);

    for (size_t i = 0; i < count; i++)
        device_seen(&device_of_id(api, ids[i])->device, true);
    handle_created(KIND_CONTEXT, context, NULL);
}
