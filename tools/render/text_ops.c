/* The owned bytes and the time, by who spent them: op, site or thread. */
#include "render/text.h"
#include "render/text_cells.h"

#define PEAKS "At peak: live when its placement peaked. Own peak: the most held at once (≤: at most)."

enum { SITE_FRAMES = 8 };

/* A walk down the op tree that stops after `top` rows. */
struct tree {
    const struct summary *summary;
    struct table table;
    size_t top, shown, count;
    bool (*is_shown)(const struct op_row *op);
    void (*add)(struct tree *tree, const char *name, const struct op_row *op, bool inclusive);
    bool shows_self;
    int64_t least_weight; /* of the rows that are shown */
};

static int64_t weight_of_tally(const struct summary *summary, const struct tally *tally)
{
    const struct column *column = summary->sorted_by;

    /* What was not live at the one highest peak may still have been large. */
    if (column && column->figure == AT_PEAK)
        return tally_of(tally, AT_PEAK) + tally_of(tally, PEAK_LEAST);
    return column ? ABS(column_value(column, tally)) : 0;
}

/* No less than that of any op under it. */
static int64_t weight_of(const struct summary *summary, const struct op_row *op)
{
    int64_t weight = weight_of_tally(summary, &op->inclusive);

    for (guint i = 0; op->children && i < op->children->len; i++) {
        int64_t child = weight_of(summary, op->children->pdata[i]);

        weight = MAX(weight, child);
    }
    return weight;
}

static int by_weight(gconstpointer a, gconstpointer b)
{
    return descending(*(const int64_t *)a, *(const int64_t *)b);
}

/* A model's tree is too large to be shown in order: the first branch would take all the room. */
static int64_t least_weight_shown(const struct summary *summary, size_t top)
{
    g_autoptr(GArray) weights = g_array_new(false, false, sizeof(int64_t));

    if (!(summary->has_framework_ops || summary_has(summary) & HAS_CHANGE) || summary->ops.all->len <= top)
        return 0;
    EACH_POINTER(struct op_row, op, summary->ops.all)
        g_array_append_vals(weights,
                            &(int64_t){summary_shows_depth(summary, op) ? weight_of(summary, op) : 0}, 1);
    g_array_sort(weights, by_weight);
    return g_array_index(weights, int64_t, top - 1);
}

static bool has_self_to_show(const struct tree *tree, const struct op_row *op)
{
    const struct tally *self = &op->row.self;

    bool has_bytes = tree->summary->moments.any_had_history
                         ? tally_of(self, HELD)
                         : tally_bytes(self) || tally_of(self, TRACED + TRACED_REQUESTED);

    return tree->shows_self && op->children && summary_shows_depth(tree->summary, op->children->pdata[0]) &&
           has_bytes && (!tree->least_weight || weight_of_tally(tree->summary, self) >= tree->least_weight);
}

static void walk(struct tree *tree, const struct op_row *parent, int depth)
{
    EACH_POINTER(struct op_row, op, parent->children) {
        if (!tree->is_shown(op) || !summary_shows_depth(tree->summary, op))
            continue;

        bool fits = tree->shown < tree->top &&
                    (!tree->least_weight || weight_of(tree->summary, op) >= tree->least_weight);

        tree->count++;
        tree->shown += fits;
        if (fits)
            tree->add(tree, text_printf("%*s%s", 2 * MIN(depth, 12), "", op->name), op, true);
        if (fits && has_self_to_show(tree, op))
            tree->add(tree, text_printf("%*s(self)", 2 * MIN(depth + 1, 12), ""), op, false);
        if (op->children)
            walk(tree, op, depth + 1);
    }
}

static bool has_memory_or_calls(const struct op_row *op)
{
    const struct tally *self = &op->row.self;

    return tally_of(&op->inclusive, ALLOCS) || tally_of(&op->inclusive, PEAK_MOST) ||
           (tally_of(self, CALLS) && !tally_of(self, LAUNCHES)) || self->of[NANOS][PLACEMENT_HOST] ||
           op->children;
}

