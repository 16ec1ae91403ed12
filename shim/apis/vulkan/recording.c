#include "apis/vulkan/recording.h"

#include "base/arena.h"
#include "base/options.h"

/* Threads record at once, and each mostly into the buffer that it did last. A handle may be
 * given out again, so the cache holds only until any recording is freed. */
static THREAD_LOCAL struct {
    VkCommandBuffer handle;
    struct recording *recording;
    uint64_t frees;
} latest;
static uint64_t frees;

struct recording *recording_of(struct logical_device *device, VkCommandBuffer handle)
{
    uint64_t frees_now = ACQUIRE(frees);

    if (UNLIKELY(latest.handle != handle || latest.frees != frees_now)) {
        HOLD(&device->lock);
        const struct detail *detail = detail_of(device, ID(KIND_COMMAND_BUFFER, handle));

        latest.handle = detail ? handle : NULL;
        latest.recording = detail ? detail->recording : NULL;
        latest.frees = frees_now;
    }
    return latest.recording;
}

static void forget_work(struct recording *recording)
{
    work_list_reset(&recording->work);
    recording->inputs.count = 0;
    for (struct bindings *bindings = recording->bindings; bindings < recording->bindings + POINTS;
         bindings++) {
        bindings->pipeline = bindings->set_count = 0;
        bindings->noted = false;
    }
}

void recording_begin(struct recording *recording, const VkCommandBufferBeginInfo *info)
{
    if (!recording)
        return;
    forget_work(recording);
    recording->simultaneous = info->flags & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    timing_begin(recording);
}

void recording_end(struct recording *recording)
{
    if (recording && recording->timestamps.started)
        timing_write(recording);
}

void recording_free(struct recording *recording)
{
    ADD_SHARED(frees, 1);
    timing_free(recording);
    work_list_free(&recording->work);
    vector_clear(&recording->inputs);
    ARENA_DELETE(recording);
}

static void record_read(struct recording *recording, unsigned kind, uint64_t id)
{
    if (id)
        work_list_add(&recording->work, (struct work_item){.kind = kind, .id = id});
}

void record_label(struct recording *recording, const char *label)
{
    /* Before the first work there is no time to tell apart, and a pass of the buffer before may be suspended.
     */
    if (recording->timestamps.started)
        timing_write(recording);
    work_list_add(&recording->work, (struct work_item){.kind = WORK_LABEL, .name = label});
    for (enum point point = 0; point < POINTS; point++)
        recording->bindings[point].noted = false;
}

void record_secondary(struct recording *recording, uint64_t handle)
{
    const struct logical_device *device = recording->device;
    const struct recording *secondary =
        options.timing ? recording_of(recording->device, (VkCommandBuffer)(uintptr_t)handle) : NULL;

    if (secondary)
        timing_secondary(recording, secondary);
    record_read(recording, WORK_SECONDARY, ID(KIND_COMMAND_BUFFER, handle));
}

static struct bindings *bindings_at(struct recording *recording, VkPipelineBindPoint point)
{
    return &recording->bindings[point == VK_PIPELINE_BIND_POINT_GRAPHICS  ? POINT_GRAPHICS
                                : point == VK_PIPELINE_BIND_POINT_COMPUTE ? POINT_COMPUTE
                                                                          : POINT_RAYS];
}

void record_pipeline(struct recording *recording, VkPipelineBindPoint point, uint64_t id)
{
    bindings_at(recording, point)->pipeline = id;
}

void record_sets(struct recording *recording, VkPipelineBindPoint point, uint32_t first, uint32_t count,
                 const uint64_t *sets)
{
    const struct logical_device *device = recording->device;
    struct bindings *bindings = bindings_at(recording, point);

    for (uint32_t i = 0; i < count && first + i < SET_LIMIT; i++) {
        while (bindings->set_count <= first + i)
            bindings->sets[bindings->set_count++] = 0;
        bindings->sets[first + i] = ID(KIND_DESCRIPTOR_SET, sets[i]);
    }
    bindings->noted = false;
}

void record_sets_for_stages(struct recording *recording, const struct sets_info *info)
{
    const VkShaderStageFlags graphics =
        VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_NV | VK_SHADER_STAGE_MESH_BIT_NV;

    if (info->stages & graphics)
        record_sets(recording, VK_PIPELINE_BIND_POINT_GRAPHICS, info->first, info->count, info->sets);
    if (info->stages & VK_SHADER_STAGE_COMPUTE_BIT)
        record_sets(recording, VK_PIPELINE_BIND_POINT_COMPUTE, info->first, info->count, info->sets);
    if (info->stages & ~(graphics | VK_SHADER_STAGE_COMPUTE_BIT))
        record_sets(recording, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, info->first, info->count, info->sets);
}

