/* The parts of later versions of Vulkan that we follow, declared here so that older headers will do.
 * Each structure has only its leading members. */
#ifndef MEMPROF_APIS_VULKAN_NEWER_H
#define MEMPROF_APIS_VULKAN_NEWER_H

#include "apis/vulkan/api.h"

enum { STRUCTURE_BUFFER_USAGE_2 = 1000470006 };

/* VkMemoryMapInfo and VkMemoryUnmapInfo */
struct map_info {
    VkBaseInStructure base;
    VkFlags flags;
    VkDeviceMemory memory;
};

/* VkBindVideoSessionMemoryInfoKHR */
struct session_bind {
    VkBaseInStructure base;
    uint32_t index;
    VkDeviceMemory memory;
    VkDeviceSize offset, size;
};

/* VkBufferUsageFlags2CreateInfo */
struct buffer_usage {
    VkBaseInStructure base;
    uint64_t usage;
};

/* VkBindDescriptorSetsInfo and VkPushDescriptorSetInfo */
struct sets_info {
    VkBaseInStructure base;
    VkShaderStageFlags stages;
    uint64_t layout;
    uint32_t first, count;
    union {
        const uint64_t *sets;
        const VkWriteDescriptorSet *writes;
    };
};

/* VkPushDescriptorSetWithTemplateInfo */
struct template_push {
    VkBaseInStructure base;
    uint64_t entries, layout;
    uint32_t set;
    const void *data;
};

/* VkMemoryToImageCopy and VkImageToMemoryCopy */
struct host_region {
    VkBaseInStructure base;
    const void *host;
    uint32_t row_length, image_height;
    VkImageSubresourceLayers layers;
    VkOffset3D offset;
    VkExtent3D extent;
};

/* VkCopyMemoryToImageInfo and VkCopyImageToMemoryInfo */
struct host_copy {
    VkBaseInStructure base;
    VkFlags flags;
    VkImage image;
    VkImageLayout layout;
    uint32_t count;
    const struct host_region *regions;
};

/* VkCopyImageToImageInfo */
struct host_image_copy {
    VkBaseInStructure base;
    VkFlags flags;
    VkImage from;
    VkImageLayout from_layout;
    VkImage to;
    VkImageLayout to_layout;
    uint32_t count;
    const VkImageCopy2 *regions;
};

/* VkDescriptorGetInfoEXT */
struct descriptor_request {
    VkBaseInStructure base;
    VkDescriptorType type;
    const void *data;
};

#endif
