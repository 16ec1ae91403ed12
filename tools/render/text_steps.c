#include "render/text.h"
#include "render/text_cells.h"

void print_steps(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    g_autoptr(GPtrArray) rows = summary_step_rows(summary);
    struct table table = {0};

    if (!rows->len)
        return;
    heading(terminal, text_printf("Memory by step, in %s", summary->main->label),
            summary->only_op ? "For one op, only what was live at each row's end is known."
                             : "Allocated is a sum over the row's steps; live is taken at its end.");
    table_column(&table, "", "step", 0);
    table_column(&table, "", "ended at", 1);
    table_column(&table, "host", "allocated", 0);
    table_column(&table, "accel.", "allocated", 0);
    table_column(&table, "host", "live", 0);
    table_column(&table, "accel.", "live", 0);
    for (size_t i = 0; i < MIN(rows->len, top); i++) {
        const struct step_row *row = rows->pdata[i];
        const char *name = row->first == row->last
                               ? count_text(row->first)
                               : text_printf("%s-%s", count_text(row->first), count_text(row->last));

        table_cells(&table, name, time_text(row->end_nanos), size_or_dash(row->allocated[PLACEMENT_HOST]),
                    size_or_dash(row->allocated[PLACEMENT_ACCELERATOR]),
                    size_or_dash(row->live[PLACEMENT_HOST]), size_or_dash(row->live[PLACEMENT_ACCELERATOR]),
                    NULL);
    }
    table_print(&table, terminal);
    print_omitted(terminal, top, rows->len, "row");
}
