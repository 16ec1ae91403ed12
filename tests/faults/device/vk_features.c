/* vk_features MODE: uses of Vulkan that need a GPU, or vk_driver.c. That driver reads no command, so the
 * commands' descriptions are left empty. */
#include "vk_setup.h"

static void decodes_video(void)
{
    open_device(NULL, NAMES("VK_KHR_video_queue", "VK_KHR_video_decode_queue"));

    struct block stream = new_block(MIB);
    DEVICE_FUNCTION(vkCmdBeginVideoCodingKHR)
    (commands, INFO(VideoBeginCodingInfoKHR, VIDEO_BEGIN_CODING_INFO_KHR));
    DEVICE_FUNCTION(vkCmdDecodeVideoKHR)
    (commands,
     INFO(VideoDecodeInfoKHR, VIDEO_DECODE_INFO_KHR, .srcBuffer = stream.buffer, .srcBufferRange = MIB));
    DEVICE_FUNCTION(vkCmdEndVideoCodingKHR)(commands, INFO(VideoEndCodingInfoKHR, VIDEO_END_CODING_INFO_KHR));
    end_and_submit();
    free_block(stream);
}

static void builds_acceleration_structure(void)
{
    const VkAccelerationStructureBuildRangeInfoKHR *ranges = &(VkAccelerationStructureBuildRangeInfoKHR){0};

    open_device(NULL, NAMES("VK_KHR_acceleration_structure"));
    DEVICE_FUNCTION(vkCmdBuildAccelerationStructuresKHR)
    (commands, 1,
     INFO(AccelerationStructureBuildGeometryInfoKHR, ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR),
     &ranges);
    end_and_submit();
}

static void traces_rays_nv(void)
{
    open_device(NULL, NAMES("VK_NV_ray_tracing"));

    struct block table = new_block(MIB);
    DEVICE_FUNCTION(vkCmdTraceRaysNV)
    (commands, table.buffer, 0, VK_NULL_HANDLE, 0, 0, VK_NULL_HANDLE, 0, 0, VK_NULL_HANDLE, 0, 0, 64, 64, 1);
    end_and_submit();
    free_block(table);
}

static void executes_generated_commands(void)
{
    open_device(NULL, NAMES("VK_NV_device_generated_commands"));
    DEVICE_FUNCTION(vkCmdExecuteGeneratedCommandsNV)
    (commands, VK_FALSE, INFO(GeneratedCommandsInfoNV, GENERATED_COMMANDS_INFO_NV, .sequencesCount = 1));
    end_and_submit();
}

/* Three images of 1024 x 1024 x 4 bytes. */
static void swapchain(void)
{
    VkSurfaceKHR surface;
    VkSwapchainKHR chain;
    VkImage images[3];

    open_device(NAMES("VK_KHR_surface", "VK_EXT_headless_surface"), NAMES("VK_KHR_swapchain"));
    OK(((PFN_vkCreateHeadlessSurfaceEXT)vkGetInstanceProcAddr(instance, "vkCreateHeadlessSurfaceEXT"))(
        instance, INFO(HeadlessSurfaceCreateInfoEXT, HEADLESS_SURFACE_CREATE_INFO_EXT), NULL, &surface));
    OK(vkCreateSwapchainKHR(
        device,
        INFO(SwapchainCreateInfoKHR, SWAPCHAIN_CREATE_INFO_KHR, .surface = surface, .minImageCount = 3,
             .imageFormat = VK_FORMAT_B8G8R8A8_UNORM, .imageExtent = {1024, 1024}, .imageArrayLayers = 1,
             .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
             .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
             .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR, .presentMode = VK_PRESENT_MODE_FIFO_KHR),
        NULL, &chain));
    OK(vkGetSwapchainImagesKHR(device, chain, &(uint32_t){3}, images));
    vkDestroySwapchainKHR(device, chain, NULL);
    vkDestroySurfaceKHR(instance, surface, NULL);
}

/* Two ranges of 3 MiB of a 1 GiB buffer, in a block of 16 MiB. */
static void sparse_buffer(void)
{
    open_device(NULL, NULL);

    struct block block = {
        new_buffer(1024 * MIB, VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT),
        new_memory(16 * MIB, 0)};
    VkSparseMemoryBind ranges[] = {{0, 3 * MIB, block.memory, 0},
                                   {512 * MIB, 3 * MIB, block.memory, 8 * MIB}};
    OK(vkQueueBindSparse(queue, 1,
                         INFO(BindSparseInfo, BIND_SPARSE_INFO, .bufferBindCount = 1,
                              .pBufferBinds = &(VkSparseBufferMemoryBindInfo){block.buffer, 2, ranges}),
                         VK_NULL_HANDLE));
    OK(vkQueueWaitIdle(queue));
    free_block(block);
}

