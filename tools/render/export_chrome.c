/* The Chrome trace event format, which Perfetto reads. */
#include "render/exports.h"
#include "render/json.h"

/* Tracks that are no thread get numbers above any thread id. */
enum { STEP_TRACK = 1 << 23, FIRST_QUEUE_TRACK };

struct chrome_trace {
    FILE *out;
    size_t events;
    uint64_t origin; /* of the time axis: the first profile's start */
    const struct profile *profile;
};

struct chrome_trace *chrome_new(FILE *out)
{
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
    return g_memdup2(&(struct chrome_trace){.out = out}, sizeof(struct chrome_trace));
}

static void emit(struct chrome_trace *trace, const char *phase, const char *name, uint32_t track,
                 uint64_t nanos, json_t *more)
{
    const struct process *process = &trace->profile->process;
    json_t *event = json_pack("{ss ss sI sI sf}", "ph", phase, "name", name, "pid", NUMBER(process->pid),
                              "tid", NUMBER(track), "ts",
                              (double)(int64_t)(process->start_unix_nanos - trace->origin + nanos) / 1000);

    json_object_update_new(event, more);
    fputs(trace->events++ ? ",\n" : "\n", trace->out);
    json_dumpf(event, trace->out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
}

static void name_track(struct chrome_trace *trace, const char *what, uint32_t track, const char *name)
{
    emit(trace, "M", what, track, 0, json_pack("{s{ss}}", "args", "name", name));
}

static void add_slice(struct chrome_trace *trace, const char *category, const char *name, uint32_t track,
                      uint64_t start, uint64_t nanos)
{
    emit(trace, "X", name, track, start, json_pack("{ss sf}", "cat", category, "dur", (double)nanos / 1000));
}

static void add_counters(struct chrome_trace *trace, const struct profile *profile)
{
    const struct timeline *timeline = &profile->timeline;

    for (size_t i = 0; i < timeline->count; i++) {
        uint64_t nanos = (uint64_t)profile->process.wall_nanos / timeline->count * i;

        for (unsigned p = 0; p < PLACEMENTS; p++)
            emit(trace, "C", p == PLACEMENT_HOST ? "host bytes" : "accelerator bytes", 0, nanos,
                 json_pack("{s{sI sI}}", "args", "persistent", NUMBER(timeline->persistent[p][i]), "temp",
                           NUMBER(timeline->high[p][i] - timeline->persistent[p][i])));
        emit(trace, "C", "RSS", 0, nanos, json_pack("{s{sI}}", "args", "bytes", NUMBER(timeline->rss[i])));
    }
}

static uint32_t track_of_queue(const struct queue *queue)
{
    return FIRST_QUEUE_TRACK + (queue ? queue->index + 1 : 0);
}

static void name_tracks(struct chrome_trace *trace, const struct profile *profile)
{
    int64_t dropped = profile->process.spans_dropped;

    name_track(trace, "process_name", 0,
               dropped ? text_printf("%s, %s dropped", profile->label, counted_text(dropped, "span"))
                       : profile->label);
    name_track(trace, "thread_name", STEP_TRACK, "steps");
    EACH_POINTER(struct thread, thread, profile->threads)
        name_track(trace, "thread_name", thread->tid, thread->name);
    EACH_POINTER(struct queue, queue, profile->queues)
        name_track(trace, "thread_name", track_of_queue(queue),
                   text_printf("%s, %s", queue->device ? queue->device->name : "", queue->name));
}

static void add_span(struct chrome_trace *trace, const struct span *span)
{
    const char *op = span->op ? span->op->path : "";
    const struct work *work = span->work;
    uint32_t tid = span->op && span->op->thread ? span->op->thread->tid : 0;

    add_slice(trace, work ? "kernel" : "scope", work && *work->kernel ? work->kernel : op,
              work ? track_of_queue(work->queue) : tid, span->start_nanos, span->nanos);
}

void chrome_add(struct profile *profile, void *context)
{
    struct chrome_trace *trace = context;

    trace->profile = profile;
    trace->origin = trace->origin ? trace->origin : profile->process.start_unix_nanos;
    name_tracks(trace, profile);
    add_counters(trace, profile);
    EACH_POINTER(struct step_row, row, profile->steps.rows)
        add_slice(trace, "step", text_printf("step %s", count_text(row->last)), STEP_TRACK, row->start_nanos,
                  row->end_nanos - row->start_nanos);
    EACH_POINTER(struct span, span, profile->spans)
        add_span(trace, span);
}

void chrome_finish(struct chrome_trace *trace)
{
    fputs("\n]}\n", trace->out);
    g_free(trace);
}