void record_inputs(struct recording *recording, uint32_t first, uint32_t count, const uint64_t *buffers)
{
    const struct logical_device *device = recording->device;
    /* The index buffer comes first, so that the list is as short as the bindings in use. */
    size_t slot = first == INDEX_INPUT ? 0 : (size_t)first + 1;

    while (recording->inputs.count < slot + count)
        if (!VECTOR_PUSH(&recording->inputs, uint64_t, 0))
            return;
    for (uint32_t i = 0; i < count; i++)
        *VECTOR_AT(&recording->inputs, uint64_t, slot + i) = BUFFER(buffers[i]);
    recording->bindings[POINT_GRAPHICS].noted = false;
}

void record_render_pass(struct recording *recording, const VkRenderPassBeginInfo *info,
                        VkSubpassContents contents)
{
    const struct logical_device *device = recording->device;
    const VkRenderPassAttachmentBeginInfo *views =
        find_in_chain(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);

    timing_begin_pass(recording, contents != VK_SUBPASS_CONTENTS_INLINE, false, false);
    record_read(recording, WORK_MEMBERS, ID(KIND_FRAMEBUFFER, info->framebuffer));
    for (uint32_t i = 0; views && i < views->attachmentCount; i++)
        record_read(recording, WORK_USE, ID(KIND_IMAGE_VIEW, views->pAttachments[i]));
}

static void record_attachment(struct recording *recording, const VkRenderingAttachmentInfo *attachment)
{
    const struct logical_device *device = recording->device;

    if (!attachment)
        return;
    record_read(recording, WORK_USE, ID(KIND_IMAGE_VIEW, attachment->imageView));
    record_read(recording, WORK_USE, ID(KIND_IMAGE_VIEW, attachment->resolveImageView));
}

void record_rendering(struct recording *recording, const VkRenderingInfo *info)
{
    timing_begin_pass(recording, info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT,
                      info->flags & VK_RENDERING_RESUMING_BIT, info->flags & VK_RENDERING_SUSPENDING_BIT);
    for (uint32_t i = 0; i < info->colorAttachmentCount; i++)
        record_attachment(recording, &info->pColorAttachments[i]);
    record_attachment(recording, info->pDepthAttachment);
    record_attachment(recording, info->pStencilAttachment);
}

static void record_bindings(struct recording *recording, enum point point)
{
    struct bindings *bindings = &recording->bindings[point];

    bindings->noted = true;
    for (uint32_t i = 0; i < bindings->set_count; i++)
        record_read(recording, WORK_MEMBERS, bindings->sets[i]);
    if (point == POINT_GRAPHICS)
        EACH(uint64_t, input, &recording->inputs)
            record_read(recording, WORK_USE, *input);
}

void record_launch(struct recording *recording, enum point point, uint64_t arguments, uint64_t counter)
{
    const struct logical_device *device = recording->device;
    uint64_t pipeline = recording->bindings[point].pipeline;

    /* Outside a render pass, each pipeline's time can be told from the next one's. */
    if (point != POINT_GRAPHICS && recording->timestamps.pipeline != pipeline) {
        timing_write(recording);
        recording->timestamps.pipeline = pipeline;
    }
    timing_start(recording);
    if (!recording->bindings[point].noted)
        record_bindings(recording, point);
    record_read(recording, WORK_USE, BUFFER(arguments));
    record_read(recording, WORK_USE, BUFFER(counter));

    struct work_item *last = work_list_last(&recording->work);
    if (last && last->kind == WORK_PIPELINE && last->id == pipeline && last->detail == point)
        last->amount++;
    else
        work_list_add(
            &recording->work,
            (struct work_item){.kind = WORK_PIPELINE, .detail = point, .id = pipeline, .amount = 1});
}

void record_engine(struct recording *recording, const char *name, uint64_t count)
{
    if (recording->timestamps.pipeline)
        timing_write(recording);
    timing_start(recording);
    work_list_add(&recording->work, (struct work_item){.kind = WORK_LAUNCH, .amount = count, .name = name});
}

void record_copy(struct recording *recording, uint64_t from, uint64_t to, uint64_t bytes)
{
    if (recording->timestamps.pipeline)
        timing_write(recording);
    timing_start(recording);
    work_list_add(&recording->work,
                  (struct work_item){.kind = WORK_COPY, .id = from, .target = to, .amount = bytes});
}
