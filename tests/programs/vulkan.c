/* Vulkan runs with known answers.
 *
 *   cc -g -O1 vulkan.c -o vulkan -lvulkan && ./vulkan MODE
 *   cc -g -O1 -DUSE_DLOPEN vulkan.c -o vulkan-dlopen -ldl && ./vulkan-dlopen MODE
 *
 * The second form imports no Vulkan symbol: it takes vkGetInstanceProcAddr from dlopen
 * and dlsym, and device functions from vkGetDeviceProcAddr. The answers are the same.
 * Uses the first physical device. Every mode exits with 0, leaking or not; 2 means the
 * run itself went wrong.
 *
 * "clean" holds 4,194,304 B of device-local memory named "weights" (allocate_weights)
 * and 1,048,576 B of host-visible memory named "staging" (allocate_staging), each with
 * one buffer of that size bound, named "weights buffer" and "staging buffer". It does 20
 * iterations of: record one dispatch, submit, wait for the queue. Each other mode is
 * "clean" plus one change. Nothing is freed before the end, so the peak equals the bytes.
 *
 *   mode         allocs       bytes  buffers  not freed at exit
 *   clean             2   5,242,880        2  nothing
 *   leak-memory       3   5,586,944        2  1 allocation, 344,064 B, "lost", allocate_lost_memory
 *   leak-device       2   5,242,880        2  2 allocations, 5,242,880 B, and every other object
 *   grow             22   7,864,320        2  nothing
 *   suballoc          3  22,020,096       22  nothing
 *
 * leak-memory  The device and instance are destroyed with the allocation still live.
 * leak-device  Nothing is destroyed, so there is no vkDestroyDevice to report at.
 * grow         131,072 B more in each iteration ("history", allocate_history_entry),
 *              2,621,440 B in all, freed before exit.
 * suballoc     Allocated bytes stay flat: one 16,777,216 B "pool" (allocate_pool). Bound
 *              bytes grow: one more 65,536 B "pool slice" buffer in each iteration
 *              (bind_pool_slice), 1,310,720 B in all, destroyed before exit.
 *
 * The validation layer reports leak-memory and is silent in the rest, leak-device included.
 * The program loses no host memory; a 128 B block left by the unloaded driver is not its leak.
 * Lavapipe has one memory type, both device-local and host-visible, so there the two
 * kinds of allocation share a type and a heap.
 */
#include "opencl_vulkan.h"

#ifdef USE_DLOPEN
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#endif
#include <vulkan/vulkan.h>

enum {
    ITERATIONS = 20,
    WEIGHTS_BYTES = 4 << 20,
    STAGING_BYTES = 1 << 20,
    LOST_BYTES = 336 << 10,
    HISTORY_BYTES = 128 << 10,
    POOL_BYTES = 16 << 20,
    SLICE_BYTES = 64 << 10,
};

/* glslc -O --target-env=vulkan1.0 -mfmt=num, from:
 *
 *   #version 450
 *   layout(local_size_x = 64) in;
 *   layout(binding = 0) buffer Weights { uint w[]; };
 *   void main() { w[gl_GlobalInvocationID.x] += 1u; }
 */
static const uint32_t shader_code[] = {
    0x07230203, 0x00010000, 0x000d000b, 0x0000001c, 0x00000000, 0x00020011, 0x00000001, 0x0006000b,
    0x00000001, 0x4c534c47, 0x6474732e, 0x3035342e, 0x00000000, 0x0003000e, 0x00000000, 0x00000001,
    0x0006000f, 0x00000005, 0x00000004, 0x6e69616d, 0x00000000, 0x0000000f, 0x00060010, 0x00000004,
    0x00000011, 0x00000040, 0x00000001, 0x00000001, 0x00040047, 0x00000007, 0x00000006, 0x00000004,
    0x00050048, 0x00000008, 0x00000000, 0x00000023, 0x00000000, 0x00030047, 0x00000008, 0x00000003,
    0x00040047, 0x0000000a, 0x00000022, 0x00000000, 0x00040047, 0x0000000a, 0x00000021, 0x00000000,
    0x00040047, 0x0000000f, 0x0000000b, 0x0000001c, 0x00040047, 0x0000001b, 0x0000000b, 0x00000019,
    0x00020013, 0x00000002, 0x00030021, 0x00000003, 0x00000002, 0x00040015, 0x00000006, 0x00000020,
    0x00000000, 0x0003001d, 0x00000007, 0x00000006, 0x0003001e, 0x00000008, 0x00000007, 0x00040020,
    0x00000009, 0x00000002, 0x00000008, 0x0004003b, 0x00000009, 0x0000000a, 0x00000002, 0x00040015,
    0x0000000b, 0x00000020, 0x00000001, 0x0004002b, 0x0000000b, 0x0000000c, 0x00000000, 0x00040017,
    0x0000000d, 0x00000006, 0x00000003, 0x00040020, 0x0000000e, 0x00000001, 0x0000000d, 0x0004003b,
    0x0000000e, 0x0000000f, 0x00000001, 0x0004002b, 0x00000006, 0x00000010, 0x00000000, 0x00040020,
    0x00000011, 0x00000001, 0x00000006, 0x0004002b, 0x00000006, 0x00000014, 0x00000001, 0x00040020,
    0x00000015, 0x00000002, 0x00000006, 0x0004002b, 0x00000006, 0x0000001a, 0x00000040, 0x0006002c,
    0x0000000d, 0x0000001b, 0x0000001a, 0x00000014, 0x00000014, 0x00050036, 0x00000002, 0x00000004,
    0x00000000, 0x00000003, 0x000200f8, 0x00000005, 0x00050041, 0x00000011, 0x00000012, 0x0000000f,
    0x00000010, 0x0004003d, 0x00000006, 0x00000013, 0x00000012, 0x00060041, 0x00000015, 0x00000016,
    0x0000000a, 0x0000000c, 0x00000013, 0x0004003d, 0x00000006, 0x00000017, 0x00000016, 0x00050080,
    0x00000006, 0x00000018, 0x00000017, 0x00000014, 0x0003003e, 0x00000016, 0x00000018, 0x000100fd,
    0x00010038,
};

