/* Device time from timestamps, which each primary command buffer writes into pools of its own. */
#include "apis/vulkan/recording.h"
#include "base/clock.h"
#include "base/options.h"

/* Queries cannot be reset inside a render pass, so one is entered with some to spare. */
enum { POOL_QUERIES = 256, SPARE_FOR_PASS = 128 };

struct query_pool {
    VkQueryPool handle;
    uint32_t used;
};

/* The time up to a timestamp, from the one before. */
struct interval {
    uint32_t query, work;
};

static const VkQueueFamilyProperties *family_of(const struct recording *recording)
{
    return &recording->device->gpu->families[recording->timestamps.family];
}

static bool resets_on_queue(const struct recording *recording)
{
    return family_of(recording)->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
}

static PFN_vkResetQueryPool host_reset(const struct logical_device *device)
{
    if (!device->resets_on_host)
        return NULL;
    return device->api.vkResetQueryPoolEXT ? device->api.vkResetQueryPoolEXT : device->api.vkResetQueryPool;
}

static struct query_pool *pool_at(const struct recording *recording, size_t index)
{
    return VECTOR_AT(&recording->timestamps.pools, struct query_pool, index);
}

/* A counter may have as few as 36 bits, and wrap each minute. The host's clock tells how often it has. */
static uint64_t unwrapped(const struct recording *recording, uint64_t ticks, uint64_t mask)
{
    struct submitter *submitter = recording->timestamps.submitter;
    uint64_t submitted = recording->timestamps.submitted;
    double nanos_per_tick = recording->device->gpu->nanos_per_tick;

    if (submitter->known_at && mask != UINT64_MAX && nanos_per_tick > 0) {
        uint64_t expected =
            submitter->known_ticks +
            (uint64_t)((double)minus_or_zero(submitted, submitter->known_at) / nanos_per_tick);
        uint64_t earliest = minus_or_zero(expected, mask / 2);

        ticks = earliest + ((ticks - earliest) & mask);
    }
    submitter->known_ticks = ticks;
    submitter->known_at = submitted;
    return ticks;
}

static uint64_t nanos_of(const struct logical_device *device, uint64_t ticks)
{
    return (uint64_t)((long double)ticks * device->gpu->nanos_per_tick);
}

static void report_intervals(struct recording *recording)
{
    struct logical_device *device = recording->device;
    struct timestamps *timestamps = &recording->timestamps;
    uint64_t mask = UINT64_MAX >> (64 - family_of(recording)->timestampValidBits);
    uint64_t ticks[POOL_QUERIES];
    uint64_t previous = 0;

    EACH(struct interval, interval, &timestamps->intervals) {
        const struct query_pool *pool = pool_at(recording, interval->query / POOL_QUERIES);

        if (interval->query % POOL_QUERIES == 0 &&
            device->api.vkGetQueryPoolResults(device->handle, pool->handle, 0, pool->used, sizeof ticks,
                                              ticks, sizeof *ticks, VK_QUERY_RESULT_64_BIT) != VK_SUCCESS) {
            account_note_gap(GAP_TIMING_PARTIAL);
            return;
        }

        /* A pool's first query comes first, so the ticks have been read. */
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult)
        uint64_t now = ticks[interval->query % POOL_QUERIES] & mask;
        uint64_t elapsed = (now - previous) & mask;

        if (interval == timestamps->intervals.items) {
            previous = unwrapped(recording, now, mask);
        } else if (elapsed > mask / 2) {
            /* It may as well have run backwards. */
            account_note_gap(GAP_TIMING_PARTIAL);
            previous = unwrapped(recording, now, mask);
        } else {
            work_timed(timestamps->submitter->queue, interval->work, nanos_of(device, previous),
                       nanos_of(device, previous + elapsed), timestamps->submitted);
            previous += elapsed;
        }
    }
}