static bool holds_memory(const struct op_row *op)
{
    bool holds = tally_of(&op->row.self, HELD) || tally_of(&op->row.self, HELD_ALLOCS);

    for (guint i = 0; op->children && i < op->children->len; i++)
        holds |= holds_memory(op->children->pdata[i]);
    return holds;
}

static void add_memory_row(struct tree *tree, const char *name, const struct op_row *op, bool inclusive)
{
    table_cell(&tree->table, name);
    add_figures(&tree->table, op_columns, summary_has(tree->summary),
                inclusive ? &op->inclusive : &op->row.self);
}

static const char *grouping_text(const struct summary *summary)
{
    return summary->grouping == OPS_BY_LINE ? "line" : "op";
}

static const char *explanation_of(const struct summary *summary)
{
    const char *sums = summary->per_step ? "means over the steps after the first" : "sums over the run";

    if (!(summary_has(summary) & HAS_RUN))
        return "Every column is a sum over the op's executions.";
    if (summary->moments.any_had_history)
        return summary_has(summary) & HAS_CHANGE ? "The change in what is live, the largest gain first."
                                                 : "What was live then.";
    if (summary->has_framework_ops)
        return text_printf("Scratch is freed inside its op, output outlives it, and persistent outlives a "
                           "step; they are %s. " PEAKS,
                           sums);
    return text_printf("Temp and persistent are %s. " PEAKS, sums);
}

void print_ops(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    struct tree tree = {summary,
                        .top = top,
                        .is_shown = summary->moments.any_had_history ? holds_memory : has_memory_or_calls,
                        .add = add_memory_row,
                        .shows_self = true,
                        .least_weight = least_weight_shown(summary, top)};
    bool nested = summary->root.children->len < summary->ops.all->len;

    heading(terminal,
            text_printf("Memory by %s%s%s%s", grouping_text(summary), summary->per_step ? " in one step" : "",
                        nested ? ", each inclusive of those under it" : "",
                        summary->sample_interval ? " (host figures are estimates)" : ""),
            explanation_of(summary));
    table_column(&tree.table, "", grouping_text(summary), 0);
    add_headings(&tree.table, op_columns, summary_has(summary));
    walk(&tree, &summary->root, 0);
    add_memory_row(&tree, "total", &summary->root, true);
    table_print(&tree.table, terminal);
    print_omitted(terminal, tree.shown, tree.count, grouping_text(summary));
}

static bool has_time(const struct op_row *op)
{
    return op->inclusive.of[NANOS][PLACEMENT_HOST] || op->inclusive.of[NANOS][PLACEMENT_ACCELERATOR];
}

static void add_time_row(struct tree *tree, const char *name, const struct op_row *op, bool inclusive)
{
    int64_t calls = tally_of(&op->row.self, CALLS);

    table_cells(&tree->table, name, calls ? count_text(calls) : "", NULL);
    for (int p = 0; p <= tree->summary->has_timing; p++)
        table_cells(&tree->table, time_or_dash(op->row.self.of[NANOS][p]),
                    inclusive ? time_or_dash(op->inclusive.of[NANOS][p]) : "", NULL);
}

static void add_other_time(struct tree *tree, const char *name, int64_t host_nanos, int64_t device_nanos)
{
    add_time_row(tree, name, &(struct op_row){.row.self.of[NANOS] = {host_nanos, device_nanos}}, false);
}