#ifdef USE_DLOPEN
// clang-format off
#define INSTANCE_FUNCTIONS(X) \
    X(vkCreateDevice) X(vkDestroyInstance) X(vkEnumeratePhysicalDevices) X(vkGetDeviceProcAddr) \
    X(vkGetPhysicalDeviceMemoryProperties) X(vkGetPhysicalDeviceQueueFamilyProperties)
#define DEVICE_FUNCTIONS(X) \
    X(vkAllocateCommandBuffers) X(vkAllocateDescriptorSets) X(vkAllocateMemory) X(vkBeginCommandBuffer) \
    X(vkBindBufferMemory) X(vkCmdBindDescriptorSets) X(vkCmdBindPipeline) X(vkCmdCopyBuffer) \
    X(vkCmdDispatch) X(vkCmdPipelineBarrier) X(vkCreateBuffer) X(vkCreateCommandPool) \
    X(vkCreateComputePipelines) X(vkCreateDescriptorPool) X(vkCreateDescriptorSetLayout) \
    X(vkCreatePipelineLayout) X(vkCreateShaderModule) X(vkDestroyBuffer) X(vkDestroyCommandPool) \
    X(vkDestroyDescriptorPool) X(vkDestroyDescriptorSetLayout) X(vkDestroyDevice) X(vkDestroyPipeline) \
    X(vkDestroyPipelineLayout) X(vkDestroyShaderModule) X(vkEndCommandBuffer) X(vkFreeMemory) \
    X(vkGetBufferMemoryRequirements) X(vkGetDeviceQueue) X(vkMapMemory) X(vkQueueSubmit) \
    X(vkQueueWaitIdle) X(vkUnmapMemory) X(vkUpdateDescriptorSets)
// clang-format on
#define DECLARE(f) static PFN_##f f;
#define FROM_INSTANCE(f) CHECK(!(f = (PFN_##f)vkGetInstanceProcAddr(instance, #f)));
#define FROM_DEVICE(f) CHECK(!(f = (PFN_##f)vkGetDeviceProcAddr(device, #f)));
DECLARE(vkGetInstanceProcAddr)
DECLARE(vkCreateInstance)
INSTANCE_FUNCTIONS(DECLARE)
DEVICE_FUNCTIONS(DECLARE)
#endif

static const char *const modes[] = {"clean", "leak-memory", "leak-device", "grow", "suballoc", NULL};

static VkInstance instance;
static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static uint32_t family;
static PFN_vkSetDebugUtilsObjectNameEXT set_object_name;
static VkDescriptorSetLayout set_layout;
static VkDescriptorPool descriptor_pool;
static VkDescriptorSet set;
static VkPipelineLayout pipeline_layout;
static VkPipeline pipeline;
static VkCommandPool command_pool;
static VkCommandBuffer commands;

static void name_object(VkObjectType type, uint64_t handle, const char *name)
{
    VkDebugUtilsObjectNameInfoEXT info = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                          .objectType = type,
                                          .objectHandle = handle,
                                          .pObjectName = name};
    CHECK(set_object_name(device, &info));
}

static VkBuffer create_buffer(VkDeviceSize size, const char *name)
{
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = size,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    VkMemoryRequirements needs;
    CHECK(vkCreateBuffer(device, &info, NULL, &buffer));
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    CHECK(needs.size > size);
    name_object(VK_OBJECT_TYPE_BUFFER, (uint64_t)buffer, name);
    return buffer;
}

