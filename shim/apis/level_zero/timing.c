/* Device time, from the event that a launch signals. A launch has only one, so the program's own events are
 * made with timestamps, and we supply one where it gives none. */
#include "apis/level_zero/level_zero.h"
#include "base/arena.h"
#include "base/clock.h"
#include "base/options.h"

enum { OWN_EVENT_LIMIT = 4096, FIRST_SWEEP = 64 };

struct own_event {
    gpu_handle event, pool, context;
    gpu_handle list; /* that has it recorded, or whose launch will signal it; 0 while it is spare */
    bool is_recorded;
};

struct pending {
    gpu_handle event;
    struct queue *queue;
    uint32_t work;
    uint64_t submitted;
};

/* Timestamps wrap, so each is taken relative to the one before. */
struct device_clock {
    uint64_t tick_nanos, mask, latest, unwrapped;
};

static struct lock lock;
static struct map clocks;   /* by device */
static struct map contexts; /* by list */
static struct map stamped;  /* the set of the pools and events that have timestamps */
static struct vector own_events, pending;
static size_t sweep_at;

static struct {
    int (*create_pool)(gpu_handle context, const struct zero_event_pool *, unsigned count, void *devices,
                       gpu_handle *pool);
    int (*create_event)(gpu_handle pool, const struct zero_event *, gpu_handle *event);
    int (*read_stamps)(gpu_handle event, struct zero_stamps *);
    int (*reset_event)(gpu_handle event);
    int (*destroy_event)(gpu_handle event);
    int (*destroy_pool)(gpu_handle pool);
} calls;

void zero_clock_described(const struct gpu *gpu, const struct zero_device *properties)
{
    struct device_clock *clock = options.timing && gpu ? ARENA_NEW(struct device_clock) : NULL;
    unsigned bits = properties->kernel_stamp_bits;

    if (!clock)
        return;
    *clock =
        (struct device_clock){properties->tick_nanos, bits && bits < 64 ? (1ULL << bits) - 1 : UINT64_MAX};

    __typeof__(calls) found = {zero_function("zeEventPoolCreate"),
                               zero_function("zeEventCreate"),
                               zero_function("zeEventQueryKernelTimestamp"),
                               zero_function("zeEventHostReset"),
                               zero_function("zeEventDestroy"),
                               zero_function("zeEventPoolDestroy")};
    HOLD(&lock);
    calls = found;
    map_put(&clocks, (uintptr_t)&gpu->device, (uintptr_t)clock);
}

void zero_list_created(gpu_handle list, gpu_handle context)
{
    HOLD(&lock);
    if (options.timing && context)
        map_put(&contexts, list, context);
}

const struct zero_event_pool *zero_pool_request(const struct zero_event_pool *wanted,
                                                struct zero_event_pool *room)
{
    if (!options.timing || !wanted || wanted->flags & (ZERO_POOL_IPC | ZERO_POOL_MAPPED_TIMESTAMPS))
        return wanted;
    *room = *wanted;
    room->flags |= ZERO_POOL_TIMESTAMPS;
    return room;
}

static void note_stamped(gpu_handle handle, bool is_stamped)
{
    if (is_stamped)
        map_put(&stamped, handle, true);
    else
        map_remove(&stamped, handle);
}

void zero_pool_created(gpu_handle pool, const struct zero_event_pool *description)
{
    HOLD(&lock);
    note_stamped(pool, options.timing && description->flags & ZERO_POOL_TIMESTAMPS);
}

void zero_event_created(gpu_handle event, gpu_handle pool)
{
    HOLD(&lock);
    note_stamped(event, map_get(&stamped, pool));
}

static void record(const struct pending *launch, const struct zero_stamps *stamps)
{
    struct device_clock *clock = map_get_pointer(&clocks, (uintptr_t)launch->queue->device);

    if (!clock)
        return;

    uint64_t ahead = (stamps->start - clock->latest) & clock->mask;

    clock->unwrapped += clock->unwrapped && ahead > clock->mask / 2 ? ahead - clock->mask - 1 : ahead;
    clock->latest = stamps->start;
    work_timed(launch->queue, launch->work, clock->unwrapped * clock->tick_nanos,
               (clock->unwrapped + ((stamps->end - stamps->start) & clock->mask)) * clock->tick_nanos,
               launch->submitted);
}

