#include "analysis/notes.h"
#include "analysis/ranks.h"
#include "analysis/sampling.h"
#include "analysis/steps.h"
#include "render/json.h"

static json_t *figures_of(const struct summary *summary, const struct row *op, bool inclusive)
{
    static const char *const tf_keys[TF_SUMS] = {"requested_bytes", "peak_bytes", "residual_bytes",
                                                 "output_bytes"};
    const struct tally *tally = inclusive ? &op->inclusive : &op->self;
    const int64_t *nanos = inclusive ? op->inclusive_nanos : op->nanos;
    json_t *figures = json_object();

    json_set_columns(figures, NULL, tally);
    set_number(figures, "cpu_micros", nanos[PLACEMENT_HOST] / 1000);
    set_number(figures, "accelerator_micros", nanos[PLACEMENT_ACCELERATOR] / 1000);
    for (unsigned i = 0; !summary->main && i < TF_SUMS; i++)
        set_number(figures, tf_keys[i], (inclusive ? op->inclusive_tf : op->tf)[i]);
    if (summary->main && op->parent) {
        set_number(figures, "allocs", tally->allocs);
        set_number(figures, "at_peak_bytes", both(tally->at_peak));
        set_number(figures, "peak_bytes", both(tally->peak_most));
        set_flag(figures, "peak_is_exact", tally_peak_is_exact(tally));
        set_number(figures, "live_bytes", both(tally->live));
    }
    return figures;
}

/* Each op's time is rounded down to microseconds, and the sums must still add up. */
static int64_t micros_under(const struct row *op, unsigned placement)
{
    int64_t micros = op->nanos[placement] / 1000;

    if (op->children)
        EACH_POINTER(struct row, child, op->children)
            micros += micros_under(child, placement);
    return micros;
}

static json_t *inclusive_of(const struct summary *summary, const struct row *op)
{
    json_t *figures = figures_of(summary, op, true);

    set_number(figures, "cpu_micros", micros_under(op, PLACEMENT_HOST));
    set_number(figures, "accelerator_micros", micros_under(op, PLACEMENT_ACCELERATOR));
    return figures;
}

static json_t *json_of_ops(const struct summary *summary, size_t top)
{
    json_t *ops = json_array();

    EACH_POINTER(struct row, op, summary->ops.all) {
        if (op_index == top)
            break;

        json_t *entry =
            json_pack("{ss ss ss? sI sI}", "name", op->name, "path", op->path, "parent", op->parent->path,
                      "calls", NUMBER(op->calls), "launches", NUMBER(op->launches));
        if (op->object)
            set_text(entry, "type", op->object);
        json_object_update_new(entry, figures_of(summary, op, false));
        set_value(entry, "inclusive", inclusive_of(summary, op));
        json_array_append_new(ops, entry);
    }
    return ops;
}

static json_t *json_of_row(const struct row *row, const struct row *space)
{
    const struct tally *tally = &row->self;
    json_t *entry = json_pack("{ss}", "name", row->name);

    if (space)
        json_object_update_new(entry, json_pack("{ss ss ss sb ss}", "api", space->api, "object",
                                                space->object, "placement", placement_text(space->placement),
                                                "alias", space->role == ROLE_ALIAS, "device", space->device));
    if (space && space != row)
        json_object_update_new(entry, json_pack("{ss ss}", "space", space->name, "op", row->path));
    set_number(entry, "allocs", tally->allocs);
    set_number(entry, "bytes", tally_bytes(tally));
    set_number(entry, "peak_bytes", both(tally->peak_most));
    set_number(entry, "at_peak_bytes", both(tally->at_peak));
    set_number(entry, "live_allocs", tally->live_allocs);
    set_number(entry, "live_bytes", both(tally->live));
    if (!space || space->role == ROLE_OWNED || space->role == ROLE_PIECE)
        json_set_columns(entry, NULL, tally);
    return entry;
}

/* `roles` has a bit for each role of space to list. */
static json_t *json_of_rows(const struct rows *rows, unsigned roles)
{
    json_t *list = json_array();

    EACH_POINTER(struct row, row, rows->all)
        if (row->self.allocs && (!row->api || roles & 1U << row->role))
            json_array_append_new(list, json_of_row(row, row->api ? row : row->space));
    return list;
}

