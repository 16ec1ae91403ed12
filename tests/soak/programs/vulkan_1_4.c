/* Commands that are new in Vulkan 1.4: 4 MiB go from the host to an image and back, a buffer of 8 MiB is
 * bound as indices for no draw, and one of 24 MiB is never named. */
#include "../../faults/device/vk_setup.h"

enum { SIDE = 1024 };

static char pixels[SIDE * SIDE * 4];

static void copy_there_and_back(VkImage image)
{
    const VkImageSubresourceLayers layer = {VK_IMAGE_ASPECT_COLOR_BIT, .layerCount = 1};

    OK(vkTransitionImageLayout(device, 1,
                               INFO(HostImageLayoutTransitionInfo, HOST_IMAGE_LAYOUT_TRANSITION_INFO,
                                    .image = image, .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1})));
    OK(vkCopyMemoryToImage(
        device, INFO(CopyMemoryToImageInfo, COPY_MEMORY_TO_IMAGE_INFO, .dstImage = image,
                     .dstImageLayout = VK_IMAGE_LAYOUT_GENERAL, .regionCount = 1,
                     .pRegions = INFO(MemoryToImageCopy, MEMORY_TO_IMAGE_COPY, .pHostPointer = pixels,
                                      .imageSubresource = layer, .imageExtent = {SIDE, SIDE, 1}))));
    OK(vkCopyImageToMemory(
        device, INFO(CopyImageToMemoryInfo, COPY_IMAGE_TO_MEMORY_INFO, .srcImage = image,
                     .srcImageLayout = VK_IMAGE_LAYOUT_GENERAL, .regionCount = 1,
                     .pRegions = INFO(ImageToMemoryCopy, IMAGE_TO_MEMORY_COPY, .pHostPointer = pixels,
                                      .imageSubresource = layer, .imageExtent = {SIDE, SIDE, 1}))));
}

int main(void)
{
    VkImage image;

    open_device(NULL, NULL);

    struct block unused = new_block(24 * MIB), indices = new_block(8 * MIB);
    VkDeviceMemory memory = new_memory(5 * MIB, 0);

    OK(vkCreateImage(device,
                     INFO(ImageCreateInfo, IMAGE_CREATE_INFO, .imageType = VK_IMAGE_TYPE_2D,
                          .format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {SIDE, SIDE, 1}, .mipLevels = 1,
                          .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT,
                          .usage = VK_IMAGE_USAGE_HOST_TRANSFER_BIT),
                     NULL, &image));
    OK(vkBindImageMemory(device, image, memory, 0));
    copy_there_and_back(image);
    vkCmdBindIndexBuffer2(commands, indices.buffer, 0, VK_WHOLE_SIZE, VK_INDEX_TYPE_UINT32);
    end_and_submit();
    vkDestroyImage(device, image, NULL);
    vkFreeMemory(device, memory, NULL);
    free_block(indices);
    free_block(unused);
    close_device();
}