static void make_ready_again(gpu_handle event)
{
    EACH(struct own_event, own, &own_events) {
        if (own->event == event) {
            calls.reset_event(event);
            own->list = own->is_recorded ? own->list : 0;
        }
    }
}

/* What waits for the event `given_up`, if that is not 0, can no longer be timed. */
static void sweep(gpu_handle given_up)
{
    size_t kept = 0;

    EACH(struct pending, launch, &pending) {
        struct zero_stamps stamps = {0};

        if (calls.read_stamps(launch->event, &stamps) == 0) {
            record(launch, &stamps);
            make_ready_again(launch->event);
        } else if (launch->event == given_up) {
            account_note_gap(GAP_TIMING_PARTIAL);
        } else {
            *VECTOR_AT(&pending, struct pending, kept++) = *launch;
        }
    }
    pending.count = kept;
    sweep_at = 2 * kept + FIRST_SWEEP;
}

void zero_collect_times(void)
{
    HOLD_IF(options.timing, &lock);
    if (options.timing)
        sweep(0);
}

void zero_event_clearing(gpu_handle event, bool for_good)
{
    HOLD_IF(options.timing, &lock);
    if (options.timing)
        sweep(event);
    if (options.timing && for_good)
        note_stamped(event, false);
}

static struct own_event *new_own_event(gpu_handle context)
{
    struct zero_event_pool pool = {{ZERO_EVENT_POOL}, ZERO_POOL_HOST_VISIBLE | ZERO_POOL_TIMESTAMPS, 1};
    struct zero_event event = {{ZERO_EVENT}, .signal_scope = ZERO_SCOPE_HOST};
    struct own_event own = {.context = context};

    if (!context || !calls.create_pool || own_events.count == OWN_EVENT_LIMIT ||
        calls.create_pool(context, &pool, 0, NULL, &own.pool) != 0)
        return NULL;
    if (calls.create_event(own.pool, &event, &own.event) != 0 ||
        !VECTOR_PUSH(&own_events, struct own_event, own.event, own.pool, context))
        return NULL;
    note_stamped(own.event, true);
    return VECTOR_AT(&own_events, struct own_event, own_events.count - 1);
}

static struct own_event *spare_event(gpu_handle context)
{
    if (pending.count >= sweep_at)
        sweep(0);
    EACH(struct own_event, own, &own_events)
        if (own->context == context && !own->list)
            return own;
    return new_own_event(context);
}

gpu_handle zero_stamp_for(gpu_handle list, gpu_handle *signal)
{
    if (!options.timing)
        return 0;

    bool is_recorded = gpu_target_of(&zero_runtime, NULL, list).list != NULL;

    HOLD(&lock);
    struct own_event *own = *signal ? NULL : spare_event(map_get(&contexts, list));

    if (own) {
        own->list = list;
        own->is_recorded = is_recorded;
        *signal = own->event;
    }
    if (*signal && map_get(&stamped, *signal))
        return *signal;
    account_note_gap(GAP_TIMING_PARTIAL);
    return 0;
}

/* An event that is submitted again before it has been read gives one time for both. */
void zero_stamp_submitted(gpu_handle stamp, struct queue *queue, uint32_t work)
{
    HOLD(&lock);
    EACH(struct pending, launch, &pending) {
        if (launch->event == stamp) {
            account_note_gap(GAP_TIMING_PARTIAL);
            return;
        }
    }
    if (calls.read_stamps && map_get(&stamped, stamp))
        VECTOR_PUSH(&pending, struct pending, stamp, queue, work, clock_nanos());
}

void zero_list_emptied(gpu_handle list)
{
    HOLD(&lock);
    sweep(0);
    EACH(struct own_event, own, &own_events)
        if (own->list == list && own->is_recorded)
            own->list = 0;
}

void zero_context_ending(gpu_handle context)
{
    HOLD(&lock);
    sweep(0);
    for (size_t i = own_events.count; i--;) {
        struct own_event own = *VECTOR_AT(&own_events, struct own_event, i);

        if (own.context != context)
            continue;
        sweep(own.event);
        note_stamped(own.event, false);
        calls.destroy_event(own.event);
        calls.destroy_pool(own.pool);
        vector_remove(&own_events, i, sizeof own);
    }
}
