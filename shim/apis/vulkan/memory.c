/* Device memory, and the buffers and images that are bound into it. */
#include "apis/vulkan/layer.h"

/* The uses of Vulkan 1.0, all of whose commands we follow. */
enum {
    FOLLOWED_BUFFER_USES = (VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT << 1) - 1,
    FOLLOWED_IMAGE_USES = (VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT << 1) - 1
};

struct origin {
    bool imported, exported;
    uintptr_t host_address;
};

static struct origin origin_of(const VkMemoryAllocateInfo *info)
{
    struct origin origin = {0};

    /* An import structure with no handle type is ignored. */
    for (const VkBaseInStructure *item = info->pNext; item; item = item->pNext) {
        const VkImportMemoryHostPointerInfoEXT *host = (const void *)item;

        if (item->sType == VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR) {
            origin.imported |= ((const VkImportMemoryFdInfoKHR *)item)->handleType != 0;
        } else if (item->sType == VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT && host->handleType) {
            origin.imported = true;
            origin.host_address = (uintptr_t)host->pHostPointer;
        } else if (item->sType == VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO) {
            origin.exported |= ((const VkExportMemoryAllocateInfo *)item)->handleTypes != 0;
        }
    }
    return origin;
}

static void report_failure(struct logical_device *device, struct space *space,
                           const VkMemoryAllocateInfo *info, VkResult result)
{
    struct device_facts now;

    vulkan_describe(&device->instance->api, device->physical, &now);
    allocation_failed(&(struct failed_allocation){
        .space = space,
        .call = "vkAllocateMemory",
        .bytes = info->allocationSize,
        .error = result,
        .budget = now.heaps[device->gpu->heap_of_type[info->memoryTypeIndex]].budget});
}

void memory_allocated(struct logical_device *device, const VkMemoryAllocateInfo *info, VkResult result,
                      const uint64_t *made)
{
    if (info->memoryTypeIndex >= VK_MAX_MEMORY_TYPES || !device->gpu->types[info->memoryTypeIndex].api)
        return;

    struct origin origin = origin_of(info);
    struct space *space =
        origin.imported ? &device->gpu->imports : &device->gpu->types[info->memoryTypeIndex];
    if (result != VK_SUCCESS)
        report_failure(device, space, info, result);
    else
        object_created(&(struct object_spec){.id = ID(KIND_MEMORY, *made),
                                             .space = space,
                                             .bytes = info->allocationSize,
                                             .owner = ID(KIND_DEVICE, device->handle),
                                             .address = origin.host_address,
                                             .unseen_use = origin.imported || origin.exported,
                                             .may_repeat = true});
}

static void resource_created(struct logical_device *device, enum kind kind, uint64_t handle, bool unfollowed,
                             VkFormat format)
{
    child_created(device, kind, handle, 0);

    HOLD(&device->lock);
    struct detail *detail = unfollowed || format ? detail_add(device, kind, ID(kind, handle), 0) : NULL;
    if (detail) {
        detail->unfollowed = unfollowed;
        detail->format = format;
    }
}

/* No usage bits means that a structure of a later version holds them. */
void buffer_created(struct logical_device *device, uint64_t handle, const VkBufferCreateInfo *info)
{
    resource_created(device, KIND_BUFFER, handle, !info->usage || info->usage & ~FOLLOWED_BUFFER_USES,
                     VK_FORMAT_UNDEFINED);
}

void image_created(struct logical_device *device, uint64_t handle, const VkImageCreateInfo *info)
{
    resource_created(device, KIND_IMAGE, handle, info->usage & ~FOLLOWED_IMAGE_USES, info->format);
}

static void resource_bound(struct logical_device *device, uint64_t id, VkDeviceMemory memory, uint64_t offset,
                           uint64_t bytes)
{
    object_bound(id, ID(KIND_MEMORY, memory), offset, bytes);

    HOLD(&device->lock);
    if (device->binds_unfollowed || (detail_of(device, id) && detail_of(device, id)->unfollowed))
        object_exposed(id, false);
}

void buffer_bound(struct logical_device *device, VkBuffer buffer, VkDeviceMemory memory, uint64_t offset)
{
    VkMemoryRequirements needs;

    device->api.vkGetBufferMemoryRequirements(device->handle, buffer, &needs);
    resource_bound(device, BUFFER(buffer), memory, offset, needs.size);
}

void image_bound(struct logical_device *device, VkImage image, VkDeviceMemory memory, uint64_t offset,
                 const void *chain)
{
    const VkBindImagePlaneMemoryInfo *plane =
        find_in_chain(chain, VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO);
    PFN_vkGetImageMemoryRequirements2 ask_plane = device->api.vkGetImageMemoryRequirements2KHR
                                                      ? device->api.vkGetImageMemoryRequirements2KHR
                                                      : device->api.vkGetImageMemoryRequirements2;
    VkMemoryRequirements2 needs = {.sType = VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};

    /* An image that is bound to a swapchain has no memory of the program's. */
    if (!memory)
        return;
    if (!plane) {
        device->api.vkGetImageMemoryRequirements(device->handle, image, &needs.memoryRequirements);
    } else if (ask_plane) {
        VkImagePlaneMemoryRequirementsInfo which = {VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO,
                                                    NULL, plane->planeAspect};

        ask_plane(device->handle,
                  &(VkImageMemoryRequirementsInfo2){VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2,
                                                    &which, image},
                  &needs);
    }
    resource_bound(device, IMAGE(image), memory, offset, needs.memoryRequirements.size);
}

#define EXPOSE_BINDS(lists, count)                             \
    for (uint32_t list = 0; list < (count); list++)            \
        for (uint32_t i = 0; i < (lists)[list].bindCount; i++) \
    object_exposed(ID(KIND_MEMORY, (lists)[list].pBinds[i].memory), false)

void sparse_bound(struct logical_device *device, const VkBindSparseInfo *info)
{
    EXPOSE_BINDS(info->pBufferBinds, info->bufferBindCount);
    EXPOSE_BINDS(info->pImageOpaqueBinds, info->imageOpaqueBindCount);
    EXPOSE_BINDS(info->pImageBinds, info->imageBindCount);
}
