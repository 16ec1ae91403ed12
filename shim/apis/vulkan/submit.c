/* Queues, and the running of a command buffer's list of work when it is submitted. */
#include "apis/vulkan/recording.h"
#include "base/arena.h"
#include "base/options.h"

enum { SECONDARY_DEPTH_LIMIT = 8 };

struct reading {
    struct work_run run;
    struct logical_device *device;
    struct submitter *submitter;
    struct recording *primary;
    unsigned depth; /* in secondary buffers */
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

        work_labels_free(&submitter->labels);
        vector_clear(&submitter->pending);
        map_clear(&submitter->fences);
        ARENA_DELETE(submitter);
    }
    map_clear(&device->queues);
}

void submitter_label(struct logical_device *device, VkQueue handle, const char *label)
{
    HOLD(&device->lock);
    struct submitter *submitter = submitter_of(device, handle);

    if (submitter)
        work_labels_change(&submitter->labels, label);
}

static void use_members(const struct reading *reading, uint64_t id, uint32_t op)
{
    struct detail *detail = detail_of(reading->device, id);
    uint64_t use = hash_pair((uintptr_t)reading->submitter, reading->submitter->serial << 24 ^ op);

    if (!detail || detail->used_in == use)
        return;
    detail->used_in = use;
    EACH_ENTRY(member, &detail->members)
        work_run_use(&reading->run, member->value, ACCESS_READ, op);
}

static void read_launch(struct reading *reading, const struct work_item *item, uint32_t op)
{
    static const char *const unnamed[POINTS] = {"(draw)", "(dispatch)", "(trace rays)"};
    const struct detail *pipeline = detail_of(reading->device, item->id);
    struct kernel_name name = {unnamed[item->detail]};

    if (pipeline && pipeline->name && *pipeline->name)
        name.name = pipeline->name;
    else if (pipeline && pipeline->source)
        name = (struct kernel_name){pipeline->source, name.name};

    work_run_launch(&reading->run, op, name, item->amount);
}

static void read_timestamp(struct reading *reading, const struct work_item *item, uint32_t op)
{
    struct work_run *run = &reading->run;
    const char *name = run->mixed ? "(several pipelines)" : run->transferred ? "(transfers)" : NULL;

    if (run->mixed || (!run->work && (op || run->transferred)))
        run->work = work_launched(run->queue, op, (struct kernel_name){name}, 0);
    timing_interval(reading->primary, (uint32_t)item->amount, run->work);
    run->work = 0;
    run->mixed = run->transferred = false;
}

static struct recording *recording_with_id(const struct logical_device *device, uint64_t id)
{
    return detail_of(device, id) ? detail_of(device, id)->recording : NULL;
}

static void read_recording(struct reading *reading, const struct recording *recording)
{
    if (!recording || reading->depth > SECONDARY_DEPTH_LIMIT)
        return;
    reading->depth++;
    work_list_run(&recording->work, &reading->run);
    reading->depth--;
}

static void run_own(struct work_run *run, const struct work_item *item, uint32_t op)
{
    struct reading *reading = (struct reading *)run;

    if (item->kind == WORK_MEMBERS)
        use_members(reading, item->id, op);
    else if (item->kind == WORK_PIPELINE)
        read_launch(reading, item, op);
    else if (item->kind == WORK_SECONDARY)
        read_recording(reading, recording_with_id(reading->device, item->id));
    else
        read_timestamp(reading, item, op);
}

static void submit_buffer(struct logical_device *device, struct submitter *submitter, VkCommandBuffer handle)
{
    struct reading reading = {.run = {submitter->queue, &submitter->labels, run_own},
                              .device = device,
                              .submitter = submitter,
                              .primary = recording_with_id(device, ID(KIND_COMMAND_BUFFER, handle))};

    if (reading.primary && options.timing)
        timing_submitting(reading.primary, submitter);
    read_recording(&reading, reading.primary);
    if (options.timing && reading.run.work)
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
