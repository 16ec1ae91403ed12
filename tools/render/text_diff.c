#include "render/text.h"
#include "render/text_cells.h"

enum { CHANGE_FRAMES = 4 };

static const char *change_text(int64_t old, int64_t new)
{
    return signed_size_text(new - old);
}

static void add_change(struct table *table, unsigned has, const char *name, const struct tally *old,
                       const struct tally *new)
{
    table_cell(table, name);
    EACH_COLUMN(column, change_columns) {
        int64_t change = column_value(column, new) - column_value(column, old);

        if (column_is_in_text(column, has))
            table_cell(table, column->unit == UNIT_COUNT_CHANGE ? signed_count_text(change)
                                                                : signed_size_text(change));
    }
}

static void print_peak_changes(const struct terminal *terminal, const struct diff *diff)
{
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        int64_t old = summary_peak(diff->old, p);
        int64_t new = summary_peak(diff->new, p);

        say(terminal, BOLD, 0, "%-17s %s to %s (%s)", p == PLACEMENT_HOST ? "Host peak" : "Accelerator peak",
            size_text(old), size_text(new), old == new ? "no change" : change_text(old, new));
    }
}

static void print_op_changes(const struct terminal *terminal, const struct diff *diff, size_t top)
{
    struct table table = {0};

    table_column(&table, "", "op", 0);
    add_headings(&table, change_columns, diff_has(diff));
    EACH_POINTER(struct change, change, diff->ops)
        if (change_index < top)
            add_change(&table, diff_has(diff), change->op, &change->old, &change->new);
    add_change(&table, diff_has(diff), "total", &diff->old->root.inclusive, &diff->new->root.inclusive);
    table_print(&table, terminal);
    print_omitted(terminal, top, diff->ops->len, "op");
}

static void print_site_changes(const struct terminal *terminal, const struct diff *diff, size_t top)
{
    heading(terminal, "Changes by site", NULL);
    EACH_POINTER(struct change, change, diff->sites) {
        int64_t allocs = tally_of(&change->new, LIVE_ALLOCS) - tally_of(&change->old, LIVE_ALLOCS);

        if (change_index == top)
            break;
        say(terminal, PLAIN, 4, "%s (%s): allocated %s, at peak %s, live %s%s", change->op, change->api,
            change_text(tally_bytes(&change->old), tally_bytes(&change->new)),
            change_text(tally_of(&change->old, AT_PEAK), tally_of(&change->new, AT_PEAK)),
            change_text(tally_of(&change->old, LIVE), tally_of(&change->new, LIVE)),
            diff_has(diff) && allocs ? text_printf(" in %s allocations", signed_count_text(allocs)) : "");
        print_stack(terminal, change->stack, CHANGE_FRAMES);
    }
    print_omitted(terminal, MIN(top, diff->sites->len), diff->sites->len + diff->sites_left_out, "site");
}

void print_diff(const struct terminal *terminal, const struct diff *diff, size_t top)
{
    if (diff->warning)
        say(terminal, YELLOW, 0, "Warning: %s", diff->warning);
    if (summary_has(diff->old) & summary_has(diff->new) & HAS_RUN)
        print_peak_changes(terminal, diff);
    heading(terminal, "Changes by op, new minus old",
            diff->ops->len ? "Temp and persistent are sums over the run." : "No change.");
    if (diff->ops->len || diff->sites->len)
        print_op_changes(terminal, diff, top);
    if (diff->sites->len)
        print_site_changes(terminal, diff, top);
}
