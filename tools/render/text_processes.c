#include "analysis/ranks.h"
#include "render/text.h"
#include "render/text_cells.h"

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
    table_column(&table, "", "", 0);
    table_column(&table, "", "min", 0);
    table_column(&table, "", "median", 0);
    table_column(&table, "", "max", 0);
    for (const struct spread *spread = spreads; spread < spreads + MEASURES; spread++)
        table_cells(&table, spread->title, size_text(spread->least), size_text(spread->median),
                    size_text(spread->most), NULL);
    table_print(&table, terminal);
    for (const struct spread *spread = spreads; spread < spreads + MEASURES; spread++)
        if (spread->stands_out)
            say(terminal, YELLOW, 2, "%s stands out in %s.", spread->highest->label, spread->title);
}

/* A forked worker shares its parent's pages until it writes to them. */
static void add_process(struct table *table, const struct process_row *process, bool with_rss)
{
    const struct parts *at_exit = &process->resident.at_exit;

    table_cells(table, process->label, size_or_dash(process->peak[PLACEMENT_HOST]),
                size_or_dash(process->peak[PLACEMENT_ACCELERATOR]), size_or_dash(both(process->bytes)),
                size_or_dash(both(process->live)), NULL);
    if (with_rss)
        table_cells(table, size_or_dash(process->resident.peak), size_or_dash(at_exit->private_bytes),
                    size_or_dash(MAX(at_exit->rss - at_exit->private_bytes, 0)), NULL);
}

void print_processes(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    struct table table = {0};

    heading(terminal, "Memory by process",
            "Each peak is that process's own: they need not have been at one time.");
    table_column(&table, "", "process", 0);
    table_column(&table, "host", "peak", 0);
    table_column(&table, "accel.", "peak", 0);
    table_column(&table, "allocated", "(sum)", 0);
    table_column(&table, "live", "at exit", 0);
    if (summary->most_resident) {
        table_column(&table, "RSS", "peak", 1);
        table_column(&table, "private", "at exit", 1);
        table_column(&table, "shared", "at exit", 2);
    }
    EACH_POINTER(struct process_row, process, summary->processes)
        if (process_index < top)
            add_process(&table, process, summary->most_resident != NULL);
    table_print(&table, terminal);
    print_omitted(terminal, top, summary->processes->len, "process");
    print_ranks(terminal, summary);
}
