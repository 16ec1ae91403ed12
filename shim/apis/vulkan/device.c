/* Creating and destroying a device. */
#include "apis/vulkan/recording.h"
#include "base/options.h"

#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

/* A request with VK_EXT_host_query_reset added. */
struct widened_request {
    VkDeviceCreateInfo info;
    VkPhysicalDeviceHostQueryResetFeatures feature;
    const char **extensions;
};

static bool enables(const VkDeviceCreateInfo *info, const char *extension)
{
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        if (strcmp(info->ppEnabledExtensionNames[i], extension) == 0)
            return true;
    return false;
}

static bool may_use_multiview(const VkDeviceCreateInfo *info)
{
    const VkPhysicalDeviceVulkan11Features *all =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    const VkPhysicalDeviceMultiviewFeatures *one =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES);

    return (all && all->multiview) || (one && one->multiview) ||
           enables(info, VK_KHR_MULTIVIEW_EXTENSION_NAME);
}

static bool binds_unfollowed(const VkDeviceCreateInfo *info)
{
    static const char *const extensions[] = {"VK_NV_device_generated_commands", "VK_NVX_image_view_handle",
                                             "VK_EXT_descriptor_heap"};

    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (enables(info, extensions[i]))
            return true;
    return false;
}

static bool has_transfer_only_queue(const struct gpu *gpu, const VkDeviceCreateInfo *info)
{
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        uint32_t family = info->pQueueCreateInfos[i].queueFamilyIndex;

        if (family < FAMILY_LIMIT &&
            !(gpu->families[family].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT)))
            return true;
    }
    return false;
}

/* A transfer queue cannot reset queries, so timing it needs the host to. The feature is turned
 * on unless the program has a structure for it, which is not ours to change. */
static const VkDeviceCreateInfo *
allow_host_reset(struct logical_device *device, const VkDeviceCreateInfo *info, struct widened_request *wider)
{
    const VkPhysicalDeviceVulkan12Features *all =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    const VkPhysicalDeviceHostQueryResetFeatures *one =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
    const struct instance_api *api = &device->instance->api;

    device->resets_on_host = (all && all->hostQueryReset) || (one && one->hostQueryReset);
    if (all || one || !has_transfer_only_queue(device->gpu, info) || !api->properties2 ||
        !vulkan_has_extension(api, device->physical, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME) ||
        !(wider->extensions = calloc(info->enabledExtensionCount + 1, sizeof *wider->extensions)))
        return info;

    wider->info = *info;
    wider->feature = (VkPhysicalDeviceHostQueryResetFeatures){
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES, (void *)info->pNext, VK_TRUE};
    wider->info.pNext = &wider->feature;
    wider->info.ppEnabledExtensionNames = wider->extensions;
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
        wider->extensions[i] = info->ppEnabledExtensionNames[i];
    device->resets_on_host = true;
    device->added_host_reset = !enables(info, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME);
    if (device->added_host_reset)
        wider->extensions[wider->info.enabledExtensionCount++] = VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME;
    return &wider->info;
}

static void record_device(struct logical_device *device)
{
    const struct instance *instance = device->instance;

    device_seen(&device->gpu->device, true);
    object_created(&(struct object_spec){
        .id = ID(KIND_DEVICE, device->handle),
        .space = space_of(KIND_DEVICE),
        .owner = child_id(&instance->registered, KIND_INSTANCE, (uintptr_t)instance->handle),
        .address = (uintptr_t)device->handle});
}

static VkResult create_below(struct logical_device *device, VkLayerDeviceCreateInfo *link,
                             const VkDeviceCreateInfo *info, ALLOCATOR, VkDevice *made)
{
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(
        device->instance->handle, "vkCreateDevice");
    struct widened_request wider = {0};

    device->lookup = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkResult result = create(device->physical,
                             options.timing && device->gpu ? allow_host_reset(device, info, &wider) : info,
                             allocator, made);
    free(wider.extensions);
    return result;
}

VkResult VKAPI_CALL layer_create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info, ALLOCATOR,
                                        VkDevice *made)
{
    VkLayerDeviceCreateInfo *link = find_layer_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);

    IN_DRIVER("vkCreateDevice");
    struct logical_device *device = link ? device_reserve() : NULL;
    if (!device) /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): it misses the cleanup. */
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    device->physical = physical;
    device->instance = instance_of(physical);
    device->may_use_multiview = may_use_multiview(info);
    if (!device->instance->registered.is_drivers && !(device->gpu = gpu_open(device->instance, physical)))
        account_note_gap(GAP_NO_MEMORY);
    device->registered.is_drivers = !device->gpu;

    VkResult result = create_below(device, link, info, allocator, made);
    if (result != VK_SUCCESS) {
        registered_retire(&device->registered);
        return result;
    }
    device->handle = *made;
    device->binds_unfollowed = binds_unfollowed(info);
    device_load_api(device);
    registered_publish(&device->registered, *made);
    if (device->gpu)
        record_device(device);
    return result;
}

/* Children that are still live stay in the account: nothing promises that they are freed. */
void VKAPI_CALL layer_destroy_device(VkDevice handle, ALLOCATOR)
{
    struct logical_device *device = device_of(handle);
    PFN_vkDestroyDevice destroy = device->api.vkDestroyDevice;

    IN_DRIVER("vkDestroyDevice");
    object_released(ID(KIND_DEVICE, device->handle));
    {
        HOLD(&device->lock);
        details_clear(device);
        submitters_clear(device);
    }
    registered_retire(&device->registered);
    if (destroy)
        destroy(handle, allocator);
}

PFN_vkVoidFunction VKAPI_CALL layer_get_device_function(VkDevice handle, const char *name)
{
    const struct logical_device *device = device_of(handle);

    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)layer_get_device_function;
    if (strcmp(name, "vkDestroyDevice") == 0)
        return (PFN_vkVoidFunction)layer_destroy_device;
    if (!device || (device->added_host_reset && strcmp(name, "vkResetQueryPoolEXT") == 0))
        return NULL;

    PFN_vkVoidFunction below = device->lookup(handle, name);
    PFN_vkVoidFunction hook = below && !device->registered.is_drivers ? device_hook(name) : NULL;
    return hook ? hook : below;
}
