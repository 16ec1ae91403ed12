/* Vulkan's part of `memprof devices --verify`. It is linked into the tools, not the shim. */
#include "intercept/workload.h"
#include "apis/vulkan/api.h"

#define VK(name) ((PFN_##name)function_or_refusal(loader, #name))
#define INFO(type, name, ...) (&(Vk##type){.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__})

/* An empty compute shader "verify", in SPIR-V. Each line is one instruction. */
// clang-format off
static const uint32_t shader_code[] = {
    0x07230203, 0x10000, 0, 5, 0,
    0x20011, 1,                           /* Capability Shader */
    0x3000e, 0, 1,                        /* MemoryModel Logical GLSL450 */
    0x5000f, 5, 1, 0x69726576, 0x7966,    /* EntryPoint GLCompute */
    0x60010, 1, 17, 1, 1, 1,              /* ExecutionMode LocalSize */
    0x20013, 2,                           /* TypeVoid */
    0x30021, 3, 2,                        /* TypeFunction */
    0x50036, 2, 1, 0, 3,                  /* Function */
    0x200f8, 4,                           /* Label */
    0x100fd,                              /* Return */
    0x10038,                              /* FunctionEnd */
};
// clang-format on

enum { FAMILY_LIMIT = 16 };

static void *loader;
static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandPool pool;
static VkCommandBuffer commands;
static VkPipelineLayout layout;
static VkPipeline pipeline;
static VkBuffer buffers[2];
static VkDeviceMemory blocks[2];

static uint32_t compute_family(void)
{
    VkQueueFamilyProperties families[FAMILY_LIMIT];
    uint32_t count = FAMILY_LIMIT;
    uint32_t family = 0;

    VK(vkGetPhysicalDeviceQueueFamilyProperties)(physical, &count, families);
    while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        family++;
    return family;
}

static bool make_pipeline(void)
{
    VkShaderModule shader;

    if (VK(vkCreateShaderModule)(device,
                                 INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
                                      .codeSize = sizeof shader_code, .pCode = shader_code),
                                 NULL, &shader) ||
        VK(vkCreatePipelineLayout)(device, INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO), NULL,
                                   &layout))
        return false;

    VkPipelineShaderStageCreateInfo *stage =
        INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
             .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = shader, .pName = "verify");
    VkResult result = VK(vkCreateComputePipelines)(
        device, VK_NULL_HANDLE, 1,
        INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .stage = *stage, .layout = layout),
        NULL, &pipeline);

    VK(vkDestroyShaderModule)(device, shader, NULL);
    return result == VK_SUCCESS;
}

static bool open_queue(uint32_t family)
{
    VkDeviceQueueCreateInfo *queues =
        INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family, .queueCount = 1,
             .pQueuePriorities = &(float){1});

    if (VK(vkCreateDevice)(physical,
                           INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = queues),
                           NULL, &device))
        return false;
    VK(vkGetDeviceQueue)(device, family, 0, &queue);
    return !VK(vkCreateCommandPool)(
               device, INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = family),
               NULL, &pool) &&
           !VK(vkAllocateCommandBuffers)(device,
                                         INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandPool = pool, .commandBufferCount = 1),
                                         &commands) &&
           !VK(vkBeginCommandBuffer)(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO));
}

static bool open_device(uint32_t index)
{
    VkApplicationInfo *application =
        INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1);
    VkPhysicalDevice all[PHYSICAL_DEVICE_LIMIT];
    uint32_t count = PHYSICAL_DEVICE_LIMIT;

    if (!(loader = dlopen("libvulkan.so.1", RTLD_NOW)) ||
        VK(vkCreateInstance)(INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO, .pApplicationInfo = application),
                             NULL, &instance) ||
        VK(vkEnumeratePhysicalDevices)(instance, &count, all) < 0 || index >= count)
        return false;
    physical = all[index];
    return open_queue(compute_family()) && make_pipeline();
}

static uint32_t device_local_type(uint32_t allowed)
{
    VkPhysicalDeviceMemoryProperties memory;
    uint32_t type = 0;

    VK(vkGetPhysicalDeviceMemoryProperties)(physical, &memory);
    while (type + 1 < memory.memoryTypeCount &&
           !(allowed >> type & 1 &&
             memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT))
        type++;
    return type;
}

static bool allocate(unsigned block, size_t bytes)
{
    VkMemoryRequirements needs;

    if (VK(vkCreateBuffer)(device,
                           INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = bytes,
                                .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT),
                           NULL, &buffers[block]))
        return false;
    VK(vkGetBufferMemoryRequirements)(device, buffers[block], &needs);
    return needs.size <= bytes &&
           !VK(vkAllocateMemory)(device,
                                 INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = bytes,
                                      .memoryTypeIndex = device_local_type(needs.memoryTypeBits)),
                                 NULL, &blocks[block]) &&
           !VK(vkBindBufferMemory)(device, buffers[block], blocks[block], 0);
}

static bool upload(unsigned block, const void *data, size_t bytes)
{
    VK(vkCmdUpdateBuffer)(commands, buffers[block], 0, bytes, data);
    return true;
}

static bool launch(unsigned block)
{
    (void)block;
    VK(vkCmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    VK(vkCmdDispatch)(commands, 1, 1, 1);
    return true;
}

static bool wait_for_work(void)
{
    return !VK(vkEndCommandBuffer)(commands) &&
           !VK(vkQueueSubmit)(
               queue, 1, INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
               VK_NULL_HANDLE) &&
           !VK(vkQueueWaitIdle)(queue);
}

static void release(unsigned block)
{
    VK(vkDestroyBuffer)(device, buffers[block], NULL);
    VK(vkFreeMemory)(device, blocks[block], NULL);
}

static void close_device(void)
{
    VK(vkDestroyPipeline)(device, pipeline, NULL);
    VK(vkDestroyPipelineLayout)(device, layout, NULL);
    VK(vkDestroyCommandPool)(device, pool, NULL);
    VK(vkDestroyDevice)(device, NULL);
    VK(vkDestroyInstance)(instance, NULL);
}

static bool read_usage(uint64_t *bytes)
{
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 memory = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                                &budget};
    struct instance_api api;

    vulkan_load_instance_api(&api, VK(vkGetInstanceProcAddr), instance, VK_API_VERSION_1_1);
    if (!api.memory2 || !vulkan_has_extension(&api, physical, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME))
        return false;
    api.memory2(physical, &memory);
    *bytes = 0;
    for (uint32_t heap = 0; heap < memory.memoryProperties.memoryHeapCount; heap++)
        *bytes += memory.memoryProperties.memoryHeaps[heap].flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT
                      ? budget.heapUsage[heap]
                      : 0;
    return true;
}

/* A download would need a third block, on the host's side. */
const struct workload vulkan_workload = {open_device, allocate,     upload,     launch,       NULL,
                                         release,     close_device, read_usage, wait_for_work};
