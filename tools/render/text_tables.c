#include "analysis/notes.h"
#include "analysis/ranks.h"
#include "render/text.h"

#define SUMS_AND_PEAKS                                                                                   \
    "Temp and persistent are sums over the run. At peak: live when its placement peaked. Own peak: the " \
    "most held at once (≤: at most)."

enum { SITE_FRAMES = 8 };

static const char *size_or_dash(int64_t bytes)
{
    return bytes ? size_text(bytes) : "-";
}

static const char *time_or_dash(int64_t nanos)
{
    return nanos ? time_text(nanos) : "-";
}

static const char *own_peak_text(const struct tally *tally)
{
    return text_printf("%s%s", tally_peak_is_exact(tally) ? "" : "≤", size_or_dash(both(tally->peak_most)));
}

void print_omitted(const struct terminal *terminal, size_t shown, size_t count, const char *noun)
{
    if (shown < count)
        say(terminal, DIM, 0, "… and %s; --top 0 shows all.",
            counted_text((int64_t)(count - shown), text_printf("more %s", noun)));
}

static void add_four_columns(struct table *table, const char *first)
{
    table_column(table, "", first, 0);
    table_column(table, "host", "temp", 0);
    table_column(table, "host", "persist.", 0);
    table_column(table, "accel.", "temp", 0);
    table_column(table, "accel.", "persist.", 0);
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

void print_ops(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    static const char *const tf_columns[][2] = {{"", "requested"}, {"sum of", "peaks"}, {"", "residual"},
                                                {"", "output"},    {"host", "time"},    {"accel.", "time"}};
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
        add_four_columns(&tree.table, "op");
    for (int i = 0; !summary->main && i < (int)G_N_ELEMENTS(tf_columns); i++)
        table_column(&tree.table, tf_columns[i][0], tf_columns[i][1], 1 + i);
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
        say(terminal, BOLD, 4, "%u. %s%s, in %s", site_index + 1, site->path,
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

static void print_space_group(const struct terminal *terminal, const GPtrArray *rows, unsigned role,
                              const char *title, size_t top)
{
    struct table table = {0};
    size_t count = 0;

    EACH_POINTER(struct row, row, rows) {
        if (!row->self.allocs || (row->api && row->role != role) || count++ >= top)
            continue;
        if (count == 1) {
            heading(terminal, title, NULL);
            table_column(&table, "", "", 0);
            for (int i = 0; i < 6; i++)
                table_column(&table, (const char *[]){"", "", "bytes", "", "live", "live"}[i],
                             (const char *[]){"placement", "allocs", "(sum)", "peak", "allocs", "bytes"}[i],
                             (int[]){3, 1, 0, 0, 2, 0}[i]);
        }
        table_cells(&table,
                    row->space                    ? text_printf("%s in %s", row->name, row->space->name)
                    : row->device && *row->device ? text_printf("%s on %s", row->name, row->device)
                                                  : row->name,
                    (row->space ? row->space : row)->placement == PLACEMENT_HOST ? "host" : "accelerator",
                    count_text(row->self.allocs), size_or_dash(tally_bytes(&row->self)),
                    own_peak_text(&row->self), count_text(row->self.live_allocs),
                    size_or_dash(both(row->self.live)), NULL);
    }
    if (table.cells)
        table_print(&table, terminal);
    print_omitted(terminal, top, count, "row");
}

static void print_blocks(const struct terminal *terminal, const struct profile *profile, size_t top)
{
    struct table table = {0};
    size_t count = 0;

    for (size_t i = 0; i < profile->data->n_lifetimes; i++) {
        const Memprof__Lifetime *life = profile->data->lifetimes[i];
        const char *name = site_name(profile, life->site);

        if (!life->bound_peak || life->bound_peak == life->bytes || count++ >= top)
            continue;
        if (count == 1) {
            heading(terminal, "Blocks that resources never filled, each at its fullest", NULL);
            table_column(&table, "", "block", 0);
            table_column(&table, "", "allocated", 0);
            table_column(&table, "", "bound", 0);
            table_column(&table, "largest", "free range", 0);
        }
        table_cells(&table, *name ? name : site_op(profile, life->site), size_text((int64_t)life->bytes),
                    size_text((int64_t)life->bound_peak), size_text((int64_t)life->largest_free), NULL);
    }
    if (table.cells)
        table_print(&table, terminal);
    print_omitted(terminal, top, count, "block");
}

void print_spaces(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    print_space_group(terminal, summary->spaces.all, ROLE_OWNED, "Memory by space", top);
    print_space_group(terminal, summary->spaces.all, ROLE_ALIAS,
                      "Aliases of memory that is counted elsewhere", top);
    print_space_group(terminal, summary->spaces.all, ROLE_BOUND, "Resources bound into device memory", top);
    if (summary->main)
        print_blocks(terminal, summary->main, top);
    print_space_group(terminal, summary->spaces.all, ROLE_PIECE, "Pools that the program reports", top);
    print_space_group(terminal, summary->pieces.all, ROLE_PIECE, "Their pieces, by op", top);
    print_space_group(terminal, summary->spaces.all, ROLE_OBJECT, "Objects with no bytes of their own", top);
    print_space_group(terminal, summary->driver_calls.all, ROLE_DRIVER,
                      "The driver's own host memory, by API call", top);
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

void print_steps(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    const Memprof__Steps *steps = summary->main ? summary->main->data->steps : NULL;
    struct table table = {0};

    if (!steps || !steps->n_end_nanos)
        return;
    heading(terminal, text_printf("Memory by step, in %s", summary->main->label),
            "Allocated is a sum over the row's steps; live is taken at its end.");
    table_column(&table, "", "step", 0);
    table_column(&table, "", "ended at", 1);
    for (int i = 0; i < 4; i++)
        table_column(&table, i % 2 ? "accel." : "host", i < 2 ? "allocated" : "live", 0);
    for (size_t i = 0; i < MIN(steps->n_end_nanos, top); i++) {
        int64_t first = (int64_t)(i * steps->per_row + 1);
        int64_t last = (int64_t)MIN((i + 1) * steps->per_row, steps->count);

        table_cells(
            &table,
            first == last ? count_text(first) : text_printf("%s-%s", count_text(first), count_text(last)),
            time_text((int64_t)steps->end_nanos[i]),
            size_or_dash((int64_t)(steps->host_bytes[i] - (i ? steps->host_bytes[i - 1] : 0))),
            size_or_dash((int64_t)(steps->accelerator_bytes[i] - (i ? steps->accelerator_bytes[i - 1] : 0))),
            size_or_dash((int64_t)steps->host_live[i]), size_or_dash((int64_t)steps->accelerator_live[i]),
            NULL);
    }
    table_print(&table, terminal);
    print_omitted(terminal, top, steps->n_end_nanos, "row");
}

void print_ranks(const struct terminal *terminal, const struct summary *summary)
{
    struct spread spreads[MEASURES];
    struct table table = {0};
    size_t count = ranks_compare(summary, spreads);

    if (count < 2)
        return;
    heading(terminal,
            text_printf("Across %s",
                        counted_text((int64_t)count, spreads->highest->rank < 0 ? "process" : "rank")),
            NULL);
    for (int i = 0; i < 4; i++)
        table_column(&table, "", (const char *[]){"", "min", "median", "max"}[i], 0);
    for (const struct spread *spread = spreads; spread < spreads + MEASURES; spread++)
        table_cells(&table, spread->title, size_text(spread->least), size_text(spread->median),
                    size_text(spread->most), NULL);
    table_print(&table, terminal);
    for (const struct spread *spread = spreads; spread < spreads + MEASURES; spread++)
        if (spread->stands_out)
            say(terminal, YELLOW, 2, "%s stands out in %s.", spread->highest->label, spread->title);
}

void print_processes(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    struct table table = {0};

    heading(terminal, "Memory by process",
            "Each peak is that process's own: they need not have been at one time.");
    table_column(&table, "", "process", 0);
    for (int i = 0; i < 4; i++)
        table_column(&table, (const char *[]){"host", "accel.", "allocated", "live"}[i],
                     (const char *[]){"peak", "peak", "(sum)", "at exit"}[i], 0);
    EACH_POINTER(struct process_row, process, summary->processes)
        if (process_index < top)
            table_cells(&table, process->label, size_or_dash(process->peak[PLACEMENT_HOST]),
                        size_or_dash(process->peak[PLACEMENT_ACCELERATOR]),
                        size_or_dash(both(process->bytes)), size_or_dash(both(process->live)), NULL);
    table_print(&table, terminal);
    print_omitted(terminal, top, summary->processes->len, "process");
    print_ranks(terminal, summary);
}