json_t *json_of_sites(const struct summary *summary, size_t top)
{
    json_t *sites = json_array();

    EACH_POINTER(struct row, site, summary->sites.all) {
        if (site_index == top)
            break;

        json_t *entry = json_of_row(site, site->space);
        set_number(entry, "leaked_bytes", site->leaked_bytes);
        set_value(entry, "stack", json_of_stack(site->stack));
        json_array_append_new(sites, entry);
    }
    return sites;
}

static json_t *json_of_process(const struct process_row *process)
{
    json_t *entry = json_object();
    json_t *argv = json_array();

    for (const char **argument = process->argv; argument && *argument; argument++)
        json_array_append_new(argv, json_string(*argument));
    set_value(entry, "argv", argv);
    set_number(entry, "pid", process->pid);
    set_number(entry, "wall_micros", process->wall_nanos / 1000);
    set_text(entry, "label", process->label);
    set_text(entry, "file", process->path);
    set_value(entry, "rank", json_of_rank(process->rank));
    set_flag(entry, "complete", process->complete);
    set_number(entry, "host_peak_bytes", process->peak[PLACEMENT_HOST]);
    set_number(entry, "accelerator_peak_bytes", process->peak[PLACEMENT_ACCELERATOR]);
    set_number(entry, "bytes", both(process->bytes));
    set_number(entry, "live_bytes", both(process->live));
    return entry;
}

static void add_processes(json_t *view, const struct summary *summary)
{
    struct spread spreads[MEASURES];
    json_t *processes = json_array();
    json_t *ranks = json_object();
    size_t count = ranks_compare(summary, spreads);

    EACH_POINTER(struct process_row, process, summary->processes)
        json_array_append_new(processes, json_of_process(process));
    set_value(view, "processes", processes);
    set_number(ranks, "count", (int64_t)count);
    for (const struct spread *spread = spreads; count > 1 && spread < spreads + MEASURES; spread++)
        set_value(ranks, spread->key,
                  json_pack("{sI sI sI ss si sb}", "min", NUMBER(spread->least), "median",
                            NUMBER(spread->median), "max", NUMBER(spread->most), "highest",
                            spread->highest->label, "highest_rank", spread->highest->rank, "stands_out",
                            spread->stands_out));
    set_value(view, "ranks", ranks);
}

static json_t *json_of_numbers(const uint64_t *values, size_t count)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(NUMBER(values[i])));
    return list;
}

static json_t *json_of_step_row(struct step_row row)
{
    json_t *entry = json_object();

    set_number(entry, "first", row.first);
    set_number(entry, "last", row.last);
    set_number(entry, "end_micros", (int64_t)(row.end_nanos / 1000));
    set_number(entry, "host_bytes", row.allocated[PLACEMENT_HOST]);
    set_number(entry, "accelerator_bytes", row.allocated[PLACEMENT_ACCELERATOR]);
    set_number(entry, "host_live_bytes", row.live[PLACEMENT_HOST]);
    set_number(entry, "accelerator_live_bytes", row.live[PLACEMENT_ACCELERATOR]);
    return entry;
}

static json_t *json_of_steps(const struct profile *profile)
{
    static const char *const rules[] = {
        [STEP_NO_BOUNDARY] = "none", [STEP_WAIT] = "wait", [STEP_PRESENT] = "present",
        [STEP_MARKER] = "marker",    [STEP_OP] = "op",     [STEP_TIME] = "time",
        [STEP_DISABLED] = "none"};
    const Memprof__Steps *steps = profile->data->steps;
    json_t *rows = json_array();

    for (size_t i = 0; i < steps->n_end_nanos; i++)
        json_array_append_new(rows, json_of_step_row(step_row_at(steps, i)));
    return json_pack("{sI ss ss so}", "count", NUMBER(steps->count), "rule", rules[steps->rule], "text",
                     steps_text(profile), "rows", rows);
}

static json_t *json_of_timeline(const struct profile *profile)
{
    const Memprof__Timeline *timeline = profile->data->timeline;
    size_t slices = timeline->n_host;
    json_t *entry = json_object();

    set_text(entry, "process", profile->label);
    set_number(entry, "wall_micros", (int64_t)(profile->data->process->wall_nanos / 1000));
    set_value(entry, "host_bytes", json_of_numbers(timeline->host, slices));
    set_value(entry, "host_persistent_bytes", json_of_numbers(timeline->host_persistent, slices));
    set_value(entry, "accelerator_bytes", json_of_numbers(timeline->accelerator, slices));
    set_value(entry, "accelerator_persistent_bytes",
              json_of_numbers(timeline->accelerator_persistent, slices));
    set_value(entry, "rss_bytes", json_of_numbers(timeline->rss, slices));
    return entry;
}

