/* The objects that a device makes. */
#include "apis/vulkan/recording.h"
#include "base/arena.h"

#define KIND_SPACE(kind, noun, type)                                                                         \
    [KIND_##                                                                                                 \
        kind] = {.api = "vulkan",                                                                            \
                 .name = KIND_##kind == KIND_RENDER_PASS ? "Vulkan " noun "es" : "Vulkan " noun "s",         \
                 .object = noun,                                                                             \
                 .placement = PLACEMENT_ACCELERATOR,                                                         \
                 .role = KIND_##kind == KIND_BUFFER || KIND_##kind == KIND_IMAGE ? ROLE_BOUND : ROLE_OBJECT, \
                 .long_lived = KIND_##kind == KIND_INSTANCE || KIND_##kind == KIND_DEVICE,                   \
                 .pooled = KIND_##kind == KIND_DESCRIPTOR_SET || KIND_##kind == KIND_COMMAND_BUFFER},
#define KIND_TYPE(kind, noun, type) [KIND_##kind] = (VkObjectType)(type),

static struct space spaces[KIND_COUNT] = {OBJECT_KINDS(KIND_SPACE)};
static const VkObjectType object_types[KIND_COUNT] = {OBJECT_KINDS(KIND_TYPE)};

struct space *space_of(enum kind kind)
{
    return &spaces[kind];
}

static void created(const struct logical_device *device, enum kind kind, uint64_t handle, uint64_t parent,
                    uint64_t owner)
{
    if (handle)
        object_created(&(struct object_spec){.id = ID(kind, handle),
                                             .space = &spaces[kind],
                                             .parent = parent,
                                             .owner = owner,
                                             .may_repeat = true});
}

void child_created(struct logical_device *device, enum kind kind, uint64_t handle, uint64_t parent)
{
    created(device, kind, handle, parent, ID(KIND_DEVICE, device->handle));
}

void pooled_children_created(struct logical_device *device, enum kind kind, const uint64_t *handles,
                             uint32_t count, uint64_t pool)
{
    for (uint32_t i = 0; i < count; i++)
        created(device, kind, handles[i], 0, pool);
}

void children_created(struct logical_device *device, enum kind kind, const uint64_t *handles, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        child_created(device, kind, handles[i], 0);
}

struct detail *detail_add(struct logical_device *device, enum kind kind, uint64_t id, uint64_t pool)
{
    struct detail *detail = detail_of(device, id);

    if (detail)
        return detail;
    detail = ARENA_NEW(struct detail);
    if (!detail || !map_put(&device->details, id, (uintptr_t)detail) ||
        (detail_of(device, pool) && !map_put(&detail_of(device, pool)->members, id, id))) {
        map_remove(&device->details, id);
        ARENA_DELETE(detail);
        account_note_gap(GAP_NO_MEMORY);
        return NULL;
    }
    *detail = (struct detail){.kind = kind, .id = id, .pool = pool};
    return detail;
}

static void free_detail(struct detail *detail)
{
    if (detail->recording)
        recording_free(detail->recording);
    arena_free_text(detail->name);
    arena_free_text(detail->source);
    ranges_clear(&detail->sparse);
    map_clear(&detail->members);
    vector_clear(&detail->entries);
    ARENA_DELETE(detail);
}

static void empty_pool(struct logical_device *device, struct detail *pool)
{
    objects_free_owned(pool->id, false);
    EACH_ENTRY(member, &pool->members) {
        struct detail *child = (struct detail *)(uintptr_t)map_remove(&device->details, member->key);

        if (child)
            free_detail(child);
    }
    map_clear(&pool->members);
}

void pool_emptied(struct logical_device *device, uint64_t pool)
{
    HOLD(&device->lock);
    if (detail_of(device, pool))
        empty_pool(device, detail_of(device, pool));
}

void child_destroyed(struct logical_device *device, enum kind kind, uint64_t handle)
{
    uint64_t id = ID(kind, handle);

    if (!handle)
        return;
    object_released(id);

    HOLD(&device->lock);
    struct detail *detail = (struct detail *)(uintptr_t)map_remove(&device->details, id);
    if (!detail)
        return;
    if (kind == KIND_DESCRIPTOR_POOL || kind == KIND_COMMAND_POOL)
        empty_pool(device, detail);
    if (detail_of(device, detail->pool))
        map_remove(&detail_of(device, detail->pool)->members, id);
    free_detail(detail);
}

void children_destroyed(struct logical_device *device, enum kind kind, const uint64_t *handles,
                        uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        child_destroyed(device, kind, handles[i]);
}

void details_clear(struct logical_device *device)
{
    EACH_ENTRY(entry, &device->details)
        free_detail((struct detail *)(uintptr_t)entry->value);
    map_clear(&device->details);
    map_clear(&device->lazy);
}

void child_named(struct logical_device *device, const VkDebugUtilsObjectNameInfoEXT *info)
{
    enum kind kind = 0;

    while (kind < KIND_COUNT && object_types[kind] != info->objectType)
        kind++;
    if (kind == KIND_COUNT)
        return;

    uint64_t id = child_id(kind < KIND_DEVICE ? &device->instance->registered : &device->registered, kind,
                           info->objectHandle);
    object_named(id, info->pObjectName);

    HOLD(&device->lock);
    struct detail *detail =
        kind == KIND_PIPELINE || kind == KIND_SHADER_MODULE ? detail_add(device, kind, id, 0) : NULL;
    if (detail) {
        arena_free_text(detail->name);
        detail->name = arena_copy_text(info->pObjectName);
    }
}

void command_pool_created(struct logical_device *device, uint64_t handle, const VkCommandPoolCreateInfo *info)
{
    child_created(device, KIND_COMMAND_POOL, handle, 0);

    HOLD(&device->lock);
    struct detail *pool = detail_add(device, KIND_COMMAND_POOL, ID(KIND_COMMAND_POOL, handle), 0);
    if (pool)
        pool->family =
            info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT ? FAMILY_LIMIT : info->queueFamilyIndex;
}

void recordings_allocated(struct logical_device *device, const VkCommandBufferAllocateInfo *info,
                          const uint64_t *made)
{
    pooled_children_created(device, KIND_COMMAND_BUFFER, made, info->commandBufferCount,
                            ID(KIND_COMMAND_POOL, info->commandPool));

    HOLD(&device->lock);
    const struct detail *pool = detail_of(device, ID(KIND_COMMAND_POOL, info->commandPool));
    for (uint32_t i = 0; pool && i < info->commandBufferCount; i++) {
        struct detail *detail =
            detail_add(device, KIND_COMMAND_BUFFER, ID(KIND_COMMAND_BUFFER, made[i]), pool->id);

        if (detail && (detail->recording = ARENA_NEW(struct recording)))
            *detail->recording =
                (struct recording){.device = device,
                                   .handle = (VkCommandBuffer)(uintptr_t)made[i],
                                   .is_primary = info->level == VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                   .timestamps.family = pool->family};
        else
            account_note_gap(GAP_NO_MEMORY);
    }
}
