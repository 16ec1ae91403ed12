/* A Vulkan driver for one discrete GPU that runs nothing. Memory type 0 is device-local, 1 is on the host,
 * and 2 is lazily allocated and never committed. Every image takes 4 MiB, and a swapchain has three.
 * With -DVERSION_1_4 it has the commands of that version. It lacks the function that LACKS in the environment
 * names. A dispatch takes 1 ms on a counter of 36 bits, which wraps within the first 2,500. It ends the
 * program if a query is touched while a render pass is suspended. */
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_icd.h>

#ifdef VERSION_1_4
#define VERSION VK_MAKE_API_VERSION(0, 1, 4, 0)
#else
#define VERSION VK_API_VERSION_1_3
#endif

#define COUNT(list) (sizeof(list) / sizeof *(list))
#define LIST(all) list(all, sizeof *all, COUNT(all), count, out)

struct object {
    uintptr_t loader_data;
    uint64_t size;
    uint64_t stamps[8];
    char commands[32]; /* q for a query's reset or timestamp, s where a pass is suspended, r where one is
                          resumed */
    int suspends;
};

enum { DISPATCH_TICKS = 1000000 };

static uint64_t ticks = (1ULL << 36) - 2500ULL * DISPATCH_TICKS;

static struct object gpu = {ICD_LOADER_MAGIC}, queue = {ICD_LOADER_MAGIC};

static VkResult list(const void *items, size_t size, uint32_t total, uint32_t *count, void *out)
{
    *count = out && *count < total ? *count : total;
    if (out)
        memcpy(out, items, size * *count);
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

static VkResult make(uint64_t size, struct object **made)
{
    *made = malloc(sizeof **made);
    **made = (struct object){ICD_LOADER_MAGIC, size};
    return VK_SUCCESS;
}

static VkResult succeed(void)
{
    return VK_SUCCESS;
}

static VkResult create_instance(const void *info, const void *allocator, struct object **made)
{
    return make(0, made);
}

static VkResult create(void *parent, const VkBufferCreateInfo *info, const void *allocator,
                       struct object **made)
{
    return make(info->sType == VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO ? info->size : 4 << 20, made);
}

static VkResult create_pipeline(void *device, void *cache, uint32_t count, const void *info,
                                const void *allocator, struct object **made)
{
    return make(0, made);
}

static VkResult allocate_one(void *device, const void *info, struct object **made)
{
    return make(0, made);
}

static VkResult instance_version(uint32_t *version)
{
    *version = VERSION;
    return VK_SUCCESS;
}

static VkResult instance_extensions(const char *layer, uint32_t *count, void *out)
{
    static const VkExtensionProperties all[] = {{"VK_KHR_surface", 1}, {"VK_EXT_headless_surface", 1}};

    return LIST(all);
}

static VkResult device_extensions(void *physical, const char *layer, uint32_t *count, void *out)
{
    static const VkExtensionProperties all[] = {
        {"VK_KHR_swapchain", 1},          {"VK_KHR_video_queue", 1},
        {"VK_KHR_video_decode_queue", 1}, {"VK_KHR_acceleration_structure", 1},
        {"VK_NV_ray_tracing", 1},         {"VK_NV_device_generated_commands", 1},
        {"VK_KHR_maintenance5", 1},       {"VK_EXT_pci_bus_info", 1}};

    return LIST(all);
}

static VkResult physical_devices(void *instance, uint32_t *count, void *out)
{
    void *all[] = {&gpu};

    return LIST(all);
}

static VkResult swapchain_images(void *device, void *swapchain, uint32_t *count, void *out)
{
    static struct object images[] = {{0, 4 << 20}, {0, 4 << 20}, {0, 4 << 20}};
    void *all[] = {&images[0], &images[1], &images[2]};

    return LIST(all);
}

static void families(void *physical, uint32_t *count, void *out)
{
    enum { VIDEO_DECODE = 0x20 };
    static const VkQueueFamilyProperties all[] = {
        {VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_SPARSE_BINDING_BIT | VIDEO_DECODE, 1, 36}};

    LIST(all);
}

static void properties(void *physical, VkPhysicalDeviceProperties *out)
{
    *out = (VkPhysicalDeviceProperties){.apiVersion = VERSION,
                                        .deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
                                        .deviceName = "Paper GPU",
                                        .limits.timestampPeriod = 1};
}

static void properties2(void *physical, VkPhysicalDeviceProperties2 *out)
{
    properties(physical, &out->properties);
    for (VkBaseOutStructure *item = out->pNext; item; item = item->pNext)
        if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT)
            ((VkPhysicalDevicePCIBusInfoPropertiesEXT *)item)->pciBus = 3;
}

