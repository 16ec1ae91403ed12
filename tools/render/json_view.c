#include "analysis/notes.h"
#include "analysis/ranks.h"
#include "analysis/sampling.h"
#include "analysis/training.h"
#include "render/json.h"

static json_t *json_of_figures(const struct tally *tally, unsigned has)
{
    json_t *figures = json_object();

    json_set_columns(figures, op_columns, has, NULL, tally);
    json_set_columns(figures, moment_columns, has, NULL, tally);
    return figures;
}

static json_t *json_of_ops(const struct summary *summary, size_t top)
{
    unsigned has = summary_has(summary) | IS_PART;
    json_t *ops = json_array();

    EACH_POINTER(struct op_row, op, summary->ops.all) {
        const struct tally *self = &op->row.self;

        if (json_array_size(ops) == top)
            break;
        if (!summary_shows_depth(summary, op))
            continue;

        json_t *entry = json_pack("{ss ss ss? sI sI}", "name", op->name, "path", op->row.title, "parent",
                                  op->parent->row.title, "calls", NUMBER(tally_of(self, CALLS)), "launches",
                                  NUMBER(tally_of(self, LAUNCHES)));

        if (summary->format > 1)
            set_value(entry, "executions",
                      op_has_executions(op) ? json_integer(tally_of(self, CALLS)) : json_null());
        if (op->type)
            set_text(entry, "type", op->type);
        if (op->frame)
            json_object_update_new(entry,
                                   json_pack("{ss ss sI}", "function", frame_function(op->frame), "file",
                                             op->frame->file, "line", NUMBER(op->frame->line)));
        json_object_update_new(entry, json_of_figures(self, has));
        set_value(entry, "inclusive", json_of_figures(&op->inclusive, has));
        json_array_append_new(ops, entry);
    }
    return ops;
}

/* For a row that is a space, or is a part of one. */
static json_t *json_in_space(const struct summary *summary, const char *name, const struct row *row,
                             const struct space_row *space)
{
    json_t *entry = json_pack("{ss ss ss ss sb ss}", "name", name, "api", space->api, "object", space->object,
                              "placement", placement_text(space->placement), "alias",
                              space->role == ROLE_ALIAS, "device", space->device);

    if (summary->format > 1)
        set_flag(entry, "estimated", space->estimated);
    if (row == &space->row && space->reserved)
        set_number(entry, "reserved_bytes", space->reserved);
    if (row != &space->row)
        json_object_update_new(entry, json_pack("{ss ss}", "space", space->row.title, "op", row->title));
    json_set_columns(
        entry, space_columns,
        (role_is_summed(space->role) || space->role == ROLE_PIECE ? HAS_TAGS | summary_has(summary) : 0) |
            (space->has_mappings ? HAS_MAPPINGS : 0),
        NULL, &row->self);
    json_set_columns(entry, moment_columns, summary_has(summary), NULL, &row->self);
    return entry;
}

/* `roles` has a bit for each role to list. */
static json_t *json_of_spaces(const struct summary *summary, unsigned roles)
{
    json_t *list = json_array();

    EACH_POINTER(struct space_row, space, summary->spaces.all)
        if (tally_of(&space->row.self, ALLOCS) && roles & 1U << space->role)
            json_array_append_new(list, json_in_space(summary, space->row.title, &space->row, space));
    return list;
}

static json_t *json_of_pieces(const struct summary *summary)
{
    json_t *list = json_array();

    EACH_POINTER(struct piece_row, piece, summary->pieces.all)
        json_array_append_new(list, json_in_space(summary, piece->row.title, &piece->row, piece->space));
    return list;
}

static json_t *json_of_rows(const struct rows *rows, unsigned has)
{
    json_t *list = json_array();

    EACH_POINTER(struct row, row, rows->all) {
        json_t *entry = tally_of(&row->self, ALLOCS) ? append_object(list) : NULL;

        if (entry) {
            set_text(entry, "name", row->title);
            json_set_columns(entry, space_columns, HAS_TAGS, NULL, &row->self);
            json_set_columns(entry, moment_columns, has, NULL, &row->self);
        }
    }
    return list;
}

json_t *json_of_sites(const struct summary *summary, size_t top)
{
    json_t *sites = json_array();

    EACH_POINTER(struct site_row, site, summary->sites.all) {
        if (site_index == top)
            break;

        json_t *entry = json_in_space(summary, site->name, &site->row, site->space);
        set_number(entry, "leaked_bytes", site->leaked_bytes);
        set_value(entry, "stack", json_of_stack(site->stack));
        json_array_append_new(sites, entry);
    }
    return sites;
}

