/* Level Zero's part of `memprof devices`. It is linked into the tools, not the shim. */
#include "apis/level_zero/descriptor.h"
#include "intercept/workload.h"

enum { DRIVER_LIMIT = 8, DEVICE_LIMIT = 64 };

/* An empty kernel "verify" with one pointer, in SPIR-V. Each line is one instruction. */
// clang-format off
static const uint32_t kernel_code[] = {
    0x07230203, 0x10000, 0, 8, 0,
    0x20011, 4,                           /* Capability Addresses */
    0x20011, 6,                           /* Capability Kernel */
    0x3000e, 2, 2,                        /* MemoryModel Physical64 OpenCL */
    0x5000f, 6, 1, 0x69726576, 0x7966,    /* EntryPoint Kernel */
    0x20013, 2,                           /* TypeVoid */
    0x40015, 3, 32, 0,                    /* TypeInt */
    0x40020, 4, 5, 3,                     /* TypePointer CrossWorkgroup */
    0x40021, 5, 2, 4,                     /* TypeFunction */
    0x50036, 2, 1, 0, 5,                  /* Function */
    0x30037, 4, 6,                        /* FunctionParameter */
    0x200f8, 7,                           /* Label */
    0x100fd,                              /* Return */
    0x10038,                              /* FunctionEnd */
};
// clang-format on

static void *loader;
static uint64_t drivers[DEVICE_LIMIT], devices[DEVICE_LIMIT]; /* by index */
static uint64_t device, context, list, module, kernel, blocks[2];

static void *find(const char *name)
{
    return function_or_refusal(loader, name);
}

static uint32_t list_devices(void)
{
    uint64_t found[DRIVER_LIMIT];
    unsigned driver_count = DRIVER_LIMIT;
    uint32_t total = 0;

    if (!CALL_BY_NAME(loader, zeInit, 0) || !CALL_BY_NAME(loader, zeDriverGet, &driver_count, &found[0]))
        return 0;
    for (unsigned i = 0; i < driver_count && total < DEVICE_LIMIT; i++) {
        unsigned count = DEVICE_LIMIT - total;

        if (CALL_BY_NAME(loader, zeDeviceGet, found[i], &count, &devices[total]))
            while (count-- && total < DEVICE_LIMIT)
                drivers[total++] = found[i];
    }
    return total;
}

const char *zero_survey(device_visitor *visit, void *visitors_context)
{
    struct device_facts facts;

    if (!(loader = dlopen("libze_loader.so.1", RTLD_NOW)))
        return NULL;

    uint32_t count = list_devices();

    for (uint32_t i = 0; i < count; i++) {
        zero_describe(find, devices[i], &facts);
        facts.index = i;
        visit(&facts, visitors_context);
    }
    return count ? NULL : "the loader (libze_loader.so.1) finds no device";
}

static bool open_device(uint32_t index)
{
    struct zero_queue plain = {{ZERO_CONTEXT}};
    struct zero_queue queue = {{ZERO_QUEUE}, .mode = ZERO_SYNCHRONOUS};
    struct zero_module code = {{ZERO_MODULE}, .size = sizeof kernel_code, .code = kernel_code};
    struct zero_kernel name = {{ZERO_KERNEL}, .name = "verify"};

    if (!(loader = dlopen("libze_loader.so.1", RTLD_NOW)) || index >= list_devices())
        return false;
    device = devices[index];
    return CALL_BY_NAME(loader, zeContextCreate, drivers[index], &plain, &context) &&
           CALL_BY_NAME(loader, zeCommandListCreateImmediate, context, device, &queue, &list) &&
           CALL_BY_NAME(loader, zeModuleCreate, context, device, &code, &module, NULL) &&
           CALL_BY_NAME(loader, zeKernelCreate, module, &name, &kernel) &&
           CALL_BY_NAME(loader, zeKernelSetGroupSize, kernel, 1U, 1U, 1U);
}

static bool allocate(unsigned block, size_t bytes)
{
    struct zero_queue plain = {{ZERO_DEVICE_MEMORY}};

    return CALL_BY_NAME(loader, zeMemAllocDevice, context, &plain, bytes, sizeof(uint64_t), device,
                        &blocks[block]);
}

static bool upload(unsigned block, const void *data, size_t bytes)
{
    return CALL_BY_NAME(loader, zeCommandListAppendMemoryCopy, list, blocks[block], data, bytes, NULL, 0U,
                        NULL);
}

static bool launch(unsigned block)
{
    struct zero_sizes groups = {1, 1, 1};

    return CALL_BY_NAME(loader, zeKernelSetArgumentValue, kernel, 0U, sizeof blocks[block], &blocks[block]) &&
           CALL_BY_NAME(loader, zeCommandListAppendLaunchKernel, list, kernel, &groups, NULL, 0U, NULL);
}

static bool download(unsigned block, void *data, size_t bytes)
{
    return CALL_BY_NAME(loader, zeCommandListAppendMemoryCopy, list, data, blocks[block], bytes, NULL, 0U,
                        NULL);
}

static void release(unsigned block)
{
    (void)CALL_BY_NAME(loader, zeMemFree, context, blocks[block]);
}

static void close_device(void)
{
    (void)CALL_BY_NAME(loader, zeKernelDestroy, kernel);
    (void)CALL_BY_NAME(loader, zeModuleDestroy, module);
    (void)CALL_BY_NAME(loader, zeCommandListDestroy, list);
    (void)CALL_BY_NAME(loader, zeContextDestroy, context);
}

const struct workload zero_workload = {open_device, allocate, upload,       launch,
                                       download,    release,  close_device, NULL};
