/* Turns hooks.def into functions, and hands them to the loader. */
#include "vulkan/recording.h"

#include <string.h>

#define HOOK(name, parameters, arguments, before, after)   \
    static VkResult VKAPI_CALL hook_##name parameters      \
    {                                                      \
        struct logical_device *device = device_of(handle); \
                                                           \
        IN_DRIVER(#name);                                  \
        before;                                            \
        VkResult result = device->api.name arguments;      \
        after;                                             \
        return result;                                     \
    }

#define VOID_HOOK(name, parameters, arguments, before, after) \
    static void VKAPI_CALL hook_##name parameters             \
    {                                                         \
        struct logical_device *device = device_of(handle);    \
                                                              \
        IN_DRIVER(#name);                                     \
        before;                                               \
        device->api.name arguments;                           \
        after;                                                \
    }

#define WHILE_RECORDING(before)                                 \
    struct recording *recording = recording_of(device, handle); \
    if (recording) {                                            \
        before;                                                 \
    }
#define COMMAND(name, parameters, arguments, before)                                         \
    VOID_HOOK(name, (VkCommandBuffer handle, UNPACK parameters), (handle, UNPACK arguments), \
              WHILE_RECORDING(before), )
#define BARE_COMMAND(name, before) \
    VOID_HOOK(name, (VkCommandBuffer handle), (handle), WHILE_RECORDING(before), )

#include "vulkan/hooks.def"

#undef HOOK
#undef VOID_HOOK
#undef COMMAND
#undef BARE_COMMAND
#define HOOK(name, ...) {#name, offsetof(struct device_api, name), (PFN_vkVoidFunction)hook_##name},
#define VOID_HOOK HOOK
#define COMMAND HOOK
#define BARE_COMMAND HOOK
#define CALLED(name) {#name, offsetof(struct device_api, name), NULL},

static const struct function {
    const char *name;
    size_t offset;
    PFN_vkVoidFunction hook;
} functions[] = {
#include "vulkan/hooks.def"
    CALLED_FUNCTIONS(CALLED)};

PFN_vkVoidFunction device_hook(const char *name)
{
    for (const struct function *function = functions; function < functions + COUNT_OF(functions); function++)
        if (strcmp(function->name, name) == 0)
            return function->hook;
    return NULL;
}

void device_load_api(struct logical_device *device)
{
    for (const struct function *function = functions; function < functions + COUNT_OF(functions);
         function++) {
        PFN_vkVoidFunction below = device->lookup(device->handle, function->name);

        memcpy((char *)&device->api + function->offset, &below, sizeof below);
    }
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
