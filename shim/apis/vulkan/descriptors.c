/* Which resources a descriptor set or a framebuffer leads to. */
#include "apis/vulkan/recording.h"

#include <string.h>

/* A set is walked at each submission. Resources past this many count as used unseen. */
enum { WALKED_SET_LIMIT = 1024 };

/* An array of descriptors, as a write or a template entry gives it. */
struct descriptors {
    VkDescriptorType type;
    uint32_t binding, first, count;
    const char *data;
    size_t stride;
};

typedef void resource_sink(void *target, uint64_t slot, uint64_t id);

static uint64_t resource_in(const struct logical_device *device, VkDescriptorType type,
                            const char *descriptor)
{
    uint64_t handle;

    switch (type) {
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER ... VK_DESCRIPTOR_TYPE_STORAGE_IMAGE:
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT:
        memcpy(&handle, descriptor + offsetof(VkDescriptorImageInfo, imageView), sizeof handle);
        return ID(KIND_IMAGE_VIEW, handle);
    case VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ... VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC:
        memcpy(&handle, descriptor, sizeof handle);
        return ID(type <= VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER ? KIND_BUFFER_VIEW : KIND_BUFFER, handle);
    default:
        return 0;
    }
}

static uint64_t slot_of(uint32_t binding, uint32_t element)
{
    return (uint64_t)binding << 32 | element;
}

static void visit_descriptors(const struct logical_device *device, struct descriptors array,
                              resource_sink *sink, void *target)
{
    if (array.type == VK_DESCRIPTOR_TYPE_SAMPLER || array.type > VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT)
        return;
    for (uint32_t i = 0; i < array.count; i++)
        sink(target, slot_of(array.binding, array.first + i),
             resource_in(device, array.type, array.data + i * array.stride));
}

static void visit_write(const struct logical_device *device, const VkWriteDescriptorSet *write,
                        resource_sink *sink, void *target)
{
    struct descriptors array = {write->descriptorType,           write->dstBinding,
                                write->dstArrayElement,          write->descriptorCount,
                                (const char *)write->pImageInfo, sizeof *write->pImageInfo};

    if (array.type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER ||
        array.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
        array.data = (const char *)write->pTexelBufferView;
        array.stride = sizeof(VkBufferView);
    } else if (array.type >= VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER &&
               array.type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC) {
        array.data = (const char *)write->pBufferInfo;
        array.stride = sizeof *write->pBufferInfo;
    }
    visit_descriptors(device, array, sink, target);
}

static void visit_template(const struct logical_device *device, uint64_t layout, const char *data,
                           resource_sink *sink, void *target)
{
    const struct detail *detail = detail_of(device, ID(KIND_UPDATE_TEMPLATE, layout));

    if (!detail)
        return;
    EACH(VkDescriptorUpdateTemplateEntry, entry, &detail->entries)
        visit_descriptors(device,
                          (struct descriptors){entry->descriptorType, entry->dstBinding,
                                               entry->dstArrayElement, entry->descriptorCount,
                                               data + entry->offset, entry->stride},
                          sink, target);
}

static void put_in_set(void *target, uint64_t slot, uint64_t id)
{
    struct detail *set = target;

    if (!set)
        return;
    if (!id)
        map_remove(&set->members, slot);
    else if ((set->members.count >= WALKED_SET_LIMIT && !map_get(&set->members, slot)) ||
             !map_put(&set->members, slot, id))
        object_exposed(id);
}

static void put_in_recording(void *recording, uint64_t slot, uint64_t id)
{
    (void)slot;
    work_list_add(&((struct recording *)recording)->work, (struct work_item){.kind = WORK_USE, .id = id});
}

