/* CUDA's part of `memprof devices`. It is linked into the tools, not the shim. */
#include "apis/cuda/descriptor.h"
#include "intercept/workload.h"

/* It adds one to the word that it is given. The driver compiles it for any device since Maxwell. */
static const char kernel_text[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                  ".visible .entry verify(.param .u64 block) {\n"
                                  ".reg .u64 %address; .reg .u32 %word;\n"
                                  "ld.param.u64 %address, [block]; ld.u32 %word, [%address];\n"
                                  "add.u32 %word, %word, 1; st.u32 [%address], %word; ret; }\n";

static void *driver;
static void *module, *kernel;
static uint64_t blocks[2];
static int device;

static void *find(const char *name)
{
    return function_or_refusal(driver, name);
}

const char *cuda_survey(device_visitor *visit, void *context)
{
    if (!(driver = dlopen("libcuda.so.1", RTLD_NOW)))
        return NULL;

    struct ordinal_calls calls = cuda_ordinal_calls(find);

    return CALL_BY_NAME(driver, cuInit, 0) && ordinals_each(&calls, visit, context)
               ? NULL
               : "the driver (libcuda.so.1) finds no device";
}

static bool open_device(uint32_t index)
{
    void *context = NULL;

    driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver && CALL_BY_NAME(driver, cuInit, 0) &&
           CALL_BY_NAME(driver, cuDeviceGet, &device, (int)index) &&
           CALL_BY_NAME(driver, cuDevicePrimaryCtxRetain, &context, device) &&
           CALL_BY_NAME(driver, cuCtxSetCurrent, context) &&
           CALL_BY_NAME(driver, cuModuleLoadData, &module, kernel_text) &&
           CALL_BY_NAME(driver, cuModuleGetFunction, &kernel, module, "verify");
}

static bool allocate(unsigned block, size_t bytes)
{
    return CALL_BY_NAME(driver, cuMemAlloc_v2, &blocks[block], bytes);
}

static bool upload(unsigned block, const void *data, size_t bytes)
{
    return CALL_BY_NAME(driver, cuMemcpyHtoD_v2, blocks[block], data, bytes);
}

static bool launch(unsigned block)
{
    void *parameters[] = {&blocks[block]};

    return CALL_BY_NAME(driver, cuLaunchKernel, kernel, 1U, 1U, 1U, 1U, 1U, 1U, 0U, NULL, &parameters[0],
                        NULL);
}

static bool download(unsigned block, void *data, size_t bytes)
{
    return CALL_BY_NAME(driver, cuMemcpyDtoH_v2, data, blocks[block], bytes);
}

static void release(unsigned block)
{
    (void)CALL_BY_NAME(driver, cuMemFree_v2, blocks[block]);
}

static void close_device(void)
{
    (void)CALL_BY_NAME(driver, cuModuleUnload, module);
    (void)CALL_BY_NAME(driver, cuDevicePrimaryCtxRelease_v2, device);
}

static bool read_usage(uint64_t *bytes)
{
    size_t unused = 0;
    size_t total = 0;
    bool known = CALL_BY_NAME(driver, cuMemGetInfo_v2, &unused, &total);

    *bytes = total - unused;
    return known;
}

const struct workload cuda_workload = {open_device, allocate, upload,       launch,
                                       download,    release,  close_device, read_usage};
