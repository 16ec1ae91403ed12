/* level_zero MODE [ARGUMENT]: programs for Level Zero. Unless LINKED is defined, it opens the loader itself.
 */
#include "../../faults/device/modes.h"

#include <dlfcn.h>
#include <level_zero/ze_api.h>

#ifdef LINKED
#define TRY(name, ...) name(__VA_ARGS__)
#else
#define TRY(name, ...) ((__typeof__(&name))dlsym(dlopen("libze_loader.so.1", RTLD_NOW), #name))(__VA_ARGS__)
#endif
#define ZE(...) NEED(TRY(__VA_ARGS__) == ZE_RESULT_SUCCESS)
#define DESCRIBE(type, name, ...) \
    (&(ze_##type##_desc_t){.stype = ZE_STRUCTURE_TYPE_##name##_DESC, __VA_ARGS__})

static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_kernel_handle_t kernel;
static ze_command_list_handle_t immediate;
static char host[64 * 32 * 4];

__attribute__((noinline)) static char *new_block(size_t size)
{
    void *block;

    ZE(zeMemAllocDevice, context, DESCRIBE(device_mem_alloc, DEVICE_MEM_ALLOC), size, 8, device, &block);
    return block;
}

static void launch(ze_command_list_handle_t list, const void *block, ze_event_handle_t signal)
{
    ZE(zeKernelSetArgumentValue, kernel, 0, sizeof block, &block);
    ZE(zeCommandListAppendLaunchKernel, list, kernel, (&(ze_group_count_t){1, 1, 1}), signal, 0, NULL);
}

/* In each of 20 steps, two launches get 1 MiB. Only the second has an event. */
static void steps(void)
{
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;

    ZE(zeEventPoolCreate, context, DESCRIBE(event_pool, EVENT_POOL, .count = 1), 0, NULL, &pool);
    ZE(zeEventCreate, pool, DESCRIBE(event, EVENT), &event);
    for (int step = 0; step < 20; step++) {
        char *scratch = new_block(MIB);

        ZE(zeCommandListAppendMemoryCopy, immediate, scratch, host, 100, NULL, 0, NULL);
        launch(immediate, scratch + 64, NULL);
        launch(immediate, scratch, event);
        ZE(zeEventHostSynchronize, event, UINT64_MAX);
        ZE(zeEventHostReset, event);
        ZE(zeMemFree, context, scratch);
    }
    ZE(zeEventDestroy, event);
    ZE(zeEventPoolDestroy, pool);
}

/* A list runs five times, and once more when it has been emptied. */
static void lists(void)
{
    char *block = new_block(2 * MIB);
    ze_command_queue_handle_t queue;
    ze_command_list_handle_t list;

    ZE(zeCommandQueueCreate, context, device, DESCRIBE(command_queue, COMMAND_QUEUE), &queue);
    ZE(zeCommandListCreate, context, device, DESCRIBE(command_list, COMMAND_LIST), &list);
    launch(list, block, NULL);
    ZE(zeCommandListAppendMemoryCopy, list, host, block, 200, NULL, 0, NULL);
    for (int i = 0; i < 6; i++) {
        if (i == 5)
            ZE(zeCommandListReset, list);
        ZE(zeCommandQueueExecuteCommandLists, queue, 1, &list, NULL);
        ZE(zeCommandQueueSynchronize, queue, UINT64_MAX);
    }
    ZE(zeCommandListDestroy, list);
    ZE(zeCommandQueueDestroy, queue);
    ZE(zeMemFree, context, block);
}

static void kinds(void)
{
    ze_host_mem_alloc_desc_t *on_host = DESCRIBE(host_mem_alloc, HOST_MEM_ALLOC);
    ze_device_mem_alloc_desc_t *on_device = DESCRIBE(device_mem_alloc, DEVICE_MEM_ALLOC);
    ze_physical_mem_handle_t physical;
    ze_image_handle_t image;
    void *shared, *pinned, *start;

    ZE(zeMemAllocShared, context, on_device, on_host, 3000, 8, NULL, &shared);
    ZE(zeMemAllocHost, context, on_host, 5000, 8, &pinned);
    ZE(zeImageCreate, context, device,
       DESCRIBE(image, IMAGE, .type = ZE_IMAGE_TYPE_2D, .format = {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8},
                .width = 64, .height = 32),
       &image);
    ZE(zeCommandListAppendImageCopyFromMemory, immediate, image, host, NULL, NULL, 0, NULL);
    ZE(zeVirtualMemReserve, context, NULL, 2 * MIB, &start);
    ZE(zePhysicalMemCreate, context, device, DESCRIBE(physical_mem, PHYSICAL_MEM, .size = 2 * MIB),
       &physical);
    ZE(zeVirtualMemMap, context, start, 2 * MIB, physical, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE);
    launch(immediate, start, NULL);
    NEED(TRY(zeMemAllocDevice, context, on_device, 5000 * MIB, 8, device, &(void *){0}) ==
         ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    ZE(zeVirtualMemUnmap, context, start, 2 * MIB);
    ZE(zePhysicalMemDestroy, context, physical);
    ZE(zeImageDestroy, image);
    ZE(zeMemFree, context, pinned);
    ZE(zeMemFree, context, shared);
}

static void lose(void)
{
    new_block(123456);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {MODE(steps), MODE(lists), MODE(kinds), MODE(lose), {0}};
    const struct mode *mode = choose_mode(modes, argc, argv);
    ze_driver_handle_t driver;
    ze_module_handle_t module;

    ZE(zeInit, 0);
    ZE(zeDriverGet, &(uint32_t){1}, &driver);
    ZE(zeDeviceGet, driver, &(uint32_t){1}, &device);
    ZE(zeContextCreate, driver, DESCRIBE(context, CONTEXT), &context);
    ZE(zeCommandListCreateImmediate, context, device, DESCRIBE(command_queue, COMMAND_QUEUE), &immediate);
    ZE(zeModuleCreate, context, device, DESCRIBE(module, MODULE), &module, NULL);
    ZE(zeKernelCreate, module, DESCRIBE(kernel, KERNEL, .pKernelName = "_ZTSZ4mainE3inc"), &kernel);
    mode->run();
    ZE(zeKernelDestroy, kernel);
    ZE(zeModuleDestroy, module);
    ZE(zeCommandListDestroy, immediate);
    ZE(zeContextDestroy, context);
    return 0;
}