static void memory(void *physical, VkPhysicalDeviceMemoryProperties *out)
{
    *out = (VkPhysicalDeviceMemoryProperties){
        3,
        {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
         {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, 1},
         {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT, 0}},
        2,
        {{8ULL << 30, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {16ULL << 30, 0}}};
}

static void memory2(void *physical, VkPhysicalDeviceMemoryProperties2 *out)
{
    memory(physical, &out->memoryProperties);
}

static void get_queue(void *device, uint32_t family, uint32_t index, struct object **found)
{
    *found = &queue;
}

static void needs(void *device, struct object *resource, VkMemoryRequirements *out)
{
    *out = (VkMemoryRequirements){resource->size, 256, 7};
}

static void commitment(void *device, void *block, VkDeviceSize *bytes)
{
    *bytes = 0;
}

static void append(struct object *buffer, const char *commands)
{
    strncat(buffer->commands, commands, sizeof buffer->commands - strlen(buffer->commands) - 1);
}

static VkResult begin(struct object *buffer)
{
    buffer->commands[0] = '\0';
    ticks += DISPATCH_TICKS;
    return VK_SUCCESS;
}

static void dispatch(void)
{
    ticks += DISPATCH_TICKS;
}

static void reset_queries(struct object *buffer)
{
    append(buffer, "q");
}

static void stamp(struct object *buffer, VkFlags stage, struct object *pool, uint32_t query)
{
    append(buffer, "q");
    pool->stamps[query % COUNT(pool->stamps)] = ticks % (1ULL << 36);
}

static VkResult results(void *device, struct object *pool, uint32_t first, uint32_t count, size_t size,
                        uint64_t *out)
{
    for (uint32_t i = 0; i < count; i++)
        out[i] = pool->stamps[i % COUNT(pool->stamps)];
    return VK_SUCCESS;
}

static void begin_rendering(struct object *buffer, const VkRenderingInfo *info)
{
    append(buffer, info->flags & VK_RENDERING_RESUMING_BIT ? "r" : "");
    buffer->suspends = (info->flags & VK_RENDERING_SUSPENDING_BIT) != 0;
}

static void end_rendering(struct object *buffer)
{
    append(buffer, buffer->suspends ? "s" : "");
}

static void execute(struct object *buffer, uint32_t count, struct object **secondaries)
{
    for (uint32_t i = 0; i < count; i++)
        append(buffer, secondaries[i]->commands);
}

static VkResult submit(void *on, uint32_t count, const VkSubmitInfo *batch)
{
    struct object all = {0};

    for (uint32_t i = 0; count && i < batch->commandBufferCount; i++)
        append(&all, ((struct object *)batch->pCommandBuffers[i])->commands);
    if (strstr(all.commands, "sq"))
        exit(9);
    return VK_SUCCESS;
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char *name)
{
    static const struct {
        const char *name;
        void *function;
    } functions[] = {
        {"vkCreateInstance", create_instance},
        {"vkEnumerateInstanceVersion", instance_version},
        {"vkEnumerateInstanceExtensionProperties", instance_extensions},
        {"vkEnumerateDeviceExtensionProperties", device_extensions},
        {"vkEnumeratePhysicalDevices", physical_devices},
        {"vkEnumeratePhysicalDeviceGroups", NULL},
        {"vkEnumeratePhysicalDeviceGroupsKHR", NULL},
        {"vkGetPhysicalDeviceQueueFamilyProperties", families},
        {"vkGetPhysicalDeviceProperties", properties},
        {"vkGetPhysicalDeviceProperties2", properties2},
        {"vkGetPhysicalDeviceMemoryProperties", memory},
        {"vkGetPhysicalDeviceMemoryProperties2", memory2},
        {"vkGetDeviceProcAddr", vk_icdGetInstanceProcAddr},
        {"vkGetDeviceQueue", get_queue},
        {"vkAllocateMemory", create},
        {"vkAllocateCommandBuffers", allocate_one},
        {"vkCreateComputePipelines", create_pipeline},
        {"vkGetBufferMemoryRequirements", needs},
        {"vkGetImageMemoryRequirements", needs},
        {"vkGetDeviceMemoryCommitment", commitment},
        {"vkGetSwapchainImagesKHR", swapchain_images},
        {"vkBeginCommandBuffer", begin},
        {"vkCmdDispatch", dispatch},
        {"vkCmdResetQueryPool", reset_queries},
        {"vkCmdWriteTimestamp", stamp},
        {"vkGetQueryPoolResults", results},
        {"vkCmdBeginRendering", begin_rendering},
        {"vkCmdEndRendering", end_rendering},
        {"vkCmdExecuteCommands", execute},
        {"vkQueueSubmit", submit},
        {"vkAllocateDescriptorSets", allocate_one},
#ifndef VERSION_1_4
        {"vkCmdBindDescriptorSets2", NULL},
#endif
    };

    const char *lacking = getenv("LACKS");

    if (lacking && strcmp(name, lacking) == 0)
        return NULL;
    for (size_t i = 0; i < COUNT(functions); i++)
        if (strcmp(name, functions[i].name) == 0)
            return (PFN_vkVoidFunction)functions[i].function;
    if (strncmp(name, "vk_icd", 6) == 0)
        return NULL;
    return strncmp(name, "vkCreate", 8) == 0 ? (PFN_vkVoidFunction)create : (PFN_vkVoidFunction)succeed;
}

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
    *version = *version < 5 ? *version : 5;
    return VK_SUCCESS;
}
