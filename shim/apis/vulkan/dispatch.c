/* Turns hooks.def into functions, and hands them to the loader. */
#include "apis/vulkan/recording.h"
#include "intercept/hooks.h"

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

#include "apis/vulkan/hooks.def"

#undef HOOK
#undef VOID_HOOK
#undef COMMAND
#undef BARE_COMMAND
#define HOOK(name, ...) {#name, offsetof(struct device_api, name), (void *)hook_##name},
#define VOID_HOOK HOOK
#define COMMAND HOOK
#define BARE_COMMAND HOOK
#define CALLED(name) {#name, offsetof(struct device_api, name), NULL},

static const struct hook hooks[] = {
#include "apis/vulkan/hooks.def"
    CALLED_FUNCTIONS(CALLED)};

PFN_vkVoidFunction device_hook(const char *name)
{
    const struct hook *hook = hook_named(&(struct hook_table){hooks, COUNT_OF(hooks)}, name);

    return hook ? (PFN_vkVoidFunction)hook->wrapper : NULL;
}

void device_load_api(struct logical_device *device)
{
    for (const struct hook *hook = hooks; hook < hooks + COUNT_OF(hooks); hook++)
        *hook_slot(hook, &device->api) = (void *)device->lookup(device->handle, hook->name);
}