/* 8 MiB of plain memory, and 256 MiB of lazy memory of which none is committed. */
static void lazy_memory(void)
{
    VkDeviceSize committed;

    open_device(NULL, NULL);

    VkDeviceMemory plain = new_memory(8 * MIB, 0), lazy = new_memory(256 * MIB, 2);
    end_and_submit();
    vkGetDeviceMemoryCommitment(device, lazy, &committed);
    NEED(committed == 0);
    vkFreeMemory(device, lazy, NULL);
    vkFreeMemory(device, plain, NULL);
}

static VkCommandBuffer begin_commands(VkCommandBufferLevel level)
{
    VkCommandBuffer made;

    OK(vkAllocateCommandBuffers(device,
                                INFO(CommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE_INFO,
                                     .commandPool = pool, .level = level, .commandBufferCount = 1),
                                &made));
    OK(vkBeginCommandBuffer(made, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
    return made;
}

static void render(VkCommandBuffer primary, VkRenderingFlags flags)
{
    VkCommandBuffer buffer = *argument ? begin_commands(VK_COMMAND_BUFFER_LEVEL_SECONDARY) : primary;

    DEVICE_FUNCTION(vkCmdBeginDebugUtilsLabelEXT)
    (primary, INFO(DebugUtilsLabelEXT, DEBUG_UTILS_LABEL_EXT, .pLabelName = "part"));
    vkCmdBeginRendering(buffer, INFO(RenderingInfo, RENDERING_INFO, .flags = flags));
    vkCmdDraw(buffer, 3, 1, 0, 0);
    vkCmdEndRendering(buffer);
    if (buffer != primary) {
        OK(vkEndCommandBuffer(buffer));
        vkCmdExecuteCommands(primary, 1, &buffer);
    }
    DEVICE_FUNCTION(vkCmdEndDebugUtilsLabelEXT)(primary);
    OK(vkEndCommandBuffer(primary));
}

/* One pass over three command buffers, each under a label. With an ARGUMENT, its parts are in secondary ones.
 */
static void suspended_pass(void)
{
    open_device(NAMES("VK_EXT_debug_utils"), NULL);
    VkCommandBuffer parts[] = {commands, begin_commands(VK_COMMAND_BUFFER_LEVEL_PRIMARY),
                               begin_commands(VK_COMMAND_BUFFER_LEVEL_PRIMARY)};

    render(parts[0], VK_RENDERING_SUSPENDING_BIT);
    render(parts[1], VK_RENDERING_RESUMING_BIT | VK_RENDERING_SUSPENDING_BIT);
    render(parts[2], VK_RENDERING_RESUMING_BIT);
    OK(vkQueueSubmit(queue, 1,
                     INFO(SubmitInfo, SUBMIT_INFO, .commandBufferCount = 3, .pCommandBuffers = parts),
                     VK_NULL_HANDLE));
    OK(vkQueueWaitIdle(queue));
}

/* 1,500 dispatches, each in a submission of its own. */
static void many_dispatches(void)
{
    open_device(NULL, NULL);
    for (int i = 0; i < 1500; i++) {
        OK(vkBeginCommandBuffer(commands, INFO(CommandBufferBeginInfo, COMMAND_BUFFER_BEGIN_INFO)));
        vkCmdDispatch(commands, 1, 1, 1);
        end_and_submit();
    }
}

/* Says which of the functions in NAMES, from the environment, the device has. Then uses it with as few as it
 * can. */
static void lookups(void)
{
    char *names = getenv("NAMES");

    open_device(NULL, NULL);
    for (const char *name; (name = strsep(&names, " "));)
        printf("%s %d %d\n", name, vkGetDeviceProcAddr(device, name) != NULL,
               vkGetInstanceProcAddr(instance, name) != NULL);

    struct block block = new_block(MIB);
    vkCmdDispatch(commands, 1, 1, 1);
    end_and_submit();
    free_block(block);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {MODE(decodes_video),
                                        MODE(builds_acceleration_structure),
                                        MODE(traces_rays_nv),
                                        MODE(executes_generated_commands),
                                        MODE(swapchain),
                                        MODE(sparse_buffer),
                                        MODE(lazy_memory),
                                        MODE(suspended_pass),
                                        MODE(many_dispatches),
                                        MODE(lookups),
                                        {0}};

    choose_mode(modes, argc, argv)->run();
    close_device();
    return 0;
}
