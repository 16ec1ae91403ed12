/* Sparse resources, which have the bytes of their bound parts. */
#include "apis/vulkan/layer.h"

/* Any part of the memory may be under any resource, so its uses are not followed. */
static void bind_range(struct logical_device *device, enum kind kind, uint64_t id,
                       const VkSparseMemoryBind *bind)
{
    HOLD(&device->lock);
    struct detail *resource = detail_add(device, kind, id, 0);
    uint64_t end = bind->resourceOffset + bind->size;

    object_exposed(ID(KIND_MEMORY, bind->memory));
    if (!resource)
        return;
    if (bind->memory)
        resource->sparse_bytes += ranges_include(&resource->sparse, bind->resourceOffset, end);
    else
        resource->sparse_bytes -= ranges_exclude(&resource->sparse, bind->resourceOffset, end);
    object_resized(id, resource->sparse_bytes);
}

/* A region of an image has no offset, so it is given one far from all others, by where it starts. */
static void bind_region(struct logical_device *device, uint64_t id, const VkSparseImageMemoryBind *bind)
{
    enum { LARGEST_REGION_SHIFT = 32 };
    const VkImageSubresource *part = &bind->subresource;
    uint64_t place = hash_pair(hash_pair((uint64_t)part->mipLevel << 32 | part->arrayLayer,
                                         (uint64_t)part->aspectMask << 32 | (uint32_t)bind->offset.z),
                               (uint64_t)bind->offset.x << 32 | (uint32_t)bind->offset.y);
    uint64_t bytes =
        texel_bytes(device, id, &(VkImageSubresourceLayers){part->aspectMask, 0, 0, 1}, &bind->extent);

    bind_range(device, KIND_IMAGE, id,
               &(VkSparseMemoryBind){(place % (1U << 30) + (1U << 30)) << LARGEST_REGION_SHIFT, bytes,
                                     bind->memory});
}

void sparse_bound(struct logical_device *device, const VkBindSparseInfo *info)
{
    for (uint32_t list = 0; list < info->bufferBindCount; list++)
        for (uint32_t i = 0; i < info->pBufferBinds[list].bindCount; i++)
            bind_range(device, KIND_BUFFER, BUFFER(info->pBufferBinds[list].buffer),
                       &info->pBufferBinds[list].pBinds[i]);
    for (uint32_t list = 0; list < info->imageOpaqueBindCount; list++)
        for (uint32_t i = 0; i < info->pImageOpaqueBinds[list].bindCount; i++)
            bind_range(device, KIND_IMAGE, IMAGE(info->pImageOpaqueBinds[list].image),
                       &info->pImageOpaqueBinds[list].pBinds[i]);
    for (uint32_t list = 0; list < info->imageBindCount; list++)
        for (uint32_t i = 0; i < info->pImageBinds[list].bindCount; i++)
            bind_region(device, IMAGE(info->pImageBinds[list].image), &info->pImageBinds[list].pBinds[i]);
}
