/* HIP's part of `memprof devices`. It is linked into the tools, not the shim. */
#include "apis/hip/descriptor.h"
#include "intercept/workload.h"

static void *runtime;
static void *blocks[2];

static bool open_runtime(void)
{
    const char *const *names = TEXTS("libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                     "libamdhip64.so", "/opt/rocm/lib/libamdhip64.so");

    for (const char *const *name = names; !runtime && *name; name++)
        runtime = dlopen(*name, RTLD_NOW);
    return runtime != NULL;
}

static void *find(const char *name)
{
    return function_or_refusal(runtime, name);
}

const char *hip_survey(device_visitor *visit, void *context)
{
    if (!open_runtime())
        return NULL;

    struct ordinal_calls calls = hip_ordinal_calls(find);

    return ordinals_each(&calls, visit, context) ? NULL : "the runtime (libamdhip64) finds no device";
}

static bool open_device(uint32_t index)
{
    return open_runtime() && CALL_BY_NAME(runtime, hipSetDevice, index);
}

static bool allocate(unsigned block, size_t bytes)
{
    return CALL_BY_NAME(runtime, hipMalloc, &blocks[block], bytes);
}

static bool upload(unsigned block, const void *data, size_t bytes)
{
    return CALL_BY_NAME(runtime, hipMemcpy, blocks[block], data, bytes, HIP_TO_DEVICE);
}

static bool download(unsigned block, void *data, size_t bytes)
{
    return CALL_BY_NAME(runtime, hipMemcpy, data, blocks[block], bytes, HIP_FROM_DEVICE);
}

static void release(unsigned block)
{
    (void)CALL_BY_NAME(runtime, hipFree, blocks[block]);
}

static bool read_usage(uint64_t *bytes)
{
    size_t unused = 0;
    size_t total = 0;
    bool known = CALL_BY_NAME(runtime, hipMemGetInfo, &unused, &total);

    *bytes = total - unused;
    return known;
}

/* A kernel would have to be built for the device's own instruction set. */
const struct workload hip_workload = {open_device, allocate, upload, NULL,
                                      download,    release,  NULL,   read_usage};