void sets_allocated(struct logical_device *device, const VkDescriptorSetAllocateInfo *info,
                    const uint64_t *made)
{
    uint64_t pool = ID(KIND_DESCRIPTOR_POOL, info->descriptorPool);

    pooled_children_created(device, KIND_DESCRIPTOR_SET, made, info->descriptorSetCount, pool);

    HOLD(&device->lock);
    detail_add(device, KIND_DESCRIPTOR_POOL, pool, 0);
    for (uint32_t i = 0; i < info->descriptorSetCount; i++)
        detail_add(device, KIND_DESCRIPTOR_SET, ID(KIND_DESCRIPTOR_SET, made[i]), pool);
}

static void copy_descriptors(struct logical_device *device, const VkCopyDescriptorSet *copy)
{
    const struct detail *from = detail_of(device, ID(KIND_DESCRIPTOR_SET, copy->srcSet));
    struct detail *to = detail_of(device, ID(KIND_DESCRIPTOR_SET, copy->dstSet));

    for (uint32_t i = 0; from && i < copy->descriptorCount; i++)
        put_in_set(to, slot_of(copy->dstBinding, copy->dstArrayElement + i),
                   map_get(&from->members, slot_of(copy->srcBinding, copy->srcArrayElement + i)));
}

void sets_updated(struct logical_device *device, uint32_t count, const VkWriteDescriptorSet *writes,
                  uint32_t copy_count, const VkCopyDescriptorSet *copies)
{
    HOLD(&device->lock);
    for (uint32_t i = 0; i < count; i++)
        visit_write(device, &writes[i], put_in_set,
                    detail_of(device, ID(KIND_DESCRIPTOR_SET, writes[i].dstSet)));
    for (uint32_t i = 0; i < copy_count; i++)
        copy_descriptors(device, &copies[i]);
}

void set_updated_by_template(struct logical_device *device, uint64_t set, uint64_t layout, const void *data)
{
    HOLD(&device->lock);
    visit_template(device, layout, data, put_in_set, detail_of(device, ID(KIND_DESCRIPTOR_SET, set)));
}

/* The program puts such a descriptor where it likes. One of a buffer is made from its address, which has
 * exposed it. */
void descriptor_taken(struct logical_device *device, const struct descriptor_request *request)
{
    bool is_of_image = (request->type >= VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER &&
                        request->type <= VK_DESCRIPTOR_TYPE_STORAGE_IMAGE) ||
                       request->type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT;

    if (is_of_image && request->data)
        object_exposed(resource_in(device, request->type, request->data));
}

void record_pushed(struct recording *recording, uint32_t count, const VkWriteDescriptorSet *writes)
{
    for (uint32_t i = 0; i < count; i++)
        visit_write(recording->device, &writes[i], put_in_recording, recording);
}

void record_pushed_by_template(struct recording *recording, uint64_t layout, const void *data)
{
    HOLD(&recording->device->lock);
    visit_template(recording->device, layout, data, put_in_recording, recording);
}

void update_template_created(struct logical_device *device, uint64_t handle,
                             const VkDescriptorUpdateTemplateCreateInfo *info)
{
    child_created(device, KIND_UPDATE_TEMPLATE, handle, 0);

    HOLD(&device->lock);
    struct detail *detail = detail_add(device, KIND_UPDATE_TEMPLATE, ID(KIND_UPDATE_TEMPLATE, handle), 0);
    for (uint32_t i = 0; detail && i < info->descriptorUpdateEntryCount; i++) {
        VkDescriptorUpdateTemplateEntry *entry =
            vector_insert(&detail->entries, detail->entries.count, sizeof *entry);

        if (entry)
            *entry = info->pDescriptorUpdateEntries[i];
    }
}

void framebuffer_created(struct logical_device *device, uint64_t handle, const VkFramebufferCreateInfo *info)
{
    child_created(device, KIND_FRAMEBUFFER, handle, 0);
    if (info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT)
        return;

    HOLD(&device->lock);
    struct detail *detail = detail_add(device, KIND_FRAMEBUFFER, ID(KIND_FRAMEBUFFER, handle), 0);
    for (uint32_t i = 0; i < info->attachmentCount; i++)
        put_in_set(detail, i, ID(KIND_IMAGE_VIEW, info->pAttachments[i]));
}