/* Picks a memory type that has `flags` and suits buffers made like `like`. */
static VkMemoryAllocateInfo request(VkDeviceSize size, VkMemoryPropertyFlags flags, VkBuffer like)
{
    VkPhysicalDeviceMemoryProperties memory;
    VkMemoryRequirements needs;
    uint32_t i = 0;
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    vkGetBufferMemoryRequirements(device, like, &needs);
    while (i < memory.memoryTypeCount &&
           !((needs.memoryTypeBits >> i & 1) && (memory.memoryTypes[i].propertyFlags & flags) == flags))
        i++;
    CHECK(i == memory.memoryTypeCount);
    return (VkMemoryAllocateInfo){
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = size, .memoryTypeIndex = i};
}

SITE VkDeviceMemory allocate_weights(VkBuffer buffer)
{
    VkMemoryAllocateInfo info = request(WEIGHTS_BYTES, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, buffer);
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    name_object(VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory, "weights");
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    return memory;
}

SITE VkDeviceMemory allocate_staging(VkBuffer buffer)
{
    VkMemoryAllocateInfo info = request(
        STAGING_BYTES, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT, buffer);
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    name_object(VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory, "staging");
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    return memory;
}

SITE void allocate_lost_memory(VkBuffer like)
{
    VkMemoryAllocateInfo info = request(LOST_BYTES, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, like);
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    name_object(VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory, "lost");
}

SITE VkDeviceMemory allocate_history_entry(VkBuffer like)
{
    VkMemoryAllocateInfo info = request(HISTORY_BYTES, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, like);
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    name_object(VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory, "history");
    return memory;
}

SITE VkDeviceMemory allocate_pool(VkBuffer like)
{
    VkMemoryAllocateInfo info = request(POOL_BYTES, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, like);
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device, &info, NULL, &memory));
    name_object(VK_OBJECT_TYPE_DEVICE_MEMORY, (uint64_t)memory, "pool");
    return memory;
}

SITE VkBuffer bind_pool_slice(VkDeviceMemory pool, int index)
{
    VkBuffer buffer = create_buffer(SLICE_BYTES, "pool slice");
    CHECK(vkBindBufferMemory(device, buffer, pool, (VkDeviceSize)index * SLICE_BYTES));
    return buffer;
}

SITE void open_device(void)
{
#ifdef USE_DLOPEN
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    CHECK(!loader);
    vkGetInstanceProcAddr = (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr");
    CHECK(!vkGetInstanceProcAddr);
    FROM_INSTANCE(vkCreateInstance)
#endif
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkApplicationInfo app = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                          .pApplicationInfo = &app,
                                          .enabledExtensionCount = 1,
                                          .ppEnabledExtensionNames = &extension};
    CHECK(vkCreateInstance(&instance_info, NULL, &instance));
#ifdef USE_DLOPEN
    INSTANCE_FUNCTIONS(FROM_INSTANCE)
#endif
    set_object_name =
        (PFN_vkSetDebugUtilsObjectNameEXT)vkGetInstanceProcAddr(instance, "vkSetDebugUtilsObjectNameEXT");
    CHECK(!set_object_name);

    VkPhysicalDevice all[16];
    uint32_t count = 16;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, all) < 0 || count == 0);
    const char *wanted = getenv("TEST_DEVICE");
    physical = all[wanted ? strtol(wanted, NULL, 10) : 0];
    VkQueueFamilyProperties families[16];
    count = 16;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    while (family < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        family++;
    CHECK(family == count);

    float priority = 1;
    VkDeviceQueueCreateInfo queue_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                          .queueFamilyIndex = family,
                                          .queueCount = 1,
                                          .pQueuePriorities = &priority};
    VkDeviceCreateInfo device_info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                      .queueCreateInfoCount = 1,
                                      .pQueueCreateInfos = &queue_info};
    CHECK(vkCreateDevice(physical, &device_info, NULL, &device));
#ifdef USE_DLOPEN
    DEVICE_FUNCTIONS(FROM_DEVICE)
#endif
    vkGetDeviceQueue(device, family, 0, &queue);
}

