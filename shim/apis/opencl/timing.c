/* Kernel times from profiling events. An event is kept until a later call finds it complete:
 * a callback could come after the process has gone. */
#include "apis/opencl/opencl.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/options.h"

enum { PENDING_LIMIT = 1 << 16, FIRST_SWEEP = 64 };

struct timed_launch {
    cl_event event;
    struct opencl_queue *queue;
    uint32_t work;
    uint64_t submitted;
    struct timed_launch *next;
};

static struct {
    struct timed_launch *oldest, *newest;
    struct map events; /* a set, with those that a collection has taken off the list */
    uint32_t sweep_at;
} pending;

static void append(struct timed_launch *launch)
{
    launch->next = NULL;
    *(pending.oldest ? &pending.newest->next : &pending.oldest) = launch;
    pending.newest = launch;
}

static bool keep(struct timed_launch launch, bool *sweep)
{
    HOLD(&opencl_lock);
    struct timed_launch *kept = pending.events.count < PENDING_LIMIT ? ARENA_NEW(struct timed_launch) : NULL;

    if (!kept || !map_put(&pending.events, (uintptr_t)launch.event, true)) {
        ARENA_DELETE(kept);
        return false;
    }
    *kept = launch;
    append(kept);
    *sweep = pending.events.count >= pending.sweep_at + FIRST_SWEEP;
    return true;
}

void timing_watch(api_table api, struct opencl_queue *queue, cl_event event, uint32_t work,
                  uint64_t submitted)
{
    bool sweep = true;

    if (!keep((struct timed_launch){event, queue, work, submitted, NULL}, &sweep)) {
        account_note_gap(GAP_TIMING_PARTIAL);
        api->clReleaseEvent(event);
    }
    if (sweep)
        timing_collect(api);
}

static void record(api_table api, const struct timed_launch *launch)
{
    cl_ulong start;
    cl_ulong end;

    if (api->clGetEventProfilingInfo(launch->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) ==
            CL_SUCCESS &&
        api->clGetEventProfilingInfo(launch->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) ==
            CL_SUCCESS)
        work_timed(&launch->queue->queue, launch->work, start, end, launch->submitted);
    else
        account_note_gap(GAP_TIMING_PARTIAL);
}

static bool is_over(api_table api, cl_event event)
{
    cl_int status = CL_COMPLETE;

    api->clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status <= CL_COMPLETE;
}

static struct timed_launch *take_all(void)
{
    HOLD(&opencl_lock);
    struct timed_launch *all = pending.oldest;

    pending.oldest = NULL;
    return all;
}

/* The next sweep comes when the number has doubled, so a deep queue costs no more per launch. */
static void settle(struct timed_launch *launch, bool over)
{
    HOLD(&opencl_lock);
    if (over)
        map_remove(&pending.events, (uintptr_t)launch->event);
    else
        append(launch);
    pending.sweep_at = 2 * pending.events.count;
}

void timing_collect(api_table api)
{
    struct timed_launch *next;

    for (struct timed_launch *launch = options.timing ? take_all() : NULL; launch; launch = next) {
        bool over = is_over(api, launch->event);

        next = launch->next;
        settle(launch, over);
        if (over) {
            record(api, launch);
            api->clReleaseEvent(launch->event);
            ARENA_DELETE(launch);
        }
    }
}

static bool is_watched(cl_event event)
{
    HOLD(&opencl_lock);
    return map_get(&pending.events, (uintptr_t)event) != 0;
}

void timing_event_queried(api_table api, cl_event event, cl_event_info query, void *value)
{
    if (query == CL_EVENT_REFERENCE_COUNT && is_watched(event))
        --*(cl_uint *)value;
    if (query == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value <= CL_COMPLETE && is_watched(event))
        timing_collect(api);
}
