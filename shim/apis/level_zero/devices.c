#include "apis/level_zero/level_zero.h"

static struct gpu *first;
static uint32_t listed;

/* Their index runs on across drivers, in the order in which the program asks for them. */
struct gpu *zero_gpu(gpu_handle device)
{
    struct gpu *gpu = device ? gpu_find(&zero_runtime, device) : ACQUIRE(first);
    struct device_facts facts;

    if (gpu || !device)
        return gpu;

    struct zero_device properties = zero_describe(zero_function, device, &facts);

    facts.index = __atomic_fetch_add(&listed, 1, __ATOMIC_RELAXED);
    gpu = gpu_add(&zero_runtime, device, &facts);
    zero_clock_described(gpu, &properties);
    if (!facts.index)
        PUBLISH(first, gpu);
    return gpu;
}

void zero_devices_listed(const gpu_handle *devices, unsigned count)
{
    for (unsigned i = 0; devices && i < count; i++)
        zero_gpu(devices[i]);
}

void zero_parts_listed(gpu_handle device, const gpu_handle *parts, unsigned count)
{
    struct gpu *whole = zero_gpu(device);

    HOLD(&zero_runtime.lock);
    for (unsigned i = 0; whole && parts && i < count; i++)
        if (!map_get(&zero_runtime.gpus, parts[i]))
            map_put(&zero_runtime.gpus, parts[i], (uintptr_t)whole);
}