SITE void create_pipeline(VkBuffer weights)
{
    VkDescriptorSetLayoutBinding binding = {.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                            .descriptorCount = 1,
                                            .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo set_layout_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = 1,
        .pBindings = &binding};
    CHECK(vkCreateDescriptorSetLayout(device, &set_layout_info, NULL, &set_layout));
    VkPipelineLayoutCreateInfo layout_info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                              .setLayoutCount = 1,
                                              .pSetLayouts = &set_layout};
    CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &pipeline_layout));

    VkShaderModule shader;
    VkShaderModuleCreateInfo shader_info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                            .codeSize = sizeof shader_code,
                                            .pCode = shader_code};
    CHECK(vkCreateShaderModule(device, &shader_info, NULL, &shader));
    VkComputePipelineCreateInfo pipeline_info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .layout = pipeline_layout,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = shader,
                  .pName = "main"}};
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &pipeline_info, NULL, &pipeline));
    vkDestroyShaderModule(device, shader, NULL);
    name_object(VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline, "increment");

    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    VkDescriptorPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                            .maxSets = 1,
                                            .poolSizeCount = 1,
                                            .pPoolSizes = &size};
    CHECK(vkCreateDescriptorPool(device, &pool_info, NULL, &descriptor_pool));
    VkDescriptorSetAllocateInfo set_info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorPool = descriptor_pool,
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &set_layout};
    CHECK(vkAllocateDescriptorSets(device, &set_info, &set));
    VkDescriptorBufferInfo range = {weights, 0, VK_WHOLE_SIZE};
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = set,
                                  .descriptorCount = 1,
                                  .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                  .pBufferInfo = &range};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);

    VkCommandPoolCreateInfo command_pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                                 .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                                 .queueFamilyIndex = family};
    CHECK(vkCreateCommandPool(device, &command_pool_info, NULL, &command_pool));
    VkCommandBufferAllocateInfo commands_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = command_pool,
                                                 .commandBufferCount = 1};
    CHECK(vkAllocateCommandBuffers(device, &commands_info, &commands));
}

static void barrier(void)
{
    VkMemoryBarrier all = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                           .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                           .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, NULL,
                         0, NULL);
}

/* Uploads the staging buffer, adds 1 to each word and downloads it again. */
SITE void run_iteration(VkBuffer weights, VkBuffer staging)
{
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkBufferCopy copy = {.size = STAGING_BYTES};
    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
    CHECK(vkBeginCommandBuffer(commands, &begin));
    vkCmdCopyBuffer(commands, staging, weights, 1, &copy);
    barrier();
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, STAGING_BYTES / sizeof(uint32_t) / 64, 1, 1);
    barrier();
    vkCmdCopyBuffer(commands, weights, staging, 1, &copy);
    barrier();
    CHECK(vkEndCommandBuffer(commands));
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
}

int main(int argc, char **argv)
{
    choose_mode(argc, argv, modes);
    open_device();
    VkBuffer weights = create_buffer(WEIGHTS_BYTES, "weights buffer");
    VkBuffer staging = create_buffer(STAGING_BYTES, "staging buffer");
    VkDeviceMemory weights_memory = allocate_weights(weights);
    VkDeviceMemory staging_memory = allocate_staging(staging);
    void *mapped;
    CHECK(vkMapMemory(device, staging_memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    memset(mapped, 0, STAGING_BYTES);
    create_pipeline(weights);

    VkDeviceMemory pool = VK_NULL_HANDLE, history[ITERATIONS];
    VkBuffer slices[ITERATIONS];
    int history_count = 0, slice_count = 0;
    if (is("leak-memory"))
        allocate_lost_memory(weights);
    if (is("suballoc"))
        pool = allocate_pool(weights);
    for (int i = 0; i < ITERATIONS; i++) {
        if (is("grow"))
            history[history_count++] = allocate_history_entry(weights);
        if (pool)
            slices[slice_count++] = bind_pool_slice(pool, i);
        run_iteration(weights, staging);
    }
    CHECK(((uint32_t *)mapped)[STAGING_BYTES / sizeof(uint32_t) - 1] != ITERATIONS);

    if (!is("leak-device")) {
        while (history_count > 0)
            vkFreeMemory(device, history[--history_count], NULL);
        while (slice_count > 0)
            vkDestroyBuffer(device, slices[--slice_count], NULL);
        if (pool)
            vkFreeMemory(device, pool, NULL);
        vkDestroyCommandPool(device, command_pool, NULL);
        vkDestroyDescriptorPool(device, descriptor_pool, NULL);
        vkDestroyPipeline(device, pipeline, NULL);
        vkDestroyPipelineLayout(device, pipeline_layout, NULL);
        vkDestroyDescriptorSetLayout(device, set_layout, NULL);
        vkUnmapMemory(device, staging_memory);
        vkDestroyBuffer(device, staging, NULL);
        vkDestroyBuffer(device, weights, NULL);
        vkFreeMemory(device, staging_memory, NULL);
        vkFreeMemory(device, weights_memory, NULL);
        vkDestroyDevice(device, NULL);
        vkDestroyInstance(instance, NULL);
    }
    printf("%s: done\n", mode);
    return 0;
}