/* Ends the latest submission of a recording: with its times if it is known to be finished. */
static void settle(struct recording *recording, bool finished)
{
    struct timestamps *timestamps = &recording->timestamps;

    if (!timestamps->submitter)
        return;
    if (finished)
        report_intervals(recording);
    else
        account_note_gap(GAP_TIMING_PARTIAL);

    struct vector *pending = &timestamps->submitter->pending;
    size_t index = 0;
    while (*VECTOR_AT(pending, struct recording *, index) != recording)
        index++;
    vector_remove(pending, index, sizeof(struct recording *));
    timestamps->submitter = NULL;
    timestamps->intervals.count = 0;
}

static void settle_through(struct submitter *submitter, uint64_t serial)
{
    while (submitter->pending.count &&
           (*VECTOR_AT(&submitter->pending, struct recording *, 0))->timestamps.serial <= serial)
        settle(*VECTOR_AT(&submitter->pending, struct recording *, 0), true);
}

void timing_queue_idle(struct logical_device *device, VkQueue handle)
{
    if (!options.timing)
        return;

    HOLD(&device->lock);
    EACH_ENTRY(entry, &device->queues) {
        struct submitter *submitter = (struct submitter *)(uintptr_t)entry->value;

        if (!handle || entry->key == (uintptr_t)handle) {
            settle_through(submitter, UINT64_MAX);
            map_clear(&submitter->fences);
        }
    }
}

void timing_fences_signalled(struct logical_device *device, const VkFence *fences, uint32_t count)
{
    if (!options.timing)
        return;

    HOLD(&device->lock);
    EACH_ENTRY(entry, &device->queues) {
        struct submitter *submitter = (struct submitter *)(uintptr_t)entry->value;

        for (uint32_t i = 0; i < count; i++)
            settle_through(submitter, map_remove(&submitter->fences, (uintptr_t)fences[i]));
    }
}

static bool has_queries(const struct device_api *api)
{
    return api->vkCreateQueryPool && api->vkDestroyQueryPool && api->vkGetQueryPoolResults &&
           api->vkCmdResetQueryPool && api->vkCmdWriteTimestamp;
}

void timing_begin(struct recording *recording)
{
    struct timestamps *timestamps = &recording->timestamps;

    if (!options.timing)
        return;
    /* A command buffer that is pending may not be begun. */
    HOLD(&recording->device->lock);
    settle(recording, true);
    timestamps->started = timestamps->in_pass = timestamps->forbidden = timestamps->suspends = false;
    timestamps->has_work = timestamps->resumes_first = false;
    timestamps->pools_in_use = 0;
    timestamps->pipeline = 0;
    timestamps->enabled =
        recording->is_primary && timestamps->family < FAMILY_LIMIT &&
        family_of(recording)->timestampValidBits && has_queries(&recording->device->api) &&
        (resets_on_queue(recording) || (host_reset(recording->device) && !recording->simultaneous));
}

static bool open_next_pool(struct recording *recording)
{
    struct logical_device *device = recording->device;
    struct timestamps *timestamps = &recording->timestamps;
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = POOL_QUERIES};
    uint64_t made;

    if (timestamps->pools_in_use == timestamps->pools.count) {
        if (device->api.vkCreateQueryPool(device->handle, &info, NULL, &made) != VK_SUCCESS)
            return false;
        if (!VECTOR_PUSH(&timestamps->pools, struct query_pool, (VkQueryPool)(uintptr_t)made, 0)) {
            device->api.vkDestroyQueryPool(device->handle, made, NULL);
            return false;
        }
    }

    struct query_pool *pool = pool_at(recording, timestamps->pools_in_use++);
    pool->used = 0;
    if (resets_on_queue(recording))
        device->api.vkCmdResetQueryPool(recording->handle, pool->handle, 0, POOL_QUERIES);
    return true;
}

static uint32_t queries_left(const struct recording *recording)
{
    return recording->timestamps.pools_in_use
               ? POOL_QUERIES - pool_at(recording, recording->timestamps.pools_in_use - 1)->used
               : 0;
}

