/* Vulkan's part of `memprof devices`. It is linked into the tools, not the shim. */
#include "apis/vulkan/api.h"

#include <dlfcn.h>

#define NO_DRIVER "no driver with a device; install your GPU's Vulkan driver, or mesa-vulkan-drivers"

const char *vulkan_survey(device_visitor *visit, void *context)
{
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    PFN_vkGetInstanceProcAddr lookup = loader ? dlsym(loader, "vkGetInstanceProcAddr") : NULL;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo request = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                    .pApplicationInfo = &application};
    VkPhysicalDevice devices[PHYSICAL_DEVICE_LIMIT];
    struct instance_api api;
    struct device_facts facts;
    VkInstance instance;

    if (!lookup)
        return "no loader (libvulkan.so.1); install libvulkan1";
    if (((PFN_vkCreateInstance)lookup(NULL, "vkCreateInstance"))(&request, NULL, &instance) != VK_SUCCESS)
        return NO_DRIVER;

    vulkan_load_instance_api(&api, lookup, instance, application.apiVersion);
    uint32_t count = vulkan_list_devices(&api, instance, devices);
    for (uint32_t i = 0; i < count; i++) {
        vulkan_describe(&api, devices[i], &facts);
        facts.index = i;
        visit(&facts, context);
    }
    ((PFN_vkDestroyInstance)lookup(instance, "vkDestroyInstance"))(instance, NULL);
    return count ? NULL : NO_DRIVER;
}
