/* The Chrome trace event format, which Perfetto reads. */
#include "analysis/steps.h"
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
    const Memprof__Process *process = trace->profile->data->process;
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

static void add_counters(struct chrome_trace *trace, const Memprof__Profile *data)
{
    const Memprof__Timeline *timeline = data->timeline;

    for (size_t i = 0; i < timeline->n_host; i++) {
        uint64_t nanos = data->process->wall_nanos / timeline->n_host * i;
        const uint64_t figures[PLACEMENTS][2] = {
            {timeline->host[i], timeline->host_persistent[i]},
            {timeline->accelerator[i], timeline->accelerator_persistent[i]}};

        for (unsigned p = 0; p < PLACEMENTS; p++)
            emit(trace, "C", p == PLACEMENT_HOST ? "host bytes" : "accelerator bytes", 0, nanos,
                 json_pack("{s{sI sI}}", "args", "persistent", NUMBER(figures[p][1]), "temp",
                           NUMBER(figures[p][0] - figures[p][1])));
        emit(trace, "C", "RSS", 0, nanos, json_pack("{s{sI}}", "args", "bytes", NUMBER(timeline->rss[i])));
    }
}

static void name_tracks(struct chrome_trace *trace, const struct profile *profile)
{
    const Memprof__Profile *data = profile->data;

    name_track(trace, "process_name", 0,
               data->process->spans_dropped
                   ? text_printf("%s, %s dropped", profile->label,
                                 counted_text((int64_t)data->process->spans_dropped, "span"))
                   : profile->label);
    name_track(trace, "thread_name", STEP_TRACK, "steps");
    for (size_t i = 1; i < data->n_threads; i++)
        name_track(trace, "thread_name", data->threads[i]->tid, profile->strings[data->threads[i]->name]);
    for (uint32_t i = 1; i < data->n_queues; i++)
        name_track(trace, "thread_name", FIRST_QUEUE_TRACK + i,
                   text_printf("%s, %s", profile->strings[data->devices[data->queues[i]->device]->name],
                               profile->strings[data->queues[i]->name]));
}

static void add_steps(struct chrome_trace *trace, const Memprof__Steps *steps)
{
    for (size_t i = 0; i < steps->n_end_nanos; i++) {
        struct step_row row = step_row_at(steps, i);

        add_slice(trace, "step", text_printf("step %s", count_text(row.last)), STEP_TRACK, row.start_nanos,
                  row.end_nanos - row.start_nanos);
    }
}

static void add_spans(struct chrome_trace *trace, const struct profile *profile)
{
    const Memprof__Profile *data = profile->data;

    for (size_t i = 0; i < data->n_spans; i++) {
        const Memprof__Span *span = data->spans[i];
        const Memprof__Work *work = data->work[span->work];

        add_slice(trace, span->work ? "kernel" : "scope",
                  work->kernel ? profile->strings[work->kernel] : profile->op_paths[span->op],
                  span->work ? FIRST_QUEUE_TRACK + work->queue
                             : data->threads[data->ops[span->op]->thread]->tid,
                  span->start_nanos, span->nanos);
    }
}

void chrome_add(struct profile *profile, void *context)
{
    struct chrome_trace *trace = context;

    if (!profile->data)
        return;
    trace->profile = profile;
    trace->origin = trace->origin ? trace->origin : profile->data->process->start_unix_nanos;
    name_tracks(trace, profile);
    add_counters(trace, profile->data);
    add_steps(trace, profile->data->steps);
    add_spans(trace, profile);
}

void chrome_finish(struct chrome_trace *trace)
{
    fputs("\n]}\n", trace->out);
    g_free(trace);
}
