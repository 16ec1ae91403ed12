/* A Vulkan driver for the real loader: a laptop's discrete GPU, then its integrated one. It runs
 * nothing and frees nothing. Each has a device heap and a host heap, and graphics, compute and
 * transfer queues. All work starts at one instant; a dispatch takes 1 ms, and a copy 0.25 ms. */
#include "laptop.h"

#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_icd.h>

enum { NANOS_PER_TICK = 10, DISPATCH_TICKS = 100000, COPY_TICKS = 25000, QUERIES = 256 };

struct object {
    uintptr_t loader_data;
    uint64_t value; /* which GPU, a buffer's size, or a command buffer's clock */
    uint64_t stamps[QUERIES];
};

static struct object gpus[] = {{ICD_LOADER_MAGIC, DISCRETE, {0}}, {ICD_LOADER_MAGIC, INTEGRATED, {0}}};

static struct object *make(uint64_t value)
{
    struct object *object = calloc(1, sizeof *object);

    object->loader_data = ICD_LOADER_MAGIC;
    object->value = value;
    return object;
}

static VkResult succeed(void)
{
    return VK_SUCCESS;
}

static VkResult list(const void *items, size_t size, uint32_t total, uint32_t *count, void *out)
{
    *count = out && *count < total ? *count : total;
    if (out)
        memcpy(out, items, size * *count);
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

static VkResult create_instance(const void *info, const void *allocator, struct object **made)
{
    (void)info, (void)allocator;
    *made = make(0);
    return VK_SUCCESS;
}

static VkResult create(struct object *parent, const VkBufferCreateInfo *info, const void *allocator,
                       struct object **made)
{
    (void)allocator;
    *made = make(info->sType == VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO ? info->size : parent->value);
    return VK_SUCCESS;
}

static VkResult create_pipeline(struct object *device, void *cache, uint32_t count, const void *info,
                                const void *allocator, struct object **made)
{
    (void)cache, (void)count;
    return create(device, info, allocator, made);
}

static VkResult allocate_one(struct object *device, const void *info, struct object **made)
{
    return create(device, info, NULL, made);
}

static VkResult allocate_memory(struct object *device, const VkMemoryAllocateInfo *info,
                                const void *allocator, struct object **made)
{
    return info->allocationSize > laptop[device->value].memory
               ? VK_ERROR_OUT_OF_DEVICE_MEMORY
               : create(device, (const void *)info, allocator, made);
}

static VkResult instance_version(uint32_t *version)
{
    *version = VK_API_VERSION_1_1;
    return VK_SUCCESS;
}

static VkResult instance_extensions(const char *layer, uint32_t *count, void *out)
{
    (void)layer;
    return list("", 0, 0, count, out);
}

static VkResult device_extensions(void *gpu, const char *layer, uint32_t *count, void *out)
{
    static const VkExtensionProperties all[] = {{VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 1},
                                                {VK_EXT_MEMORY_BUDGET_EXTENSION_NAME, 1},
                                                {VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME, 1}};

    (void)gpu, (void)layer;
    return list(all, sizeof *all, 3, count, out);
}

static VkResult physical_devices(void *instance, uint32_t *count, void *out)
{
    (void)instance;
    return list((void *[]){&gpus[0], &gpus[1]}, sizeof(void *), 2, count, out);
}

static void families(void *gpu, uint32_t *count, void *out)
{
    static const VkQueueFamilyProperties all[] = {
        {VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 1, 64, {1, 1, 1}},
        {VK_QUEUE_COMPUTE_BIT, 1, 64, {1, 1, 1}},
        {VK_QUEUE_TRANSFER_BIT, 1, 36, {1, 1, 1}}};

    (void)gpu;
    list(all, sizeof *all, 3, count, out);
}

static void properties(struct object *gpu, VkPhysicalDeviceProperties *out)
{
    *out = (VkPhysicalDeviceProperties){.apiVersion = VK_API_VERSION_1_1,
                                        .limits.timestampPeriod = NANOS_PER_TICK,
                                        .deviceType = gpu->value == DISCRETE
                                                          ? VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU
                                                          : VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU};
    memcpy(out->deviceName, laptop[gpu->value].name, strlen(laptop[gpu->value].name));
}

static void properties2(struct object *gpu, VkPhysicalDeviceProperties2 *out)
{
    properties(gpu, &out->properties);
    for (VkBaseOutStructure *item = out->pNext; item; item = item->pNext) {
        if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES)
            memcpy(((VkPhysicalDeviceIDProperties *)item)->deviceUUID, laptop[gpu->value].uuid, VK_UUID_SIZE);
        if (item->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT)
            ((VkPhysicalDevicePCIBusInfoPropertiesEXT *)item)->pciBus = laptop[gpu->value].bus;
    }
}

static void memory(struct object *gpu, VkPhysicalDeviceMemoryProperties *out)
{
    *out = (VkPhysicalDeviceMemoryProperties){
        3,
        {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0},
         {VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, 1},
         {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT, 0}},
        2,
        {{laptop[gpu->value].memory, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {16ULL << 30, 0}}};
}

static void memory2(struct object *gpu, VkPhysicalDeviceMemoryProperties2 *out)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = out->pNext;

    memory(gpu, &out->memoryProperties);
    for (int i = 0; budget && i < 2; i++)
        budget->heapBudget[i] = out->memoryProperties.memoryHeaps[i].size / 2;
}

static void get_queue(void *device, uint32_t family, uint32_t index, struct object **queue)
{
    (void)device, (void)index;
    *queue = make(family);
}

static void buffer_needs(void *device, struct object *buffer, VkMemoryRequirements *needs)
{
    (void)device;
    *needs = (VkMemoryRequirements){buffer->value, 1, 7};
}

static void dispatch(struct object *commands)
{
    commands->value += DISPATCH_TICKS;
}

static void copy(struct object *commands)
{
    commands->value += COPY_TICKS;
}

static void stamp(struct object *commands, VkFlags stage, struct object *pool, uint32_t query)
{
    (void)stage;
    pool->stamps[query] = commands->value;
}

static VkResult results(void *device, struct object *pool, uint32_t first, uint32_t count, size_t size,
                        void *out)
{
    (void)device, (void)size;
    memcpy(out, pool->stamps + first, count * sizeof *pool->stamps);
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
        {"vkGetPhysicalDeviceQueueFamilyProperties", families},
        {"vkGetPhysicalDeviceProperties", properties},
        {"vkGetPhysicalDeviceProperties2", properties2},
        {"vkGetPhysicalDeviceMemoryProperties", memory},
        {"vkGetPhysicalDeviceMemoryProperties2", memory2},
        {"vkGetDeviceProcAddr", vk_icdGetInstanceProcAddr},
        {"vkGetDeviceQueue", get_queue},
        {"vkAllocateMemory", allocate_memory},
        {"vkAllocateCommandBuffers", allocate_one},
        {"vkAllocateDescriptorSets", allocate_one},
        {"vkCreateComputePipelines", create_pipeline},
        {"vkGetBufferMemoryRequirements", buffer_needs},
        {"vkCmdDispatch", dispatch},
        {"vkCmdCopyBuffer", copy},
        {"vkCmdWriteTimestamp", stamp},
        {"vkGetQueryPoolResults", results},
        {"vkEnumeratePhysicalDeviceGroups", NULL},
        {"vkEnumeratePhysicalDeviceGroupsKHR", NULL},
    };

    (void)instance;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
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
