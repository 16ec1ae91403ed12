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
        json_object_set_new(figures, "peak_is_exact", json_boolean(tally_peak_is_exact(tally)));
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
                      "calls", NUMBER(op->is_scope || !summary->main ? op->calls : op->self.allocs),
                      "launches", NUMBER(op->launches));
        if (op->object)
            json_object_set_new(entry, "type", json_string(op->object));
        json_object_update_new(entry, figures_of(summary, op, false));
        json_object_set_new(entry, "inclusive", inclusive_of(summary, op));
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
        json_object_set_new(entry, "stack", json_of_stack(site->stack));
        json_array_append_new(sites, entry);
    }
    return sites;
}

static json_t *json_of_process(const struct process_row *process)
{
    json_t *argv = json_array();

    for (const char **argument = process->argv; argument && *argument; argument++)
        json_array_append_new(argv, json_string(*argument));
    return json_pack("{so sI sI ss? ss? so sb sI sI sI sI}", "argv", argv, "pid", NUMBER(process->pid),
                     "wall_micros", NUMBER(process->wall_nanos / 1000), "label", process->label, "file",
                     process->path, "rank", process->rank < 0 ? json_null() : json_integer(process->rank),
                     "complete", process->complete, "host_peak_bytes", NUMBER(process->peak[PLACEMENT_HOST]),
                     "accelerator_peak_bytes", NUMBER(process->peak[PLACEMENT_ACCELERATOR]), "bytes",
                     NUMBER(both(process->bytes)), "live_bytes", NUMBER(both(process->live)));
}

static void add_processes(json_t *view, const struct summary *summary)
{
    struct spread spreads[MEASURES];
    json_t *processes = json_array();
    json_t *ranks = json_object();
    size_t count = ranks_compare(summary, spreads);

    EACH_POINTER(struct process_row, process, summary->processes)
        json_array_append_new(processes, json_of_process(process));
    json_object_set_new(view, "processes", processes);
    set_number(ranks, "count", (int64_t)count);
    for (const struct spread *spread = spreads; count > 1 && spread < spreads + MEASURES; spread++)
        json_object_set_new(ranks, spread->key,
                            json_pack("{sI sI sI ss si sb}", "min", NUMBER(spread->least), "median",
                                      NUMBER(spread->median), "max", NUMBER(spread->most), "highest",
                                      spread->highest->label, "highest_rank", spread->highest->rank,
                                      "stands_out", spread->stands_out));
    json_object_set_new(view, "ranks", ranks);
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

static void add_device_records(json_t *view, const struct profile *profile)
{
    json_t *blocks = json_array();
    json_t *readings = json_array();

    for (size_t i = 0; i < profile->data->n_lifetimes; i++) {
        const Memprof__Lifetime *life = profile->data->lifetimes[i];

        if (life->bound_peak)
            json_array_append_new(blocks,
                                  json_pack("{ss ss sI sI sI}", "name", site_name(profile, life->site), "op",
                                            site_op(profile, life->site), "bytes", NUMBER(life->bytes),
                                            "bound_bytes", NUMBER(life->bound_peak), "largest_free_bytes",
                                            NUMBER(life->largest_free)));
    }
    for (size_t i = 0; i < profile->data->n_readings; i++) {
        const Memprof__Reading *reading = profile->data->readings[i];

        json_array_append_new(
            readings,
            json_pack("{ss ss ss so}", "driver", profile->strings[reading->driver], "pci",
                      profile->strings[reading->pci], reading->engine ? "engine" : "region",
                      profile->strings[reading->name], reading->engine ? "load" : "peak_bytes",
                      reading->engine ? json_real((double)reading->value / (double)MAX(reading->capacity, 1))
                                      : json_integer(NUMBER(reading->value))));
    }
    json_object_set_new(view, "blocks", blocks);
    json_object_set_new(view, "drm", readings);
}

static void add_recorded(json_t *view, const struct summary *summary)
{
    struct verdict verdict = device_verdict(&summary->devices);
    int64_t wall =
        summary->wall_nanos || !summary->started ? summary->wall_nanos : summary->started->wall_nanos;
    json_t *kernels = json_array();

    EACH_POINTER(struct row, kernel, summary->kernels.all)
        json_array_append_new(kernels, json_pack("{ss sI sI}", "name", kernel->name, "launches",
                                                 NUMBER(kernel->launches), "accelerator_micros",
                                                 NUMBER(kernel->nanos[PLACEMENT_ACCELERATOR] / 1000)));
    json_object_update_new(
        view, json_pack("{s{ss ss} s{sI sI} s{sI sI} s{sb sI sI} s{sI sI sI} so so s{sI so} so so so so so}",
                        "verdict", "kind", verdict.kind, "text", verdict.text, "peak", "host_bytes",
                        NUMBER(summary_peak(summary, PLACEMENT_HOST)), "accelerator_bytes",
                        NUMBER(summary_peak(summary, PLACEMENT_ACCELERATOR)), "live", "host_bytes",
                        NUMBER(summary->root.inclusive.live[PLACEMENT_HOST]), "accelerator_bytes",
                        NUMBER(summary->root.inclusive.live[PLACEMENT_ACCELERATOR]), "sampling", "estimated",
                        summary->sample_interval != 0, "interval_bytes", NUMBER(summary->sample_interval),
                        "host_bytes_error",
                        NUMBER(sampling_error(summary->sample_interval,
                                              both(summary->root.inclusive.bytes[PLACEMENT_HOST]))),
                        "time", "wall_micros", NUMBER(wall / 1000), "scoped_micros",
                        NUMBER(summary->scoped_nanos / 1000), "remainder_micros",
                        NUMBER(wall / 1000 - summary->scoped_nanos / 1000), "kernels", kernels, "failures",
                        json_of_failures(&summary->devices), "driver", "peak_bytes",
                        NUMBER(summary->driver_peak), "calls", json_of_rows(&summary->driver_calls, 0),
                        "bindings", json_of_rows(&summary->spaces, 1 << ROLE_BOUND), "objects",
                        json_of_rows(&summary->spaces, 1 << ROLE_OBJECT), "pools",
                        json_of_rows(&summary->spaces, 1 << ROLE_PIECE), "pieces",
                        json_of_rows(&summary->pieces, 0), "threads", json_of_rows(&summary->threads, 0)));
    add_processes(view, summary);
    set_value(view, "steps", json_of_steps(summary->main));
    set_value(view, "timeline", json_of_timeline(summary->main));
    add_device_records(view, summary->main);
}

json_t *json_of_view(const struct summary *summary, size_t top)
{
    json_t *view =
        json_pack("{sI ss sb so so so so so so}", "format", NUMBER(summary->format), "source",
                  summary->main ? "memprof" : "tensorflow", "complete", summary->complete, "totals",
                  inclusive_of(summary, &summary->root), "process",
                  json_of_process(summary->started ? summary->started
                                                   : &(struct process_row){.rank = -1, .complete = true}),
                  "ops", json_of_ops(summary, top), "spaces",
                  json_of_rows(&summary->spaces, 1 << ROLE_OWNED | 1 << ROLE_ALIAS), "devices",
                  json_of_devices(&summary->devices), "notes", json_of_texts(summary->notes));

    if (summary->main)
        add_recorded(view, summary);
    return view;
}