static json_t *json_of_process(const struct process_row *process)
{
    json_t *entry = json_object();

    set_value(entry, "argv", process->argv ? json_of_texts(process->argv) : json_array());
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
    if (process->resident.peak)
        set_value(entry, "resident", json_of_resident(&process->resident));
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

static json_t *json_of_step_row(const struct step_row *row)
{
    json_t *entry = json_object();

    set_number(entry, "first", row->first);
    set_number(entry, "last", row->last);
    set_number(entry, "end_micros", row->end_nanos / 1000);
    set_number(entry, "host_bytes", row->allocated[PLACEMENT_HOST]);
    set_number(entry, "accelerator_bytes", row->allocated[PLACEMENT_ACCELERATOR]);
    set_number(entry, "host_live_bytes", row->live[PLACEMENT_HOST]);
    set_number(entry, "accelerator_live_bytes", row->live[PLACEMENT_ACCELERATOR]);
    return entry;
}

static json_t *json_of_steps(const struct summary *summary)
{
    static const char *const rules[] = {
        [STEP_NO_BOUNDARY] = "none", [STEP_WAIT] = "wait", [STEP_PRESENT] = "present",
        [STEP_MARKER] = "marker",    [STEP_OP] = "op",     [STEP_TIME] = "time",
        [STEP_DISABLED] = "none",    [STEP_CALL] = "call", [STEP_OPTIMIZER] = "optimizer",
        [STEP_MOVE_WAIT] = "wait"};
    const struct profile *profile = summary->main;
    const struct steps *steps = &profile->steps;
    g_autoptr(GPtrArray) shown = summary_step_rows(summary);
    json_t *rows = json_array();

    EACH_POINTER(struct step_row, row, shown)
        json_array_append_new(rows, json_of_step_row(row));
    return json_pack("{sI ss ss so}", "count", NUMBER(steps->count), "rule", rules[steps->rule], "text",
                     steps_text(profile), "rows", rows);
}

static json_t *json_of_timeline(const struct profile *profile)
{
    const struct timeline *timeline = &profile->timeline;
    json_t *entry = json_object();

    set_text(entry, "process", profile->label);
    set_number(entry, "wall_micros", profile->process.wall_nanos / 1000);
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        set_value(entry, text_printf("%s_bytes", placement_text(p)),
                  json_of_numbers(timeline->high[p], timeline->count));
        set_value(entry, text_printf("%s_persistent_bytes", placement_text(p)),
                  json_of_numbers(timeline->persistent[p], timeline->count));
    }
    set_value(entry, "rss_bytes", json_of_numbers(timeline->rss, timeline->count));
    if (profile->format > 1)
        set_value(entry, "pools", json_of_pools_over_time(profile));
    return entry;
}

static json_t *json_of_sampling(const struct summary *summary)
{
    int64_t host_bytes = tally_bytes_in(&summary->root.inclusive, PLACEMENT_HOST);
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
        json_array_append_new(kernels,
                              json_pack("{ss sI sI}", "name", kernel->title, "launches",
                                        NUMBER(tally_of(&kernel->self, LAUNCHES)), "accelerator_micros",
                                        NUMBER(tally_of(&kernel->self, NANOS) / 1000)));
    return kernels;
}

static void add_training(json_t *view, const struct summary *summary)
{
    json_t *placements = json_object();

    for (unsigned p = 0; p < PLACEMENTS; p++) {
        int64_t bytes[TRAINING_PARTS];

        if (!training_split_peak(summary, p, bytes))
            continue;

        json_t *parts = json_object();

        for (enum training_part part = 0; part < TRAINING_PARTS; part++)
            set_number(parts, training_part_key(part), bytes[part]);
        set_value(placements, placement_text(p), parts);
    }
    if (json_object_size(placements))
        json_object_set(view, "training", placements);
    json_decref(placements);
}

/* The keys that a TensorFlow file has no figures for. */
static void add_recorded(json_t *view, const struct summary *summary)
{
    struct verdict verdict = device_verdict(&summary->devices);
    const int64_t *live = summary->root.inclusive.of[LIVE];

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
    set_value(view, "bindings", json_of_spaces(summary, 1 << ROLE_BOUND));
    set_value(view, "objects", json_of_spaces(summary, 1 << ROLE_OBJECT));
    set_value(view, "pools", json_of_spaces(summary, 1 << ROLE_PIECE | 1 << ROLE_POOLED));
    set_value(view, "pieces", json_of_pieces(summary));
    set_value(view, "threads", json_of_rows(&summary->threads, summary_has(summary)));
    add_processes(view, summary);
    set_value(view, "steps", json_of_steps(summary));
    set_value(view, "timeline", json_of_timeline(summary->main));
    set_value(view, "blocks", json_of_blocks(summary->main));
    set_value(view, "drm", json_of_readings(summary->main));
    add_training(view, summary);
    if (summary->most_resident) {
        set_value(view, "resident", json_of_resident(&summary->most_resident->resident));
        set_number(json_object_get(view, "resident"), "host_peak_bytes", summary->resident_host_peak);
    }
    if (summary->moments.any_had_history)
        set_value(view, "moments", json_of_moments(&summary->moments));
    if (summary->per_step)
        set_flag(view, "per_step", true);
}

json_t *json_of_view(const struct summary *summary, size_t top)
{
    static const struct process_row no_process = {.rank = -1, .complete = true};
    bool has_run = summary_has(summary) & HAS_RUN;
    json_t *view = json_object();

    set_number(view, "format", summary->format);
    set_text(view, "source", has_run ? "memprof" : "tensorflow");
    set_flag(view, "complete", summary->complete);
    set_value(view, "totals", json_of_figures(&summary->root.inclusive, summary_has(summary)));
    set_value(view, "process", json_of_process(has_run ? summary->started : &no_process));
    set_value(view, "ops", json_of_ops(summary, top));
    set_value(view, "spaces", json_of_spaces(summary, 1 << ROLE_OWNED | 1 << ROLE_ALIAS));
    set_value(view, "devices", json_of_devices(&summary->devices));
    set_value(view, "notes", json_of_texts(summary->notes));
    if (has_run)
        add_recorded(view, summary);
    return view;
}
