#include "analysis/notes.h"
#include "analysis/sorting.h"
#include "cmd/command.h"
#include "render/json.h"
#include "render/text.h"

enum grouping {
    BY_OP,
    BY_SITE,
    BY_SPACE,
    BY_DEVICE,
    BY_STEP,
    BY_THREAD,
    BY_PROCESS,
    BY_TYPE,
    BY_SCOPE,
    BY_LINE,
    BY_KERNEL,
};

static const char *const grouping_names[] = {"op",      "site", "space", "device", "step",   "thread",
                                             "process", "type", "scope", "line",   "kernel", NULL};

static const struct {
    void (*print)(const struct terminal *terminal, const struct summary *summary, size_t top);
    size_t rows;
    enum op_grouping ops;
} groupings[] = {
    [BY_OP] = {print_ops, 15},
    [BY_SITE] = {print_sites, 10},
    [BY_SPACE] = {print_spaces, 15},
    [BY_DEVICE] = {print_device_use, 20},
    [BY_STEP] = {print_steps, STEP_ROWS},
    [BY_THREAD] = {print_threads, 20},
    [BY_PROCESS] = {print_processes, 40},
    [BY_TYPE] = {print_ops, 20, OPS_BY_TYPE},
    [BY_SCOPE] = {print_ops, 40, OPS_BY_SCOPE},
    [BY_LINE] = {print_ops, 20, OPS_BY_LINE},
    [BY_KERNEL] = {print_kernels, 20},
};

static struct {
    char *by, *sort, *op, *depth, *at, *since;
    int top;
    gboolean json, peak, waste, per_step, spikes, resident;
} flags = {.top = TOP_NOT_GIVEN};

static const GOptionEntry view_flags[] = {
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &flags.by,
     "op, type (of operator), scope (module path), line, site, space, device, kernel, step, thread or "
     "process",
     "WHAT"},
    {"sort", 0, 0, G_OPTION_ARG_FILENAME, &flags.sort,
     "at-peak (the default), peak, live, bytes, allocs, host-temp, host-persistent, accelerator-temp, "
     "accelerator-persistent, host-output, accelerator-output, host-scratch, accelerator-scratch, calls, "
     "time, device-time, held or name",
     "COLUMN"},
    {"top", 0, 0, G_OPTION_ARG_INT, &flags.top, "Show this many rows; 0 for all", "N"},
    {"op", 0, 0, G_OPTION_ARG_FILENAME, &flags.op, "Only this op, and what is under it", "PATH"},
    {"depth", 0, 0, G_OPTION_ARG_FILENAME, &flags.depth, "Show this many levels of the op tree; 0 for all",
     "N"},
    {"at", 0, 0, G_OPTION_ARG_FILENAME, &flags.at,
     "Who held memory at a time (1.5s, 200ms) or at the end of a step (step:12)", "WHEN"},
    {"since", 0, 0, G_OPTION_ARG_FILENAME, &flags.since, "With --at, the net change since then", "WHEN"},
    {"spikes", 0, 0, G_OPTION_ARG_NONE, &flags.spikes,
     "The highest separate local peaks, each with its holders", NULL},
    {"resident", 0, 0, G_OPTION_ARG_NONE, &flags.resident, "What RSS is made of, at its peak and at exit",
     NULL},
    {"peak", 0, 0, G_OPTION_ARG_NONE, &flags.peak,
     "Who held the bytes at each peak, and at each failed allocation", NULL},
    {"waste", 0, 0, G_OPTION_ARG_NONE, &flags.waste, "Accelerator memory that the program could do without",
     NULL},
    {"per-step", 0, 0, G_OPTION_ARG_NONE, &flags.per_step,
     "Show each sum as the mean of the steps after the first", NULL},
    {"json", 0, 0, G_OPTION_ARG_NONE, &flags.json, "Print JSON", NULL},
    {0},
};

static size_t stacks_in_json(const struct summary *summary, bool has_stacks)
{
    enum { LISTED = 2000 };

    if (!has_stacks || !summary_has_too_many_stacks(summary))
        return SIZE_MAX;
    if (flags.top == TOP_NOT_GIVEN)
        note_once(summary->notes,
                  text_printf("Only the first %s stacks of each list are given; --top 0 gives all.",
                              count_text(LISTED)));
    return parse_top(flags.top, LISTED);
}

static void print_json(const struct summary *summary, enum grouping by)
{
    size_t stacks = stacks_in_json(summary, by == BY_SITE || flags.peak || flags.spikes);
    size_t top = parse_top(flags.top, SIZE_MAX);
    json_t *view = json_of_view(summary, top);

    if (by == BY_SITE)
        set_value(view, "sites", json_of_sites(summary, MIN(top, stacks)));
    if (flags.peak)
        set_value(view, "peaks", json_of_peaks(summary, stacks));
    if (flags.spikes)
        set_value(view, "spikes", json_of_spikes(summary, stacks));
    if (flags.waste)
        set_value(view, "waste", json_of_waste(summary));
    json_print(stdout, view);
}

/* The views that stand in place of the first screen's tables. */
static void print_extras(const struct terminal *terminal, const struct summary *summary)
{
    size_t top = parse_top(flags.top, groupings[BY_SITE].rows);

    if (flags.resident)
        print_resident(terminal, summary, parse_top(flags.top, groupings[BY_PROCESS].rows));
    if (flags.peak)
        print_peaks(terminal, summary, top);
    if (flags.spikes)
        print_spikes(terminal, summary, top);
    if (flags.waste)
        print_waste(terminal, summary, top);
}

