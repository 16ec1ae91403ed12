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
    BY_LINE
};

static const char *const grouping_names[] = {"op",      "site", "space", "device", "step", "thread",
                                             "process", "type", "scope", "line",   NULL};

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
};

static struct {
    char *by, *sort;
    int top;
    gboolean json, peak, waste, per_step;
} flags = {.top = TOP_NOT_GIVEN};

static const GOptionEntry view_flags[] = {
    {"by", 0, 0, G_OPTION_ARG_FILENAME, &flags.by,
     "op, type (of operator), scope (module path), line, site, space, device, step, thread or process",
     "WHAT"},
    {"sort", 0, 0, G_OPTION_ARG_FILENAME, &flags.sort,
     "at-peak (the default), peak, live, bytes, allocs, host-temp, host-persistent, accelerator-temp, "
     "accelerator-persistent, host-output, accelerator-output, host-scratch, accelerator-scratch, calls, "
     "time, device-time or name",
     "COLUMN"},
    {"top", 0, 0, G_OPTION_ARG_INT, &flags.top, "Show this many rows; 0 for all", "N"},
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
    size_t stacks = stacks_in_json(summary, by == BY_SITE || flags.peak);
    size_t top = parse_top(flags.top, SIZE_MAX);
    json_t *view = json_of_view(summary, top);

    if (by == BY_SITE)
        set_value(view, "sites", json_of_sites(summary, MIN(top, stacks)));
    if (flags.peak)
        set_value(view, "peaks", json_of_peaks(summary, stacks));
    if (flags.waste)
        set_value(view, "waste", json_of_waste(summary));
    json_print(stdout, view);
}

static void print_text(const struct summary *summary, enum grouping by)
{
    struct terminal terminal = terminal_on(stdout);
    size_t top = parse_top(flags.top, flags.peak || flags.waste ? groupings[BY_SITE].rows
                                      : by == BY_OP ? first_screen_rows(summary, groupings[by].rows)
                                                    : groupings[by].rows);

    if (by == BY_OP && !flags.peak && !flags.waste) {
        print_summary(&terminal, summary, top);
    } else {
        print_overview(&terminal, summary);
        if (flags.by)
            groupings[by].print(&terminal, summary, top);
        if (flags.peak)
            print_peaks(&terminal, summary, top);
        if (flags.waste)
            print_waste(&terminal, summary, top);
    }
    print_notes(&terminal, summary->notes);
}

static int view(const struct command *command, char **arguments)
{
    char **paths = parse_arguments(command, arguments, view_flags, WITH_READING, NULL);
    enum grouping by = parse_choice("--by", flags.by, grouping_names, BY_OP);
    const char *sort = flags.sort       ? sort_names()[parse_choice("--sort", flags.sort, sort_names(), 0)]
                       : flags.per_step ? "bytes"
                                        : DEFAULT_SORT;
    g_autoptr(Summary) summary = summary_new();

    summary->with_sites = by == BY_SITE;
    summary->per_step = flags.per_step;
    summary->grouping = flags.by || flags.json ? groupings[by].ops : OPS_AT_A_GLANCE;
    read_summary(inputs_for(paths, summary), summary);
    if (by == BY_TYPE && !summary->has_traces && !summary->has_framework_ops)
        die("--by type is for a framework's operators and TensorFlow's files, whose ops have types");
    if (flags.per_step && !summary->has_later_steps)
        die("--per-step needs a run of at least two steps%s",
            summary->format == 1 ? ", and a profile of format 2 or later: record it again"
                                 : "; MEMPROF_STEP or memprof_step() can mark them");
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
    "  memprof view run_meta.pb\n  memprof view --by site --sort live --top 5 run_meta.pb run_meta.d\n  "
    "memprof view --peak --waste\n",
    view,
};
