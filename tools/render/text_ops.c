/* The owned bytes and the time, by who spent them: op, site or thread. */
#include "render/text.h"
#include "render/text_cells.h"

#define SUMS_AND_PEAKS                                                                                   \
    "Temp and persistent are sums over the run. At peak: live when its placement peaked. Own peak: the " \
    "most held at once (≤: at most)."

enum { SITE_FRAMES = 8 };

static const char *time_or_dash(int64_t nanos)
{
    return nanos ? time_text(nanos) : "-";
}

static void add_tally_columns(struct table *table, const char *first)
{
    add_four_columns(table, first);
    table_column(table, "at", "peak", 1);
    table_column(table, "own", "peak", 3);
    table_column(table, "live", "at exit", 2);
    table_column(table, "", "allocs", 4);
}

static void add_four_cells(struct table *table, const char *name, const struct tally *tally)
{
    table_cell(table, name);
    for (unsigned p = 0; p < PLACEMENTS; p++)
        table_cells(table, size_or_dash(tally->bytes[p][TEMP]), size_or_dash(tally->bytes[p][PERSISTENT]),
                    NULL);
}

static void add_tally_cells(struct table *table, const char *name, const struct tally *tally)
{
    add_four_cells(table, name, tally);
    table_cells(table, size_or_dash(both(tally->at_peak)), own_peak_text(tally),
                size_or_dash(both(tally->live)), count_text(tally->allocs), NULL);
}

/* A walk down the op tree that stops after `top` rows. */
struct tree {
    const struct summary *summary;
    struct table table;
    size_t top, shown, count;
    bool (*is_shown)(const struct row *op);
    void (*add)(struct tree *tree, const char *name, const struct row *op, bool inclusive);
    bool shows_self;
};

static void walk(struct tree *tree, const struct row *parent, int depth)
{
    EACH_POINTER(struct row, op, parent->children) {
        if (!tree->is_shown(op))
            continue;

        bool fits = tree->count++ < tree->top;
        tree->shown += fits;
        if (fits)
            tree->add(tree, text_printf("%*s%s", 2 * MIN(depth, 12), "", op->name), op, true);
        if (fits && tree->shows_self && op->children && (tally_bytes(&op->self) || op->tf[TF_REQUESTED]))
            tree->add(tree, text_printf("%*s(self)", 2 * MIN(depth + 1, 12), ""), op, false);
        if (op->children)
            walk(tree, op, depth + 1);
    }
}

static bool has_memory_or_calls(const struct row *op)
{
    return op->inclusive.allocs || (op->calls && !op->launches) || op->nanos[PLACEMENT_HOST] || op->children;
}

static void add_memory_row(struct tree *tree, const char *name, const struct row *op, bool inclusive)
{
    const struct tally *tally = inclusive ? &op->inclusive : &op->self;

    if (tree->summary->main) {
        add_tally_cells(&tree->table, name, tally);
        return;
    }
    add_four_cells(&tree->table, name, tally);
    for (unsigned i = 0; i < TF_SUMS; i++)
        table_cell(&tree->table, size_or_dash((inclusive ? op->inclusive_tf : op->tf)[i]));
    for (unsigned p = 0; p < PLACEMENTS; p++)
        table_cell(&tree->table, time_or_dash((inclusive ? op->inclusive_nanos : op->nanos)[p]));
}

static void add_tensorflow_columns(struct table *table)
{
    add_four_columns(table, "op");
    table_column(table, "", "requested", 1);
    table_column(table, "sum of", "peaks", 2);
    table_column(table, "", "residual", 3);
    table_column(table, "", "output", 4);
    table_column(table, "host", "time", 5);
    table_column(table, "accel.", "time", 6);
}

