/* How many bytes an image copy moves. */
#include "apis/vulkan/layer.h"

/* Formats of one size are numbered together. Each row covers those after the row before. */
static const struct {
    VkFormat last;
    uint8_t bytes, block_side;
} sizes[] = {
    {VK_FORMAT_UNDEFINED, 0, 1},
    {VK_FORMAT_R4G4_UNORM_PACK8, 1, 1},
    {VK_FORMAT_A1R5G5B5_UNORM_PACK16, 2, 1},
    {VK_FORMAT_R8_SRGB, 1, 1},
    {VK_FORMAT_R8G8_SRGB, 2, 1},
    {VK_FORMAT_B8G8R8_SRGB, 3, 1},
    {VK_FORMAT_A2B10G10R10_SINT_PACK32, 4, 1},
    {VK_FORMAT_R16_SFLOAT, 2, 1},
    {VK_FORMAT_R16G16_SFLOAT, 4, 1},
    {VK_FORMAT_R16G16B16_SFLOAT, 6, 1},
    {VK_FORMAT_R16G16B16A16_SFLOAT, 8, 1},
    {VK_FORMAT_R32_SFLOAT, 4, 1},
    {VK_FORMAT_R32G32_SFLOAT, 8, 1},
    {VK_FORMAT_R32G32B32_SFLOAT, 12, 1},
    {VK_FORMAT_R32G32B32A32_SFLOAT, 16, 1},
    {VK_FORMAT_R64_SFLOAT, 8, 1},
    {VK_FORMAT_R64G64_SFLOAT, 16, 1},
    {VK_FORMAT_R64G64B64_SFLOAT, 24, 1},
    {VK_FORMAT_R64G64B64A64_SFLOAT, 32, 1},
    {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, 4, 1},
    {VK_FORMAT_D16_UNORM, 2, 1},
    {VK_FORMAT_D32_SFLOAT, 4, 1},
    {VK_FORMAT_S8_UINT, 1, 1},
    {VK_FORMAT_D16_UNORM_S8_UINT, 2, 1},
    {VK_FORMAT_D32_SFLOAT_S8_UINT, 4, 1},
    {VK_FORMAT_BC1_RGBA_SRGB_BLOCK, 8, 4},
    {VK_FORMAT_BC3_SRGB_BLOCK, 16, 4},
    {VK_FORMAT_BC4_SNORM_BLOCK, 8, 4},
    {VK_FORMAT_BC7_SRGB_BLOCK, 16, 4},
    {VK_FORMAT_ETC2_R8G8B8A1_SRGB_BLOCK, 8, 4},
    {VK_FORMAT_ETC2_R8G8B8A8_SRGB_BLOCK, 16, 4},
    {VK_FORMAT_EAC_R11_SNORM_BLOCK, 8, 4},
    {VK_FORMAT_ASTC_4x4_SRGB_BLOCK, 16, 4},
};

uint64_t format_bytes(VkFormat format, uint32_t width, uint32_t height, uint64_t slices)
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        uint64_t side = sizes[i].block_side;

        if (format <= sizes[i].last)
            return (width + side - 1) / side * ((height + side - 1) / side) * slices * sizes[i].bytes;
    }
    return 0;
}

static VkFormat format_of(struct logical_device *device, uint64_t image)
{
    HOLD(&device->lock);
    return detail_of(device, image) ? detail_of(device, image)->format : VK_FORMAT_UNDEFINED;
}

uint64_t texel_bytes(struct logical_device *device, uint64_t image, const VkImageSubresourceLayers *layers,
                     const VkExtent3D *extent)
{
    VkFormat format =
        layers->aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT ? VK_FORMAT_S8_UINT : format_of(device, image);
    uint64_t slices =
        (uint64_t)extent->depth * (layers->layerCount == VK_REMAINING_ARRAY_LAYERS ? 1 : layers->layerCount);

    return format_bytes(format, extent->width, extent->height, slices);
}
