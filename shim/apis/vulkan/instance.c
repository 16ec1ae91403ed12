/* The layer's entry point, and instances with the objects that belong to them. */
#include "apis/vulkan/layer.h"
#include "base/loaded.h"
#include "base/text.h"

#include <vulkan/vk_layer.h>

typedef VkResult create_function(VkInstance handle, const void *info, ALLOCATOR, uint64_t *made);
typedef void destroy_function(VkInstance handle, uint64_t child, ALLOCATOR);

static void instance_load_functions(struct instance *instance);

static void record(const struct instance *instance, enum kind kind, uint64_t handle)
{
    const struct registered *parent = &instance->registered;

    if (!parent->is_drivers)
        object_created(&(struct object_spec){
            .id = child_id(parent, kind, handle),
            .space = space_of(kind),
            .may_repeat = true,
            .owner = kind == KIND_INSTANCE ? 0 : child_id(parent, KIND_INSTANCE, (uintptr_t)instance->handle),
            .address = kind == KIND_INSTANCE ? handle : 0});
}

/* The loader may have been bundled under another name. */
static bool is_called_by_driver(void)
{
    struct loaded module;

    return guest.driver_call ||
           (outermost_driver(&module) && !loaded_symbol(&module, "vkEnumerateInstanceLayerProperties"));
}

static VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info, ALLOCATOR, VkInstance *made)
{
    bool is_drivers = is_called_by_driver();
    VkLayerInstanceCreateInfo *link =
        find_layer_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);

    IN_DRIVER("vkCreateInstance");
    struct instance *instance = link ? instance_reserve() : NULL;
    if (!instance) /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): it misses the cleanup. */
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    instance->lookup = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    VkResult result =
        ((PFN_vkCreateInstance)instance->lookup(NULL, "vkCreateInstance"))(info, allocator, made);
    if (result != VK_SUCCESS) {
        registered_retire(&instance->registered);
        return result;
    }
    instance->handle = *made;
    instance->registered.is_drivers = is_drivers;
    vulkan_load_instance_api(&instance->api, instance->lookup, *made,
                             info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0);
    instance_load_functions(instance);
    instance_load_device_functions(instance);
    registered_publish(&instance->registered, *made);
    record(instance, KIND_INSTANCE, (uintptr_t)*made);
    return result;
}

/* X(name, kind) */
// clang-format off
#define INSTANCE_CREATES(X) \
    X(vkCreateXcbSurfaceKHR, KIND_SURFACE) X(vkCreateXlibSurfaceKHR, KIND_SURFACE) \
    X(vkCreateWaylandSurfaceKHR, KIND_SURFACE) X(vkCreateDisplayPlaneSurfaceKHR, KIND_SURFACE) \
    X(vkCreateHeadlessSurfaceEXT, KIND_SURFACE) X(vkCreateDebugUtilsMessengerEXT, KIND_MESSENGER) \
    X(vkCreateDebugReportCallbackEXT, KIND_REPORT_CALLBACK)
// clang-format on
#define INSTANCE_DESTROYS(X)                           \
    X(vkDestroySurfaceKHR, KIND_SURFACE)               \
    X(vkDestroyDebugUtilsMessengerEXT, KIND_MESSENGER) \
    X(vkDestroyDebugReportCallbackEXT, KIND_REPORT_CALLBACK)

#define FUNCTION_ID(name, kind) BELOW_##name,
enum { INSTANCE_CREATES(FUNCTION_ID) INSTANCE_DESTROYS(FUNCTION_ID) BELOW_vkDestroyInstance, BELOW_COUNT };
_Static_assert(BELOW_COUNT <= COUNT_OF(((struct instance *)0)->below), "struct instance has room for them");

static void VKAPI_CALL destroy_instance(VkInstance handle, ALLOCATOR)
{
    struct instance *instance = instance_of(handle);
    PFN_vkDestroyInstance destroy = (PFN_vkDestroyInstance)instance->below[BELOW_vkDestroyInstance];

    IN_DRIVER("vkDestroyInstance");
    object_released(child_id(&instance->registered, KIND_INSTANCE, (uintptr_t)instance->handle));
    registered_retire(&instance->registered);
    destroy(handle, allocator);
}

#define DEFINE_CREATE(name, kind)                                                                          \
    static VkResult VKAPI_CALL hook_##name(VkInstance handle, const void *info, ALLOCATOR, uint64_t *made) \
    {                                                                                                      \
        struct instance *instance = instance_of(handle);                                                   \
        union callback_info copy;                                                                          \
                                                                                                           \
        IN_DRIVER(#name);                                                                                  \
        VkResult result = ((create_function *)instance->below[BELOW_##name])(                              \
            handle, wrap_callback(kind, info, &copy), allocator, made);                                    \
        if (result == VK_SUCCESS)                                                                          \
            record(instance, kind, *made);                                                                 \
        return result;                                                                                     \
    }

#define DEFINE_DESTROY(name, kind)                                                     \
    static void VKAPI_CALL hook_##name(VkInstance handle, uint64_t child, ALLOCATOR)   \
    {                                                                                  \
        struct instance *instance = instance_of(handle);                               \
                                                                                       \
        IN_DRIVER(#name);                                                              \
        object_released(child_id(&instance->registered, kind, child));                 \
        ((destroy_function *)instance->below[BELOW_##name])(handle, child, allocator); \
    }

INSTANCE_CREATES(DEFINE_CREATE)
INSTANCE_DESTROYS(DEFINE_DESTROY)

#define FUNCTION_ROW(name, kind) {#name, (PFN_vkVoidFunction)hook_##name},
static const struct {
    const char *name;
    PFN_vkVoidFunction hook;
} functions[BELOW_COUNT] = {INSTANCE_CREATES(FUNCTION_ROW) INSTANCE_DESTROYS(FUNCTION_ROW){
    "vkDestroyInstance", (PFN_vkVoidFunction)destroy_instance}};

/* Now, because the loader's own lookup later answers with the top of the chain, which is us. */
static void instance_load_functions(struct instance *instance)
{
    for (size_t i = 0; i < BELOW_COUNT; i++)
        instance->below[i] = instance->lookup(instance->handle, functions[i].name);
}

static PFN_vkVoidFunction VKAPI_CALL get_instance_function(VkInstance handle, const char *name)
{
    if (strcmp(name, "vkGetInstanceProcAddr") == 0)
        return (PFN_vkVoidFunction)get_instance_function;
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)create_instance;
    if (strcmp(name, "vkCreateDevice") == 0)
        return (PFN_vkVoidFunction)layer_create_device;

    struct instance *instance = handle ? instance_of(handle) : NULL;
    PFN_vkVoidFunction below = instance ? instance->lookup(handle, name) : NULL;
    for (size_t i = 0; below && i < BELOW_COUNT; i++)
        if (strcmp(name, functions[i].name) == 0)
            return functions[i].hook;

    PFN_vkVoidFunction hook =
        below && !instance->registered.is_drivers ? device_hook_for_instance(instance, name) : NULL;
    return hook ? hook : below;
}

EXPORT VkResult VKAPI_CALL vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
    if (interface->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = get_instance_function;
    interface->pfnGetDeviceProcAddr = layer_get_device_function;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
