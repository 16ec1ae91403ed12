#include "apis/vulkan/layer.h"

#include <stdlib.h>

/* The program's debug callbacks go through these, so that what they allocate is the program's.
 * The record is from malloc, inside the API call, so the leak scan finds the user data through it. */
struct debug_callback {
    union {
        PFN_vkDebugUtilsMessengerCallbackEXT message;
        PFN_vkDebugReportCallbackEXT report;
    };
    void *data;
};

static VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                      VkDebugUtilsMessageTypeFlagsEXT types,
                                      const VkDebugUtilsMessengerCallbackDataEXT *message, void *wrapped)
{
    const struct debug_callback *callback = wrapped;

    IN_CALLBACK();
    return callback->message(severity, types, message, callback->data);
}

static VkBool32 VKAPI_CALL on_report(VkDebugReportFlagsEXT flags, VkDebugReportObjectTypeEXT type,
                                     uint64_t object, size_t location, int32_t code, const char *layer,
                                     const char *text, void *wrapped)
{
    const struct debug_callback *callback = wrapped;

    IN_CALLBACK();
    return callback->report(flags, type, object, location, code, layer, text, callback->data);
}

const void *wrap_callback(enum kind kind, const void *info, union callback_info *copy)
{
    struct debug_callback *callback = kind == KIND_SURFACE ? NULL : malloc(sizeof *callback);

    if (!callback)
        return info;
    if (kind == KIND_MESSENGER) {
        copy->messenger = *(const VkDebugUtilsMessengerCreateInfoEXT *)info;
        *callback = (struct debug_callback){.message = copy->messenger.pfnUserCallback,
                                            .data = copy->messenger.pUserData};
        copy->messenger.pfnUserCallback = on_message;
        copy->messenger.pUserData = callback;
    } else {
        copy->report = *(const VkDebugReportCallbackCreateInfoEXT *)info;
        *callback =
            (struct debug_callback){.report = copy->report.pfnCallback, .data = copy->report.pUserData};
        copy->report.pfnCallback = on_report;
        copy->report.pUserData = callback;
    }
    return copy;
}