static json_t *json_of_sampling(const struct summary *summary)
{
    int64_t host_bytes = both(summary->root.inclusive.bytes[PLACEMENT_HOST]);
    json_t *entry = json_object();

    set_flag(entry, "estimated", summary->sample_interval != 0);
    set_number(entry, "interval_bytes", (int64_t)summary->sample_interval);
    set_number(entry, "host_bytes_error", sampling_error(summary->sample_interval, host_bytes));
    return entry;
}

static json_t *json_of_time(const struct summary *summary)
{
    int64_t wall = (summary->wall_nanos ? summary->wall_nanos : summary->started->wall_nanos) / 1000;
    int64_t scoped = summary->scoped_nanos / 1000;

    return json_pack("{sI sI sI}", "wall_micros", NUMBER(wall), "scoped_micros", NUMBER(scoped),
                     "remainder_micros", NUMBER(wall - scoped));
}

static json_t *json_of_kernels(const struct summary *summary)
{
    json_t *kernels = json_array();

    EACH_POINTER(struct row, kernel, summary->kernels.all)
        json_array_append_new(kernels, json_pack("{ss sI sI}", "name", kernel->name, "launches",
                                                 NUMBER(kernel->launches), "accelerator_micros",
                                                 NUMBER(kernel->nanos[PLACEMENT_ACCELERATOR] / 1000)));
    return kernels;
}

/* The keys that a TensorFlow file has no figures for. */
static void add_recorded(json_t *view, const struct summary *summary)
{
    struct verdict verdict = device_verdict(&summary->devices);
    const int64_t *live = summary->root.inclusive.live;

    set_value(view, "verdict", json_pack("{ss ss}", "kind", verdict.kind, "text", verdict.text));
    set_value(view, "peak",
              json_of_placements(summary_peak(summary, PLACEMENT_HOST),
                                 summary_peak(summary, PLACEMENT_ACCELERATOR)));
    set_value(view, "live", json_of_placements(live[PLACEMENT_HOST], live[PLACEMENT_ACCELERATOR]));
    set_value(view, "sampling", json_of_sampling(summary));
    set_value(view, "time", json_of_time(summary));
    set_value(view, "kernels", json_of_kernels(summary));
    set_value(view, "failures", json_of_failures(&summary->devices));
    set_value(view, "driver",
              json_pack("{sI so}", "peak_bytes", NUMBER(summary->driver_peak), "calls",
                        json_of_rows(&summary->driver_calls, 0)));
    set_value(view, "bindings", json_of_rows(&summary->spaces, 1 << ROLE_BOUND));
    set_value(view, "objects", json_of_rows(&summary->spaces, 1 << ROLE_OBJECT));
    set_value(view, "pools", json_of_rows(&summary->spaces, 1 << ROLE_PIECE));
    set_value(view, "pieces", json_of_rows(&summary->pieces, 0));
    set_value(view, "threads", json_of_rows(&summary->threads, 0));
    add_processes(view, summary);
    set_value(view, "steps", json_of_steps(summary->main));
    set_value(view, "timeline", json_of_timeline(summary->main));
    set_value(view, "blocks", json_of_blocks(summary->main));
    set_value(view, "drm", json_of_readings(summary->main));
}

json_t *json_of_view(const struct summary *summary, size_t top)
{
    static const struct process_row no_process = {.rank = -1, .complete = true};
    json_t *view = json_object();

    set_number(view, "format", summary->format);
    set_text(view, "source", summary->main ? "memprof" : "tensorflow");
    set_flag(view, "complete", summary->complete);
    set_value(view, "totals", inclusive_of(summary, &summary->root));
    set_value(view, "process", json_of_process(summary->main ? summary->started : &no_process));
    set_value(view, "ops", json_of_ops(summary, top));
    set_value(view, "spaces", json_of_rows(&summary->spaces, 1 << ROLE_OWNED | 1 << ROLE_ALIAS));
    set_value(view, "devices", json_of_devices(&summary->devices));
    set_value(view, "notes", json_of_texts(summary->notes));
    if (summary->main)
        add_recorded(view, summary);
    return view;
}
