#include "objects/gpu/timing.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/options.h"

enum { PENDING_LIMIT = 1 << 16, FIRST_SWEEP = 64, NANOS_PER_MILLI = 1000 * 1000 };

/* A float of milliseconds loses microseconds past some seconds, so the origin moves on. */
enum { ORIGIN_LIFE_MILLIS = 1000 };

struct gpu_span {
    gpu_handle start, end;
    struct queue *queue;
    uint32_t work;
    uint64_t submitted;
    struct gpu_span *next;
};

/* The runtime's lock of own calls guards it. */
struct gpu_clock {
    struct gpu_span *oldest, **newest, *spare;
    uint32_t pending, sweep_at;
    gpu_handle origin; /* a complete event, and its time */
    uint64_t origin_nanos;
};

static struct gpu_clock *clock_of(struct runtime *runtime, struct gpu_context *context)
{
    if (!context->clock && (context->clock = ARENA_NEW(struct gpu_clock))) {
        context->clock->newest = &context->clock->oldest;
        context->next_timed = runtime->timed_contexts;
        runtime->timed_contexts = context;
    }
    return context->clock;
}

static void keep_spare(struct gpu_clock *clock, struct gpu_span *span)
{
    span->next = clock->spare;
    clock->spare = span;
}

static void move_origin(struct gpu_clock *clock, struct gpu_span *span, uint64_t start)
{
    gpu_handle old = clock->origin;

    clock->origin = span->start;
    clock->origin_nanos = start;
    span->start = old;
}

static void read_span(const struct gpu_calls *calls, struct gpu_clock *clock, struct gpu_span *span)
{
    float length = 0;
    float offset = 0;

    if (calls->time_between(&length, span->start, span->end) != 0 ||
        (clock->origin && calls->time_between(&offset, clock->origin, span->start) != 0)) {
        account_note_gap(GAP_TIMING_PARTIAL);
        return;
    }

    uint64_t start = clock->origin
                         ? clock->origin_nanos + (uint64_t)(int64_t)((double)offset * NANOS_PER_MILLI)
                         : span->submitted;

    work_timed(span->queue, span->work, start, start + (uint64_t)((double)length * NANOS_PER_MILLI + 0.5),
               span->submitted);
    if (!clock->origin || offset > ORIGIN_LIFE_MILLIS)
        move_origin(clock, span, start);
}

/* The next sweep comes when the number has doubled, so a deep queue costs no more per launch. */
static void sweep(const struct gpu_calls *calls, struct gpu_clock *clock)
{
    struct gpu_span **link = &clock->oldest;

    while (*link) {
        struct gpu_span *span = *link;

        if (calls->query_event(span->end) != 0) {
            link = &span->next;
            continue;
        }
        read_span(calls, clock, span);
        *link = span->next;
        keep_spare(clock, span);
        clock->pending--;
    }
    clock->newest = link;
    clock->sweep_at = 2 * clock->pending + FIRST_SWEEP;
    /* An old HIP keeps "not ready" as the thread's last error, until a call goes well. */
    if (clock->pending)
        calls->get_device(&(int){0});
}

static struct gpu_span *start_span(const struct gpu_calls *calls, struct gpu_clock *clock, gpu_handle stream)
{
    if (clock->pending >= clock->sweep_at)
        sweep(calls, clock);

    struct gpu_span *span = clock->spare                     ? clock->spare
                            : clock->pending < PENDING_LIMIT ? ARENA_NEW(struct gpu_span)
                                                             : NULL;

    if (!span)
        return NULL;
    clock->spare = span->next;
    if ((span->start || calls->create_event(&span->start, 0) == 0) &&
        (span->end || calls->create_event(&span->end, 0) == 0) &&
        calls->record_event(span->start, stream) == 0)
        return span;
    keep_spare(clock, span);
    return NULL;
}

struct gpu_span *gpu_span_begin(const struct gpu_target *target)
{
    struct runtime *runtime = target->runtime;

    if (!options.timing || target->list || !target->context || !target->stream)
        return NULL;
    HOLD(&runtime->own_calls);
    struct gpu_clock *clock = clock_of(runtime, target->context);
    struct gpu_span *span = clock && !runtime->open_captures && target->stream->gpu == target->context->gpu
                                ? start_span(runtime->calls, clock, target->handle)
                                : NULL;

    if (span)
        span->submitted = clock_nanos();
    else
        account_note_gap(GAP_TIMING_PARTIAL);
    return span;
}

void gpu_span_end(const struct gpu_target *target, struct gpu_span *span, uint32_t work)
{
    if (!span)
        return;
    HOLD(&target->runtime->own_calls);
    struct gpu_clock *clock = target->context->clock;

    if (!work || target->runtime->calls->record_event(span->end, target->handle) != 0) {
        keep_spare(clock, span);
        return;
    }
    *span = (struct gpu_span){span->start, span->end, &target->stream->queue, work, span->submitted, NULL};
    *clock->newest = span;
    clock->newest = &span->next;
    clock->pending++;
}

void gpu_collect_times(struct runtime *runtime)
{
    if (!options.timing)
        return;
    HOLD(&runtime->own_calls);
    for (struct gpu_context *context = runtime->timed_contexts; context && !runtime->open_captures;
         context = context->next_timed)
        sweep(runtime->calls, context->clock);
}

static void give_back(const struct gpu_calls *calls, gpu_handle event)
{
    if (event)
        calls->destroy_event(event);
}

static void delete_spans(const struct gpu_calls *calls, struct gpu_span *first)
{
    for (struct gpu_span *span; (span = first);) {
        first = span->next;
        give_back(calls, span->start);
        give_back(calls, span->end);
        ARENA_DELETE(span);
    }
}

void gpu_context_ending(struct runtime *runtime, struct gpu_context *context)
{
    HOLD(&runtime->own_calls);
    struct gpu_clock *clock = context ? context->clock : NULL;

    if (!clock)
        return;
    if (!runtime->open_captures)
        sweep(runtime->calls, clock);
    if (clock->pending)
        account_note_gap(GAP_TIMING_PARTIAL);
    delete_spans(runtime->calls, clock->oldest);
    delete_spans(runtime->calls, clock->spare);
    give_back(runtime->calls, clock->origin);
    *clock = (struct gpu_clock){.newest = &clock->oldest};
}