void print_time(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    struct tree tree = {summary, .top = top, .is_shown = has_time, .add = add_time_row};
    const int64_t *total = summary->root.inclusive.of[NANOS];
    int64_t wall = summary->wall_nanos ? summary->wall_nanos : summary->main->process.wall_nanos;
    int64_t overlap = total[PLACEMENT_HOST] - summary->scoped_nanos;

    heading(terminal, "Time by op",
            summary->has_timing ? "Sums. Device time belongs to the op that enqueued the work."
                                : "Sums. MEMPROF_TIMING=1 adds device time.");
    table_column(&tree.table, "", "op", 0);
    table_column(&tree.table, "", "calls", 1);
    for (int p = 0; p <= summary->has_timing; p++) {
        table_column(&tree.table, p ? "device" : "host", "self", 0);
        table_column(&tree.table, p ? "device" : "host", "inclusive", 0);
    }
    walk(&tree, &summary->root, 0);
    add_other_time(&tree, "(outside any scope)", wall - summary->scoped_nanos, 0);
    if (overlap > 0)
        add_other_time(&tree, "(threads overlapping)", -overlap, 0);
    add_other_time(&tree, "wall time", wall, total[PLACEMENT_ACCELERATOR]);
    table_print(&tree.table, terminal);
    print_omitted(terminal, tree.shown, tree.count, "op");
}

static const char *figures_of_site(const struct summary *summary, const struct site_row *site)
{
    const struct tally *tally = &site->row.self;

    if (summary_has(summary) & HAS_CHANGE)
        return text_printf("change %s, allocations %s", signed_size_text(tally_of(tally, HELD)),
                           signed_count_text(tally_of(tally, HELD_ALLOCS)));
    if (summary_has(summary) & HAS_HELD)
        return text_printf("held %s in %s", size_text(tally_of(tally, HELD)),
                           counted_text(tally_of(tally, HELD_ALLOCS), "allocation"));
    return text_printf(
        "at peak %s, own peak %s, live at exit %s%s; allocated %s in %s (%s temp, %s persistent)",
        size_text(tally_of(tally, AT_PEAK)), own_peak_text(tally), size_text(tally_of(tally, LIVE)),
        site->space->has_mappings && tally_of(tally, LIVE)
            ? text_printf(" (%s resident)", size_text(tally_of(tally, RESIDENT)))
            : "",
        size_text(tally_bytes(tally)), counted_text(tally_of(tally, ALLOCS), "call"),
        size_text(tally_of(tally, TEMP)), size_text(tally_of(tally, PERSISTENT)));
}

void print_sites(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    heading(
        terminal, "Memory by site",
        summary->moments.any_had_history
            ? explanation_of(summary)
            : text_printf("A site is one stack in one space. Allocated, temp and persistent are %s.",
                          summary->per_step ? "means over the steps after the first" : "sums over the run"));
    EACH_POINTER(struct site_row, site, summary->sites.all) {
        if (site_index == top)
            break;
        fputc('\n', terminal->out);
        say(terminal, BOLD, 4, "%u. %s%s%s, in %s", site_index + 1, site->row.title,
            site->has_other_ops ? " and other ops" : "",
            *site->name ? text_printf(" \"%s\"", site->name) : "", site->space->row.title);
        say(terminal, PLAIN, 4, "    %s", figures_of_site(summary, site));
        print_stack(terminal, site->stack, top == SIZE_MAX ? INT_MAX : SITE_FRAMES);
    }
    print_omitted(terminal, top, summary->sites.all->len, "site");
}

void print_threads(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    struct table table = {0};
    size_t count = 0;

    heading(terminal, "Memory by the thread that allocated it", explanation_of(summary));
    table_column(&table, "", "thread", 0);
    add_headings(&table, op_columns, summary_has(summary));
    EACH_POINTER(struct row, thread, summary->threads.all) {
        int64_t merged = tally_of(&thread->self, CALLS);

        if (!tally_of(&thread->self, ALLOCS) || count++ >= top)
            continue;
        table_cell(&table, merged > 1 ? text_printf("%s (%s)", thread->title, counted_text(merged, "thread"))
                                      : thread->title);
        add_figures(&table, op_columns, summary_has(summary), &thread->self);
    }
    table_print(&table, terminal);
    print_omitted(terminal, top, count, "name");
}
