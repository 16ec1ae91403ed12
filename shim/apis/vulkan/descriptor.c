#include "apis/vulkan/api.h"

const struct api vulkan_api = {
    .name = "vulkan",
    .title = "Vulkan",
    .libraries = TEXTS("libvulkan.so*"),
    .driver_files = TEXTS("libvulkan.so*", "libvulkan-*", "libvulkan_*", "libVkLayer*"),
    .driver_symbols = TEXTS("vk_icdGetInstanceProcAddr", "vk_icdNegotiateLoaderICDInterfaceVersion",
                            "vkNegotiateLoaderLayerInterfaceVersion"),
    .layer = IN_SHIM(&vulkan_layer),
    .calls_that_keep_nothing = TEXTS("vkCreateComputePipelines", "vkCreateGraphicsPipelines",
                                     "vkCreateRayTracingPipelinesKHR", "vkCreateShadersEXT"),
    .settings =
        TEXTS("VK_ICD_FILENAMES", "VK_DRIVER_FILES", "VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT",
              "VK_LOADER_DRIVERS_DISABLE", "VK_LOADER_DEVICE_SELECT", "VK_LOADER_DISABLE_SELECT",
              "MESA_VK_DEVICE_SELECT", "MESA_VK_DEVICE_SELECT_FORCE_DEFAULT_DEVICE", "DRI_PRIME",
              "__NV_PRIME_RENDER_OFFLOAD", "__VK_LAYER_NV_optimus", "NVIDIA_VISIBLE_DEVICES"),
    .error_name = vulkan_error_name,
    .survey = IN_TOOLS(vulkan_survey),
    .workload = IN_TOOLS(&vulkan_workload),
};
