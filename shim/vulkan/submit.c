/* Queues, and the reading of a command buffer's notes when it is submitted. */
#include "base/arena.h"
#include "base/options.h"
#include "vulkan/recording.h"

enum { LABEL_DEPTH_LIMIT = 1024, SECONDARY_DEPTH_LIMIT = 8 };

struct reading {
    struct logical_device *device;
    struct submitter *submitter;
    struct recording *primary;
    /* What ran since the last stamp. */
    uint32_t work;
    bool mixed, transferred;
};

static struct submitter *submitter_of(const struct logical_device *device, VkQueue handle)
{
    return map_get_pointer(&device->queues, (uintptr_t)handle);
}

void submitter_found(struct logical_device *device, VkQueue handle, uint32_t family, uint32_t index)
{
    struct queue *queue = handle ? gpu_queue(device->gpu, family, index) : NULL;

    HOLD(&device->lock);
    struct submitter *submitter = queue && !submitter_of(device, handle) ? ARENA_NEW(struct submitter) : NULL;
    if (submitter && map_put(&device->queues, (uintptr_t)handle, (uintptr_t)submitter)) {
        submitter->queue = queue;
        queue_opened(queue);
    }
}

void submitters_clear(struct logical_device *device)
{
    EACH_ENTRY(entry, &device->queues) {
        struct submitter *submitter = (struct submitter *)(uintptr_t)entry->value;

        vector_clear(&submitter->labels);
        vector_clear(&submitter->queue_labels);
        vector_clear(&submitter->pending);
        map_clear(&submitter->fences);
        ARENA_DELETE(submitter);
    }
    map_clear(&device->queues);
}

static uint32_t open_label(const struct submitter *submitter)
{
    const struct vector *stack = submitter->labels.count ? &submitter->labels : &submitter->queue_labels;
    return stack->count ? *VECTOR_AT(stack, uint32_t, stack->count - 1) : 0;
}

static void change_label(const struct submitter *submitter, struct vector *stack, const char *label)
{
    if (!label)
        stack->count -= stack->count > 0;
    else if (stack->count < LABEL_DEPTH_LIMIT) {
        uint32_t op = label_op(open_label(submitter), label);

        VECTOR_PUSH(stack, uint32_t, op);
    }
}

void submitter_label(struct logical_device *device, VkQueue handle, const char *label)
{
    HOLD(&device->lock);
    struct submitter *submitter = submitter_of(device, handle);

    if (submitter)
        change_label(submitter, &submitter->queue_labels, label);
}

static void use_members(const struct reading *reading, uint64_t id, uint32_t op)
{
    struct detail *detail = detail_of(reading->device, id);
    uint64_t use = hash_pair((uintptr_t)reading->submitter, reading->submitter->serial << 24 ^ op);

    if (!detail || detail->used_in == use)
        return;
    detail->used_in = use;
    EACH_ENTRY(member, &detail->members)
        objects_used(&member->value, 1, ACCESS_READ, op);
}

static void read_copy(struct reading *reading, const struct note *note, uint32_t op)
{
    bool from_host = !note->id || object_is_host_side(note->id);
    bool to_host = object_is_host_side(note->target);
    enum direction direction = from_host == to_host && note->id ? DEVICE_COPY : from_host ? UPLOAD : DOWNLOAD;

    reading->transferred = true;
    objects_used(&note->id, 1, ACCESS_READ, op);
    objects_used(&note->target, 1, note->amount && direction == UPLOAD ? ACCESS_UPLOAD : ACCESS_WRITE, op);
    if (note->amount)
        work_transferred(&reading->device->gpu->device, direction, note->amount);
}

static void read_launch(struct reading *reading, const struct note *note, uint32_t op)
{
    static const char *const unnamed[POINTS] = {"(draw)", "(dispatch)", "(trace rays)"};
    const struct detail *pipeline = detail_of(reading->device, note->id);
    const char *name = pipeline && pipeline->name && *pipeline->name ? pipeline->name : unnamed[note->point];
    uint32_t work = work_launched(reading->submitter->queue, op, name, note->amount);

    reading->mixed |= reading->work && reading->work != work;
    reading->work = work;
}

static void read_stamp(struct reading *reading, const struct note *note, uint32_t op)
{
    uint32_t work = reading->work;

    if (reading->mixed || (!work && (op || reading->transferred)))
        work = work_launched(reading->submitter->queue, op,
                             reading->mixed         ? "(several pipelines)"
                             : reading->transferred ? "(transfers)"
                                                    : NULL,
                             0);
    timing_interval(reading->primary, (uint32_t)note->amount, work);
    reading->work = 0;
    reading->mixed = reading->transferred = false;
}

static struct recording *recording_with_id(const struct logical_device *device, uint64_t id)
{
    return detail_of(device, id) ? detail_of(device, id)->recording : NULL;
}

static void read_notes(struct reading *reading, const struct recording *recording, unsigned depth)
{
    if (!recording || depth > SECONDARY_DEPTH_LIMIT)
        return;
    EACH(struct note, note, &recording->notes) {
        uint32_t op = open_label(reading->submitter);

        switch (note->kind) {
        case NOTE_READ:
            objects_used(&note->id, 1, ACCESS_READ, op);
            break;
        case NOTE_MEMBERS:
            use_members(reading, note->id, op);
            break;
        case NOTE_COPY:
            read_copy(reading, note, op);
            break;
        case NOTE_LAUNCH:
            read_launch(reading, note, op);
            break;
        case NOTE_LABEL:
            change_label(reading->submitter, &reading->submitter->labels, note->label);
            break;
        case NOTE_SECONDARY:
            read_notes(reading, recording_with_id(reading->device, note->id), depth + 1);
            break;
        case NOTE_STAMP:
            read_stamp(reading, note, op);
            break;
        }
    }
}

static void submit_buffer(struct logical_device *device, struct submitter *submitter, VkCommandBuffer handle)
{
    struct reading reading = {.device = device,
                              .submitter = submitter,
                              .primary = recording_with_id(device, ID(KIND_COMMAND_BUFFER, handle))};

    if (reading.primary && options.timing)
        timing_submitting(reading.primary, submitter);
    read_notes(&reading, reading.primary, 0);
    if (options.timing && reading.work)
        account_note_gap(GAP_TIMING_PARTIAL);
}

void submitter_submit(struct logical_device *device, VkQueue handle, uint32_t count,
                      const VkSubmitInfo *batches, const VkSubmitInfo2 *batches2, VkFence fence)
{
    HOLD(&device->lock);
    struct submitter *submitter = submitter_of(device, handle);

    if (!submitter)
        return;
    submitter->serial++;
    work_submitted(submitter->queue);
    for (uint32_t batch = 0; batch < count; batch++) {
        for (uint32_t i = 0; batches && i < batches[batch].commandBufferCount; i++)
            submit_buffer(device, submitter, batches[batch].pCommandBuffers[i]);
        for (uint32_t i = 0; batches2 && i < batches2[batch].commandBufferInfoCount; i++)
            submit_buffer(device, submitter, batches2[batch].pCommandBufferInfos[i].commandBuffer);
    }
    if (fence && options.timing)
        map_put(&submitter->fences, (uintptr_t)fence, submitter->serial);
}

void submitter_presented(struct logical_device *device, VkQueue handle)
{
    HOLD(&device->lock);
    work_presented(submitter_of(device, handle) ? submitter_of(device, handle)->queue : NULL);
}
