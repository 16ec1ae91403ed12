/* Vulkan labels, queues and memory types, on the device whose index is in TEST_DEVICE. */
#include "testing.h"

#include <vulkan/vulkan.h>

#define OK(call) REQUIRE((call) == VK_SUCCESS)
#define INFO(type, name, ...) (&(Vk##type){.sType = VK_STRUCTURE_TYPE_##name, __VA_ARGS__})
#define FOUND(name) ((PFN_##name)vkGetInstanceProcAddr(instance, #name))

/* SPIR-V for an empty compute shader. */
static const uint32_t empty_shader[] = {
    0x07230203, 0x00010000, 0,          5, 0,  0x00020011, 1, 0x0003000e, 0,          1, 0x0005000f, 5, 3,
    0x6e69616d, 0,          0x00060010, 3, 17, 1,          1, 1,          0x00020013, 1, 0x00030021, 2, 1,
    0x00050036, 1,          3,          0, 2,  0x000200f8, 4, 0x000100fd, 0x00010038};

static VkInstance instance;
static VkDevice device;
static VkDescriptorSetLayout set_layout;
static VkPipelineLayout layout;
static VkPipeline pipeline;

static void open_device(void)
{
    VkDeviceQueueCreateInfo queues[3];
    VkPhysicalDevice all[4];
    uint32_t count = COUNT_OF(all);
    VkShaderModule shader;

    OK(vkCreateInstance(
        INFO(InstanceCreateInfo, INSTANCE_CREATE_INFO,
             .pApplicationInfo = INFO(ApplicationInfo, APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1),
             .enabledExtensionCount = 1,
             .ppEnabledExtensionNames = (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME}),
        NULL, &instance));
    OK(vkEnumeratePhysicalDevices(instance, &count, all));
    const char *wanted = getenv("TEST_DEVICE");
    VkPhysicalDevice physical = all[wanted ? strtol(wanted, NULL, 10) : 0];
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, NULL);
    for (uint32_t i = 0; i < COUNT_OF(queues); i++) {
        static const float priority = 1;

        queues[i] = *INFO(DeviceQueueCreateInfo, DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = i,
                          .queueCount = 1, .pQueuePriorities = &priority);
    }
    OK(vkCreateDevice(physical,
                      INFO(DeviceCreateInfo, DEVICE_CREATE_INFO, .queueCreateInfoCount = count,
                           .pQueueCreateInfos = queues),
                      NULL, &device));

    OK(vkCreateDescriptorSetLayout(
        device,
        INFO(DescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1,
             .pBindings = &(VkDescriptorSetLayoutBinding){0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                          VK_SHADER_STAGE_COMPUTE_BIT, NULL}),
        NULL, &set_layout));
    OK(vkCreatePipelineLayout(device,
                              INFO(PipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO, .setLayoutCount = 1,
                                   .pSetLayouts = &set_layout),
                              NULL, &layout));
    OK(vkCreateShaderModule(device,
                            INFO(ShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
                                 .codeSize = sizeof empty_shader, .pCode = empty_shader),
                            NULL, &shader));
    OK(vkCreateComputePipelines(
        device, VK_NULL_HANDLE, 1,
        INFO(ComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO, .layout = layout,
             .stage = *INFO(PipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
                            .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = shader, .pName = "main")),
        NULL, &pipeline));
    vkDestroyShaderModule(device, shader, NULL);
}

static VkBuffer bound_buffer(VkDeviceSize size, uint32_t type)
{
    VkDeviceMemory memory;
    VkBuffer buffer;

    OK(vkCreateBuffer(device,
                      INFO(BufferCreateInfo, BUFFER_CREATE_INFO, .size = size,
                           .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                    VK_BUFFER_USAGE_TRANSFER_DST_BIT),
                      NULL, &buffer));
    OK(vkAllocateMemory(
        device,
        INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = size, .memoryTypeIndex = type), NULL,
        &memory));
    OK(vkBindBufferMemory(device, buffer, memory, 0));
    return buffer;
}

static VkCommandBuffer begin(uint32_t family)
{
    VkCommandPool pool;
    VkCommandBuffer commands;

    OK(vkCreateCommandPool(device,
                           INFO(CommandPoolCreateInfo, COMMAND_POOL_CREATE_INFO,
                                .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                .queueFamilyIndex = family),
                           NULL, &pool));
    OK(vkAllocateCommandBuffers(device,
                                INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                     .commandPool = pool, .commandBufferCount = 1),
                                &commands));
    OK(vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
    return commands;
}

