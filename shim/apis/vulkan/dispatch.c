/* Turns hooks.def into functions, and hands them to the loader. */
#include "apis/vulkan/recording.h"
#include "intercept/hooks.h"

#include <string.h>

/* A device that we do not record comes here only by a function that its instance offered. */
#define HOOK(name, parameters, arguments, before, after)       \
    static VkResult VKAPI_CALL hook_##name parameters          \
    {                                                          \
        IN_DRIVER(#name);                                      \
        struct logical_device *device = device_of(handle);     \
                                                               \
        if (UNLIKELY(!device->gpu))                            \
            return device->api.name arguments;                 \
        before;                                                \
        VkResult result = device->api.name arguments;          \
        if (UNLIKELY(result == VK_ERROR_OUT_OF_DEVICE_MEMORY)) \
            memory_ran_out(device, #name);                     \
        after;                                                 \
        return result;                                         \
    }
#define VOID_HOOK(name, parameters, arguments, before, after) \
    static void VKAPI_CALL hook_##name parameters             \
    {                                                         \
        IN_DRIVER(#name);                                     \
        struct logical_device *device = device_of(handle);    \
                                                              \
        if (UNLIKELY(!device->gpu)) {                         \
            device->api.name arguments;                       \
            return;                                           \
        }                                                     \
        before;                                               \
        device->api.name arguments;                           \
        after;                                                \
    }
#define ADDRESS_HOOK(name)                                                                                \
    static VkDeviceAddress VKAPI_CALL hook_##name(VkDevice handle, const VkBufferDeviceAddressInfo *info) \
    {                                                                                                     \
        IN_DRIVER(#name);                                                                                 \
        struct logical_device *device = device_of(handle);                                                \
                                                                                                          \
        object_exposed(BUFFER(info->buffer));                                                             \
        return device->api.name(handle, info);                                                            \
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

#include "apis/vulkan/hooks.def"

#undef HOOK
#undef VOID_HOOK
#undef ADDRESS_HOOK
#undef COMMAND
#undef BARE_COMMAND
#define HOOK(name, ...) {#name, offsetof(struct device_api, name), (void *)hook_##name},
#define VOID_HOOK HOOK
#define ADDRESS_HOOK(name) HOOK(name, )
#define COMMAND HOOK
#define BARE_COMMAND HOOK
#define CALLED(name) {#name, offsetof(struct device_api, name), NULL},

static const struct hook hooks[] = {
#include "apis/vulkan/hooks.def"

    CALLED_FUNCTIONS(CALLED)};

static const struct hook *find_hook(const char *name)
{
    return hook_named(&(struct hook_table){hooks, COUNT_OF(hooks)}, name);
}

PFN_vkVoidFunction device_hook(const char *name)
{
    return find_hook(name) ? (PFN_vkVoidFunction)find_hook(name)->wrapper : NULL;
}

/* The loader asks so for the device functions of VK_EXT_debug_utils, which the layer below may then not give
 * for a device. */
void instance_load_device_functions(struct instance *instance)
{
    for (const struct hook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++)
        if (strstr(hook->name, "DebugUtils"))
            *hook_slot(hook, &instance->offered) = (void *)instance->lookup(instance->handle, hook->name);
}

PFN_vkVoidFunction device_hook_for_instance(struct instance *instance, const char *name)
{
    const struct hook *hook = find_hook(name);

    return hook && *hook_slot(hook, &instance->offered) ? (PFN_vkVoidFunction)hook->wrapper : NULL;
}

void device_load_api(struct logical_device *device)
{
    for (const struct hook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++) {
        void *below = (void *)device->lookup(device->handle, hook->name);

        *hook_slot(hook, &device->api) = below ? below : *hook_slot(hook, &device->instance->offered);
    }
}
