/* Memory by space, and all that is beside the totals. */
#include "render/text.h"
#include "render/text_cells.h"

static void add_space_columns(struct table *table)
{
    table_column(table, "", "", 0);
    table_column(table, "", "placement", 3);
    table_column(table, "", "allocs", 1);
    table_column(table, "bytes", "(sum)", 0);
    table_column(table, "", "peak", 0);
    table_column(table, "live", "allocs", 2);
    table_column(table, "live", "bytes", 0);
}

/* The row is a space, an op's pieces of a pool, or a call of the driver. */
static void add_space_cells(struct table *table, const struct row *row)
{
    const char *name = row->space                    ? text_printf("%s in %s", row->name, row->space->name)
                       : row->device && *row->device ? text_printf("%s on %s", row->name, row->device)
                                                     : row->name;

    table_cells(table, name, placement_text((row->space ? row->space : row)->placement),
                count_text(row->self.allocs), size_or_dash(tally_bytes(&row->self)),
                own_peak_text(&row->self), count_text(row->self.live_allocs),
                size_or_dash(both(row->self.live)), NULL);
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
            add_space_columns(&table);
        }
        add_space_cells(&table, row);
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
