#include "apis/vulkan/api.h"

#include "base/text.h"
#include "ledger/layout.h"

#include <stdlib.h>

#define FIND(name) ((PFN_##name)lookup(instance, #name))

void vulkan_load_instance_api(struct instance_api *api, PFN_vkGetInstanceProcAddr lookup, VkInstance instance,
                              uint32_t version)
{
    bool is_1_1 = version >= VK_API_VERSION_1_1;

    *api = (struct instance_api){
        FIND(vkEnumeratePhysicalDevices),
        FIND(vkEnumerateDeviceExtensionProperties),
        FIND(vkGetPhysicalDeviceProperties),
        FIND(vkGetPhysicalDeviceMemoryProperties),
        FIND(vkGetPhysicalDeviceQueueFamilyProperties),
        is_1_1 ? FIND(vkGetPhysicalDeviceProperties2) : NULL,
        is_1_1 ? FIND(vkGetPhysicalDeviceMemoryProperties2) : NULL,
    };
}

uint32_t vulkan_list_devices(const struct instance_api *api, VkInstance instance,
                             VkPhysicalDevice devices[PHYSICAL_DEVICE_LIMIT])
{
    uint32_t count = 0;

    if (api->enumerate(instance, &count, NULL) != VK_SUCCESS)
        return 0;
    count = (uint32_t)min_u64(count, PHYSICAL_DEVICE_LIMIT);
    return api->enumerate(instance, &count, devices) < 0 ? 0 : count;
}

bool vulkan_has_extension(const struct instance_api *api, VkPhysicalDevice device, const char *name)
{
    uint32_t count = 0;
    bool found = false;

    api->extensions(device, NULL, &count, NULL);

    VkExtensionProperties *list = count ? calloc(count, sizeof *list) : NULL;
    if (list && api->extensions(device, NULL, &count, list) >= 0)
        for (uint32_t i = 0; i < count; i++)
            found |= strcmp(list[i].extensionName, name) == 0;
    free(list);
    return found;
}

static unsigned type_of(VkPhysicalDeviceType type)
{
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return DEVICE_DISCRETE;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return DEVICE_INTEGRATED;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return DEVICE_SOFTWARE;
    default:
        return DEVICE_OTHER;
    }
}

static void describe_identity(const struct instance_api *api, VkPhysicalDevice device,
                              struct device_facts *facts)
{
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    VkPhysicalDeviceIDProperties ids = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = &ids};
    bool has_pci = vulkan_has_extension(api, device, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME);

    ids.pNext = has_pci ? &pci : NULL;
    api->properties2(device, &properties);
    device_set_uuid(facts, ids.deviceUUID);
    if (has_pci)
        device_set_pci(facts, pci.pciDomain, pci.pciBus, pci.pciDevice, pci.pciFunction);
}

static void describe_heaps(const struct instance_api *api, VkPhysicalDevice device, bool is_1_1,
                           struct device_facts *facts)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 memory = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &budget};

    if (is_1_1 && vulkan_has_extension(api, device, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME))
        api->memory2(device, &memory);
    else
        api->memory(device, &memory.memoryProperties);

    facts->heap_count = (uint32_t)min_u64(memory.memoryProperties.memoryHeapCount, HEAP_LIMIT);
    for (uint32_t i = 0; i < facts->heap_count; i++) {
        const VkMemoryHeap *heap = &memory.memoryProperties.memoryHeaps[i];

        facts->heaps[i] = (struct heap_facts){heap->size, budget.heapBudget[i],
                                              heap->flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT};
    }
}

void vulkan_describe(const struct instance_api *api, VkPhysicalDevice device, struct device_facts *facts)
{
    VkPhysicalDeviceProperties properties;

    api->properties(device, &properties);
    *facts = (struct device_facts){.api = "vulkan", .type = type_of(properties.deviceType)};
    TEXT_SET(facts->name, "%s", properties.deviceName);

    bool is_1_1 = api->properties2 && api->memory2 && properties.apiVersion >= VK_API_VERSION_1_1;
    if (is_1_1)
        describe_identity(api, device, facts);
    describe_heaps(api, device, is_1_1, facts);
}

const char *vulkan_error_name(int error)
{
    switch (error) {
        CASE_OF_NAME(VK_ERROR_OUT_OF_HOST_MEMORY);
        CASE_OF_NAME(VK_ERROR_OUT_OF_DEVICE_MEMORY);
        CASE_OF_NAME(VK_ERROR_TOO_MANY_OBJECTS);
    default:
        return NULL;
    }
}