static void print_text(const struct summary *summary, enum grouping by)
{
    enum { SITES_OF_AN_OP = 3 };
    struct terminal terminal = terminal_on(stdout);
    bool has_extras = flags.peak || flags.waste || flags.spikes || flags.resident;
    size_t top = parse_top(flags.top,
                           by == BY_OP ? first_screen_rows(summary, groupings[by].rows) : groupings[by].rows);

    if (by == BY_OP && !has_extras && !flags.at && !flags.op) {
        print_summary(&terminal, summary, top);
    } else {
        print_overview(&terminal, summary);
        if (summary->moments.any_had_history)
            print_moments(&terminal, summary);
        if (flags.at ? summary->moments.any_had_history : flags.by || !has_extras)
            groupings[by].print(&terminal, summary, top);
        if (flags.op && !flags.by && !has_extras && summary->sites.all->len)
            print_sites(&terminal, summary, parse_top(flags.top, SITES_OF_AN_OP));
        print_extras(&terminal, summary);
    }
    print_notes(&terminal, summary->notes);
}

static struct when parse_when(const char *flag, const char *text)
{
    struct when when = {NEVER};

    if (text && !when_parse(text, &when))
        die("%s \"%s\" is not a moment; write it like 1.5s, 200ms, or step:12 with steps from 1", flag, text);
    return when;
}

static void apply_flags(struct summary *summary, enum grouping by)
{
    if (flags.since && !flags.at)
        die("--since goes with --at, which gives the later moment");
    if (flags.at &&
        (flags.per_step || by == BY_DEVICE || by == BY_KERNEL || by == BY_STEP || by == BY_PROCESS))
        die("--at goes with --by op, type, scope, line, site, space or thread, and not with --per-step");
    summary->with_sites = by == BY_SITE || (flags.op && !flags.by && !flags.json);
    summary->per_step = flags.per_step;
    summary->with_waste = flags.waste;
    summary->grouping = flags.by || flags.json || flags.op ? groupings[by].ops : OPS_AT_A_GLANCE;
    summary->only_op = parse_op(flags.op);
    summary->depth = (unsigned)parse_count("--depth", flags.depth, "levels", 0);
    summary->moments.at = parse_when("--at", flags.at);
    summary->moments.since = parse_when("--since", flags.since);
}

static void require_moment(const struct moments *moments, const char *flag, const char *text, bool is_since)
{
    if (text && moments->any_had_history && !moments_found(moments, is_since))
        die("%s %s is past the end of the run, which took %s and had %s", flag, text,
            time_text(moments->latest_nanos), counted_text((int64_t)moments->most_steps, "step"));
}

static void require_data(const struct summary *summary, enum grouping by)
{
    if (by == BY_TYPE && !summary->has_traces && !summary->has_framework_ops)
        die("--by type is for a framework's operators and TensorFlow's files, whose ops have types");
    if (flags.per_step && !summary->has_later_steps)
        die("--per-step needs a run of at least two steps%s",
            summary->format == 1 ? ", and a profile of format 2 or later: record it again"
                                 : "; `memprof run --step` or memprof_step() can mark them");
    if (flags.op && !summary->has_only_op)
        die("no op has the path %s; `memprof view --json` gives each op's path", flags.op);
    require_moment(&summary->moments, "--at", flags.at, false);
    require_moment(&summary->moments, "--since", flags.since, true);
    if ((flags.at || flags.spikes) && summary->format < 2)
        note_once(summary->notes, "This profile has no data on who held memory over time: it is of format 1, "
                                  "or TensorFlow's. Record it again.");
    if (flags.resident && !(summary->most_resident && summary->most_resident->resident.at_peak.rss))
        note_once(summary->notes,
                  summary->format < 2
                      ? "This profile has no data on resident memory: it is of format 1, or TensorFlow's. "
                        "Record it again."
                      : "This profile has no data on the parts of RSS: they need host recording and /proc.");
}

static int view(const struct command *command, char **arguments)
{
    char **paths = parse_arguments(command, arguments, view_flags, WITH_READING, NULL);
    enum grouping by = parse_choice("--by", flags.by, grouping_names, BY_OP);
    const char *sort = flags.sort       ? sort_names()[parse_choice("--sort", flags.sort, sort_names(), 0)]
                       : flags.at       ? "held"
                       : flags.per_step ? "bytes"
                                        : DEFAULT_SORT;
    g_autoptr(Summary) summary = summary_new();

    apply_flags(summary, by);
    read_summary(inputs_for(paths, summary), summary);
    require_data(summary, by);
    summary_sort(summary, sort);
    if (flags.json)
        print_json(summary, by);
    else
        print_text(summary, by);
    return STATUS_OK;
}

const struct command view_command = {
    "view",
    "[FILE|FOLDER...]",
    "Show what holds the memory (also called memprof-view)",
    "  memprof view --by site --sort live --top 5 run_meta.pb run_meta.d\n"
    "  memprof view --since step:10 --at step:50 --op Net/features\n"
    "  memprof view --resident --spikes\n",
    view,
};
