/* Memory by space, and all that is beside the totals. */
#include "render/text.h"
#include "render/text_cells.h"

/* A table that is printed only if it has rows, and stops after `top` of them. */
struct group {
    const struct terminal *terminal;
    const char *title;
    size_t top;
    unsigned has;
    size_t count;
    struct table table;
};

static void group_add(struct group *group, const char *name, unsigned placement, const struct row *row)
{
    if (!tally_of(&row->self, ALLOCS) || group->count++ >= group->top)
        return;
    if (group->count == 1) {
        heading(group->terminal, group->title, NULL);
        table_column(&group->table, "", "", 0);
        table_column(&group->table, "", "placement", 3);
        add_headings(&group->table, space_columns, group->has);
    }
    table_cells(&group->table, name, placement_text(placement), NULL);
    add_figures(&group->table, space_columns, group->has, &row->self);
}

static void group_print(struct group *group)
{
    if (group->table.cells)
        table_print(&group->table, group->terminal);
    print_omitted(group->terminal, group->top, group->count, "row");
}

static void print_role(struct group group, const struct summary *summary, unsigned role)
{
    EACH_POINTER(struct space_row, space, summary->spaces.all)
        if (space->role == role)
            group_add(&group,
                      *space->device ? text_printf("%s on %s", space->row.title, space->device)
                                     : space->row.title,
                      space->placement, &space->row);
    group_print(&group);
}

static void print_pieces(struct group group, const struct summary *summary)
{
    EACH_POINTER(struct piece_row, piece, summary->pieces.all)
        group_add(&group, text_printf("%s in %s", piece->row.title, piece->space->row.title),
                  piece->space->placement, &piece->row);
    group_print(&group);
}

static void print_driver_calls(struct group group, const struct summary *summary)
{
    EACH_POINTER(struct row, call, summary->driver_calls.all)
        group_add(&group, call->title, PLACEMENT_HOST, call);
    group_print(&group);
}

static void print_blocks(const struct terminal *terminal, const struct profile *profile, size_t top)
{
    struct table table = {0};
    size_t count = 0;

    EACH_POINTER(struct lifetime, life, profile->lifetimes) {
        const char *name = life->site->name;

        if (!life->bound_peak || life->bound_peak == life->bytes || count++ >= top)
            continue;
        if (count == 1) {
            heading(terminal, "Blocks that resources never filled, each at its fullest", NULL);
            table_column(&table, "", "block", 0);
            table_column(&table, "", "allocated", 0);
            table_column(&table, "", "bound", 0);
            table_column(&table, "largest", "free range", 0);
        }
        table_cells(&table, *name ? name : site_op(life->site), size_text(life->bytes),
                    size_text(life->bound_peak), size_text(life->largest_free), NULL);
    }
    if (table.cells)
        table_print(&table, terminal);
    print_omitted(terminal, top, count, "block");
}

void print_spaces(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    unsigned has = summary_has(summary) & (HAS_HELD | HAS_CHANGE);
    print_role((struct group){terminal, "Memory by space", top, has}, summary, ROLE_OWNED);
    print_reserves(terminal, summary);
    print_role((struct group){terminal, "Aliases of memory that is counted elsewhere", top}, summary,
               ROLE_ALIAS);
    print_role((struct group){terminal, "Resources bound into device memory", top, has}, summary, ROLE_BOUND);
    print_blocks(terminal, summary->main, top);
    print_role((struct group){terminal, "Pools that the program reports", top, has}, summary, ROLE_PIECE);
    print_pieces((struct group){terminal, "Their pieces, by op", top, has}, summary);
    print_role(
        (struct group){terminal, "Pieces of frameworks' pools, which lie in the spaces above", top, has},
        summary, ROLE_POOLED);
    print_role((struct group){terminal, "Objects with no bytes of their own", top}, summary, ROLE_OBJECT);
    print_driver_calls((struct group){terminal, "The driver's own host memory, by API call", top}, summary);
}