/* Where no timestamp can go, the time is counted with what comes after it. */
void timing_write(struct recording *recording)
{
    struct timestamps *timestamps = &recording->timestamps;

    if (LIKELY(!timestamps->enabled))
        return;
    if (timestamps->forbidden ||
        (!queries_left(recording) && (timestamps->in_pass || !open_next_pool(recording)))) {
        account_note_gap(GAP_TIMING_PARTIAL);
        return;
    }

    struct query_pool *pool = pool_at(recording, timestamps->pools_in_use - 1);
    recording->device->api.vkCmdWriteTimestamp(recording->handle, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                               pool->handle, pool->used);
    work_list_add(&recording->work,
                  (struct work_item){.kind = WORK_TIMESTAMP,
                                     .amount = (timestamps->pools_in_use - 1) * POOL_QUERIES + pool->used++});
    timestamps->started = true;
    timestamps->pipeline = 0;
}

void timing_start(struct recording *recording)
{
    recording->timestamps.has_work = true;
    if (UNLIKELY(recording->timestamps.enabled) && !recording->timestamps.started)
        timing_write(recording);
}

void timing_begin_pass(struct recording *recording, bool takes_secondaries, bool resumes, bool suspends)
{
    struct timestamps *timestamps = &recording->timestamps;

    /* Nothing may come between a suspended pass and its resumption. */
    if (timestamps->enabled && !resumes) {
        if (queries_left(recording) < SPARE_FOR_PASS)
            open_next_pool(recording);
        timing_write(recording);
    }
    timestamps->resumes_first |= resumes && !timestamps->has_work;
    timestamps->has_work = timestamps->in_pass = true;
    timestamps->suspends = suspends;
    timing_next_subpass(recording, takes_secondaries ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS
                                                     : VK_SUBPASS_CONTENTS_INLINE);
}

/* Under multiview a timestamp takes a query for each view. */
void timing_next_subpass(struct recording *recording, VkSubpassContents contents)
{
    recording->timestamps.forbidden =
        contents != VK_SUBPASS_CONTENTS_INLINE || recording->device->may_use_multiview;
}

void timing_end_pass(struct recording *recording)
{
    recording->timestamps.in_pass = false;
    recording->timestamps.forbidden = recording->timestamps.suspends;
}

/* A secondary buffer may resume a pass, or leave one suspended. */
void timing_secondary(struct recording *recording, const struct recording *secondary)
{
    struct timestamps *timestamps = &recording->timestamps;

    if (!secondary->timestamps.has_work)
        return;
    timestamps->resumes_first |= secondary->timestamps.resumes_first && !timestamps->has_work;
    if (!secondary->timestamps.resumes_first)
        timing_start(recording);
    timestamps->has_work = true;
    if (!timestamps->in_pass)
        timestamps->forbidden = timestamps->suspends = secondary->timestamps.suspends;
}

void timing_submitting(struct recording *recording, struct submitter *submitter)
{
    struct timestamps *timestamps = &recording->timestamps;

    settle(recording, !recording->simultaneous);
    if (!timestamps->started)
        return;
    for (uint32_t i = 0; !resets_on_queue(recording) && i < timestamps->pools_in_use; i++)
        host_reset(recording->device)(recording->device->handle, pool_at(recording, i)->handle, 0,
                                      POOL_QUERIES);
    if (!VECTOR_PUSH(&submitter->pending, struct recording *, recording))
        return;
    timestamps->submitter = submitter;
    timestamps->serial = submitter->serial;
    timestamps->submitted = clock_nanos();
}

void timing_interval(struct recording *recording, uint32_t query, uint32_t work)
{
    if (recording->timestamps.submitter &&
        !VECTOR_PUSH(&recording->timestamps.intervals, struct interval, query, work))
        settle(recording, false);
}

void timing_free(struct recording *recording)
{
    struct logical_device *device = recording->device;

    settle(recording, true);
    EACH(struct query_pool, pool, &recording->timestamps.pools)
        device->api.vkDestroyQueryPool(device->handle, (uintptr_t)pool->handle, NULL);
    vector_clear(&recording->timestamps.pools);
    vector_clear(&recording->timestamps.intervals);
}
