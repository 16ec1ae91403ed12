/* Physical devices, with their memory types and queues. */
#include "apis/vulkan/layer.h"
#include "base/arena.h"
#include "base/text.h"

static struct lock lock;
static struct gpu *gpus;

static void describe_type(struct gpu *gpu, uint32_t index, VkMemoryType type)
{
    bool on_device = type.propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
    char name[96];

    TEXT_SET(name, "Vulkan type %u, heap %u (%s%s%s)", index, type.heapIndex,
             on_device ? "device-local" : "host",
             on_device && type.propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT ? ", host-visible" : "",
             type.propertyFlags & VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT ? ", lazy" : "");
    gpu->lazy_types |= type.propertyFlags & VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT ? 1U << index : 0;
    gpu->heap_of_type[index] = type.heapIndex % HEAP_LIMIT;
    gpu->types[index] = (struct space){.api = "vulkan",
                                       .name = arena_copy_text(name),
                                       .object = "memory",
                                       .placement = on_device ? PLACEMENT_ACCELERATOR : PLACEMENT_HOST,
                                       .device = &gpu->device,
                                       .capacity = gpu->device.facts.heaps[gpu->heap_of_type[index]].size};
}

static struct gpu *new_gpu(const struct instance_api *api, VkPhysicalDevice physical,
                           const struct device_facts *facts)
{
    struct gpu *gpu = ARENA_NEW(struct gpu);
    VkPhysicalDeviceMemoryProperties memory;
    VkPhysicalDeviceProperties properties;
    uint32_t family_count = 0;

    if (!gpu)
        return NULL;
    gpu->device.facts = *facts;
    api->memory(physical, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        describe_type(gpu, i, memory.memoryTypes[i]);
    gpu->imports = (struct space){.api = "vulkan",
                                  .name = "Vulkan imports",
                                  .object = "memory",
                                  .role = ROLE_ALIAS,
                                  .device = &gpu->device};

    gpu->swapchains = (struct space){.api = "vulkan",
                                     .name = "Vulkan swapchain images",
                                     .object = "memory",
                                     .placement = PLACEMENT_ACCELERATOR,
                                     .device = &gpu->device,
                                     .estimated = true};
    api->properties(physical, &properties);
    gpu->nanos_per_tick = properties.limits.timestampPeriod;
    api->families(physical, &family_count, NULL);
    family_count = (uint32_t)min_u64(family_count, FAMILY_LIMIT);
    api->families(physical, &family_count, gpu->families);
    return gpu;
}

/* A Vulkan 1.0 instance cannot ask for the UUID. */
static bool is_same_gpu(const struct device_facts *a, const struct device_facts *b)
{
    if (*a->uuid && *b->uuid && (strcmp(a->uuid, b->uuid) != 0 || strcmp(a->pci, b->pci) != 0))
        return false;
    return strcmp(a->name, b->name) == 0 && (a->index == b->index || (*a->pci && *b->pci));
}

static struct gpu *gpu_for(const struct instance_api *api, VkPhysicalDevice physical, uint32_t index)
{
    struct device_facts facts;

    vulkan_describe(api, physical, &facts);
    facts.index = index;

    HOLD(&lock);
    struct gpu *gpu = gpus;
    while (gpu && !is_same_gpu(&gpu->device.facts, &facts))
        gpu = gpu->next;
    if (!gpu && (gpu = new_gpu(api, physical, &facts))) {
        gpu->next = gpus;
        gpus = gpu;
    }
    return gpu;
}

struct gpu *gpu_open(struct instance *instance, VkPhysicalDevice physical)
{
    VkPhysicalDevice all[PHYSICAL_DEVICE_LIMIT];
    uint32_t count = vulkan_list_devices(&instance->api, instance->handle, all);
    struct gpu *opened = NULL;

    for (uint32_t i = 0; i < count; i++) {
        struct gpu *gpu = gpu_for(&instance->api, all[i], i);

        if (gpu)
            device_seen(&gpu->device, false);
        opened = all[i] == physical ? gpu : opened;
    }
    return opened ? opened : gpu_for(&instance->api, physical, count);
}

struct queue *gpu_queue(struct gpu *gpu, uint32_t family, uint32_t index)
{
    HOLD(&lock);
    uint64_t key = (uint64_t)family << 32 | index;
    struct queue *queue = map_get_pointer(&gpu->queues, key);
    VkQueueFlags flags = family < FAMILY_LIMIT ? gpu->families[family].queueFlags : 0;

    if (!queue && (queue = ARENA_NEW(struct queue))) {
        queue->device = &gpu->device;
        queue->kind = flags & VK_QUEUE_GRAPHICS_BIT  ? QUEUE_GRAPHICS
                      : flags & VK_QUEUE_COMPUTE_BIT ? QUEUE_COMPUTE
                                                     : QUEUE_TRANSFER;
        TEXT_SET(queue->name, "family %u, queue %u", family, index);
        map_put(&gpu->queues, key, (uintptr_t)queue);
    }
    return queue;
}