void print_ops(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    struct tree tree = {summary, .top = top, .is_shown = has_memory_or_calls, .add = add_memory_row,
                        .shows_self = true};
    bool nested = summary->root.children->len < summary->ops.all->len;

    heading(terminal,
            text_printf("Memory by op%s%s", nested ? ", each inclusive of those under it" : "",
                        summary->sample_interval ? " (host figures are estimates)" : ""),
            summary->main ? SUMS_AND_PEAKS : "Every column is a sum over the op's executions.");
    if (summary->main)
        add_tally_columns(&tree.table, "op");
    else
        add_tensorflow_columns(&tree.table);
    walk(&tree, &summary->root, 0);
    add_memory_row(&tree, "total", &summary->root, true);
    table_print(&tree.table, terminal);
    print_omitted(terminal, tree.shown, tree.count, "op");
}

static bool has_time(const struct row *op)
{
    return op->inclusive_nanos[PLACEMENT_HOST] || op->inclusive_nanos[PLACEMENT_ACCELERATOR];
}

static void add_time_row(struct tree *tree, const char *name, const struct row *op, bool inclusive)
{
    table_cells(&tree->table, name, op->calls ? count_text(op->calls) : "",
                time_or_dash(op->nanos[PLACEMENT_HOST]),
                inclusive ? time_or_dash(op->inclusive_nanos[PLACEMENT_HOST]) : "", NULL);
    if (tree->summary->has_timing)
        table_cells(&tree->table, time_or_dash(op->nanos[PLACEMENT_ACCELERATOR]),
                    inclusive ? time_or_dash(op->inclusive_nanos[PLACEMENT_ACCELERATOR]) : "", NULL);
}

void print_time(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    struct tree tree = {summary, .top = top, .is_shown = has_time, .add = add_time_row};
    int64_t wall = summary->wall_nanos || !summary->main ? summary->wall_nanos
                                                         : (int64_t)summary->main->data->process->wall_nanos;
    int64_t overlap = summary->root.inclusive_nanos[PLACEMENT_HOST] - summary->scoped_nanos;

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
    add_time_row(&tree, "(outside any scope)", &(struct row){.nanos = {wall - summary->scoped_nanos}}, false);
    if (overlap > 0)
        add_time_row(&tree, "(threads overlapping)", &(struct row){.nanos = {-overlap}}, false);
    add_time_row(&tree, "wall time",
                 &(struct row){.nanos = {wall, summary->root.inclusive_nanos[PLACEMENT_ACCELERATOR]}}, false);
    table_print(&tree.table, terminal);
    print_omitted(terminal, tree.shown, tree.count, "op");
}

void print_sites(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    heading(terminal, "Memory by site",
            "A site is one stack in one space. Allocated, temp and persistent are sums over the run.");
    EACH_POINTER(struct row, site, summary->sites.all) {
        const struct tally *tally = &site->self;

        if (site_index == top)
            break;
        fputc('\n', terminal->out);
        say(terminal, BOLD, 4, "%u. %s%s%s, in %s", site_index + 1, site->path,
            site->has_other_ops ? " and other ops" : "",
            *site->name ? text_printf(" \"%s\"", site->name) : "", site->space->name);
        say(terminal, PLAIN, 4,
            "    at peak %s, own peak %s, live at exit %s; allocated %s in %s (%s temp, %s persistent)",
            size_text(both(tally->at_peak)), own_peak_text(tally), size_text(both(tally->live)),
            size_text(tally_bytes(tally)), counted_text(tally->allocs, "call"),
            size_text(tally->bytes[site->space->placement][TEMP]),
            size_text(tally->bytes[site->space->placement][PERSISTENT]));
        print_stack(terminal, site->stack, top == SIZE_MAX ? INT_MAX : SITE_FRAMES);
    }
    print_omitted(terminal, top, summary->sites.all->len, "site");
}

void print_threads(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    struct table table = {0};
    size_t count = 0;

    heading(terminal, "Memory by the thread that allocated it", SUMS_AND_PEAKS);
    add_tally_columns(&table, "thread");
    EACH_POINTER(struct row, thread, summary->threads.all)
        if (thread->self.allocs && count++ < top)
            add_tally_cells(&table,
                            thread->calls > 1
                                ? text_printf("%s (%s)", thread->name, counted_text(thread->calls, "thread"))
                                : thread->name,
                            &thread->self);
    table_print(&table, terminal);
    print_omitted(terminal, top, count, "name");
}
