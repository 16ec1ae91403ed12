/* Device memory, and the buffers and images that are bound into it. */
#include "apis/vulkan/layer.h"

#include <string.h>

/* The uses all of whose commands we follow: those of Vulkan 1.0, and host copies. An address is seen when it
 * is asked for. */
enum {
    HOST_TRANSFER_USE = 1 << 22,
    FOLLOWED_BUFFER_USES =
        ((VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT << 1) - 1) | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT,
    FOLLOWED_IMAGE_USES = ((VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT << 1) - 1) | HOST_TRANSFER_USE
};

struct origin {
    bool imported;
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

/* Such memory has only the bytes that the driver commits. */
static bool watch_if_lazy(struct logical_device *device, const VkMemoryAllocateInfo *info, uint64_t handle)
{
    if (!(device->gpu->lazy_types & 1U << info->memoryTypeIndex) || !device->api.vkGetDeviceMemoryCommitment)
        return false;
    HOLD(&device->lock);
    return map_put(&device->lazy, handle, true);
}

void memory_allocated(struct logical_device *device, const VkMemoryAllocateInfo *info, VkResult result,
                      const uint64_t *made)
{
    if (info->memoryTypeIndex >= VK_MAX_MEMORY_TYPES || !device->gpu->types[info->memoryTypeIndex].api)
        return;

    struct origin origin = origin_of(info);
    struct space *space =
        origin.imported ? &device->gpu->imports : &device->gpu->types[info->memoryTypeIndex];
    if (result != VK_SUCCESS) {
        if (vulkan_error_name(result))
            report_failure(device, space, info, result);
        return;
    }
    object_created(&(struct object_spec){
        .id = ID(KIND_MEMORY, *made),
        .space = space,
        .bytes = !origin.imported && watch_if_lazy(device, info, *made) ? 0 : info->allocationSize,
        .owner = ID(KIND_DEVICE, device->handle),
        .address = origin.host_address,
        .unseen_use = origin.imported,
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

/* No usage bits means that a structure that we do not know holds them. */
void buffer_created(struct logical_device *device, uint64_t handle, const VkBufferCreateInfo *info)
{
    const struct buffer_usage *wider = find_in_chain(info->pNext, (VkStructureType)STRUCTURE_BUFFER_USAGE_2);
    uint64_t usage = wider ? wider->usage : info->usage;

    resource_created(device, KIND_BUFFER, handle, !usage || usage & ~(uint64_t)FOLLOWED_BUFFER_USES,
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
        object_exposed(id);
}

void buffer_bound(struct logical_device *device, VkBuffer buffer, VkDeviceMemory memory, uint64_t offset)
{
    VkMemoryRequirements needs = {0};

    if (device->api.vkGetBufferMemoryRequirements)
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
    if (!plane && device->api.vkGetImageMemoryRequirements) {
        device->api.vkGetImageMemoryRequirements(device->handle, image, &needs.memoryRequirements);
    } else if (plane && ask_plane) {
        VkImagePlaneMemoryRequirementsInfo which = {VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO,
                                                    NULL, plane->planeAspect};

        ask_plane(device->handle,
                  &(VkImageMemoryRequirementsInfo2){VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2,
                                                    &which, image},
                  &needs);
    }
    resource_bound(device, IMAGE(image), memory, offset, needs.memoryRequirements.size);
}

void memory_freed(struct logical_device *device, uint64_t handle)
{
    if (device->gpu->lazy_types) {
        memory_read_commitments(device);
        HOLD(&device->lock);
        map_remove(&device->lazy, handle);
    }
    child_destroyed(device, KIND_MEMORY, handle);
}

void memory_read_commitments(struct logical_device *device)
{
    if (LIKELY(!device->gpu->lazy_types))
        return;
    HOLD(&device->lock);
    EACH_ENTRY(entry, &device->lazy) {
        VkDeviceSize bytes = 0;

        device->api.vkGetDeviceMemoryCommitment(device->handle, (VkDeviceMemory)(uintptr_t)entry->key,
                                                &bytes);
        object_resized(ID(KIND_MEMORY, entry->key), bytes);
    }
}

void memory_ran_out(struct logical_device *device, const char *call)
{
    struct space *space = device->gpu->types;

    while (space->placement != PLACEMENT_ACCELERATOR && space + 1 < device->gpu->types + VK_MAX_MEMORY_TYPES)
        space++;
    if (space->api && strcmp(call, "vkAllocateMemory") != 0)
        allocation_failed(&(struct failed_allocation){
            .space = space, .call = call, .error = VK_ERROR_OUT_OF_DEVICE_MEMORY});
}

/* The images are the window system's, and the API does not say how large they are. */
void swapchain_created(struct logical_device *device, uint64_t handle, const VkSwapchainCreateInfoKHR *info)
{
    uint64_t images = object_id(ID(KIND_SWAPCHAIN, handle), 1);
    uint32_t count = info->minImageCount;

    if (device->api.vkGetSwapchainImagesKHR)
        device->api.vkGetSwapchainImagesKHR(device->handle, (VkSwapchainKHR)(uintptr_t)handle, &count, NULL);
    object_created(&(struct object_spec){.id = images,
                                         .space = &device->gpu->swapchains,
                                         .unseen_use = true,
                                         .bytes = format_bytes(info->imageFormat, info->imageExtent.width,
                                                               info->imageExtent.height,
                                                               (uint64_t)count * info->imageArrayLayers)});
    object_created(&(struct object_spec){.id = ID(KIND_SWAPCHAIN, handle),
                                         .space = space_of(KIND_SWAPCHAIN),
                                         .parent = images,
                                         .keeps_parent = true,
                                         .owner = ID(KIND_DEVICE, device->handle),
                                         .may_repeat = true});
    object_released(images);
}

void host_copied(struct logical_device *device, const struct host_copy *copy, enum direction direction)
{
    uint64_t image = IMAGE(copy->image);
    uint64_t bytes = 0;

    for (uint32_t i = 0; i < copy->count; i++)
        bytes += texel_bytes(device, image, &copy->regions[i].layers, &copy->regions[i].extent);
    objects_used(&image, 1, (struct use){direction == UPLOAD ? ACCESS_UPLOAD : ACCESS_READ});
    work_transferred(&device->gpu->device, direction, bytes);
}

void host_copied_image(struct logical_device *device, const struct host_image_copy *copy)
{
    uint64_t from = IMAGE(copy->from);
    uint64_t to = IMAGE(copy->to);
    uint64_t bytes = 0;

    for (uint32_t i = 0; i < copy->count; i++)
        bytes += texel_bytes(device, from, &copy->regions[i].srcSubresource, &copy->regions[i].extent);
    objects_used(&from, 1, (struct use){ACCESS_READ});
    objects_used(&to, 1, (struct use){ACCESS_WRITE});
    work_transferred(&device->gpu->device, DEVICE_COPY, bytes);
}
