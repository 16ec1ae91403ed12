/* Describing Vulkan's physical devices, for the layer and for `memprof devices`. */
#ifndef MEMPROF_APIS_VULKAN_API_H
#define MEMPROF_APIS_VULKAN_API_H

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

#include "intercept/api.h"

/* The parts of the descriptor. */
extern const struct layer_offer vulkan_layer;
extern const struct workload vulkan_workload;
const char *vulkan_survey(device_visitor *visit, void *context);

/* NULL unless the code says that there was no room. */
const char *vulkan_error_name(int error);

enum { PHYSICAL_DEVICE_LIMIT = 32 };

struct instance_api {
    PFN_vkEnumeratePhysicalDevices enumerate;
    PFN_vkEnumerateDeviceExtensionProperties extensions;
    PFN_vkGetPhysicalDeviceProperties properties;
    PFN_vkGetPhysicalDeviceMemoryProperties memory;
    PFN_vkGetPhysicalDeviceQueueFamilyProperties families;
    /* NULL unless the instance is of Vulkan 1.1 or later. */
    PFN_vkGetPhysicalDeviceProperties2 properties2;
    PFN_vkGetPhysicalDeviceMemoryProperties2 memory2;
};

void vulkan_load_instance_api(struct instance_api *api, PFN_vkGetInstanceProcAddr lookup, VkInstance instance,
                              uint32_t version);

/* Returns how many there are, up to the limit. */
uint32_t vulkan_list_devices(const struct instance_api *api, VkInstance instance,
                             VkPhysicalDevice devices[PHYSICAL_DEVICE_LIMIT]);

bool vulkan_has_extension(const struct instance_api *api, VkPhysicalDevice device, const char *name);

/* Leaves the index 0. The budgets are those of this moment. */
void vulkan_describe(const struct instance_api *api, VkPhysicalDevice device, struct device_facts *facts);

#endif