static void dispatch(VkCommandBuffer commands, int count)
{
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    while (count--)
        vkCmdDispatch(commands, 1, 1, 1);
}

static void submit(VkCommandBuffer commands, uint32_t family, int times)
{
    VkQueue queue;

    OK(vkEndCommandBuffer(commands));
    vkGetDeviceQueue(device, family, 0, &queue);
    while (times--) {
        OK(vkQueueSubmit(queue, 1,
                         INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands),
                         VK_NULL_HANDLE));
        OK(vkQueueWaitIdle(queue));
    }
}

static VkDescriptorSet set_of(VkBuffer buffer)
{
    VkDescriptorPool pool;
    VkDescriptorSet set;

    OK(vkCreateDescriptorPool(
        device,
        INFO(DescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1,
             .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}),
        NULL, &pool));
    OK(vkAllocateDescriptorSets(device,
                                INFO(DescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE_INFO,
                                     .descriptorPool = pool, .descriptorSetCount = 1,
                                     .pSetLayouts = &set_layout),
                                &set));
    vkUpdateDescriptorSets(device, 1,
                           INFO(WriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .descriptorCount = 1,
                                .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE}),
                           0, NULL);
    return set;
}

/* Submits twice: frame { 1 dispatch, blur { 3 dispatches that use a 64 KiB buffer } }. */
static void labels(void)
{
    open_device();
    VkDescriptorSet set = set_of(bound_buffer(65536, 0));
    VkCommandBuffer commands = begin(0);

    FOUND(vkCmdBeginDebugUtilsLabelEXT)
    (commands, INFO(DebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, .pLabelName = "frame"));
    dispatch(commands, 1);
    FOUND(vkCmdBeginDebugUtilsLabelEXT)
    (commands, INFO(DebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, .pLabelName = "blur"));
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    dispatch(commands, 3);
    FOUND(vkCmdEndDebugUtilsLabelEXT)(commands);
    FOUND(vkCmdEndDebugUtilsLabelEXT)(commands);
    submit(commands, 0, 2);
}

/* Needs the mock driver. The arguments are the dispatches on the graphics and compute queues. */
static void queues(void)
{
    VkDeviceMemory refused;

    open_device();
    VkBuffer local = bound_buffer(1000, 0);
    VkBuffer staging = bound_buffer(200, 1);
    bound_buffer(30, 2);
    REQUIRE(vkAllocateMemory(device,
                             INFO(MemoryAllocateInfo, MEMORY_ALLOCATE_INFO, .allocationSize = 9ULL << 30),
                             NULL, &refused) == VK_ERROR_OUT_OF_DEVICE_MEMORY);

    for (uint32_t family = 0; family < 3; family++) {
        VkCommandBuffer commands = begin(family);

        if (family < 2)
            dispatch(commands, (int)argument((int)family));
        else
            vkCmdCopyBuffer(commands, staging, local, 1, &(VkBufferCopy){.size = 200});
        submit(commands, family, 1);
    }
}

static void small_dispatches(void)
{
    open_device();
    VkCommandBuffer commands = begin(0);
    for (long i = 0; i < argument(0); i++) {
        dispatch(commands, 4);
        submit(commands, 0, 1);
        OK(vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
    }
}

static void *record_and_submit(void *unused)
{
    static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;

    for (int round = 0; round < 25; round++) {
        VkBuffer buffer = bound_buffer(4096, 0);
        VkDescriptorSet set = set_of(buffer);
        VkCommandBuffer commands = begin(0);

        vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
        dispatch(commands, 2);
        pthread_mutex_lock(&queue_lock);
        submit(commands, 0, 1);
        pthread_mutex_unlock(&queue_lock);
        vkDestroyBuffer(device, buffer, NULL);
    }
    return unused;
}

/* 100 allocations of 409,600 bytes in all, and 200 launches. */
static void threads(void)
{
    open_device();
    on_four_threads(record_and_submit);
}

MODES(MODE(threads), MODE(labels), MODE(queues), MODE(small_dispatches))
