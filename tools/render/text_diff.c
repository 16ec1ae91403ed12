#include "render/text.h"
#include "render/text_cells.h"

enum { CHANGE_FRAMES = 4 };

static const char *change_text(int64_t old, int64_t new)
{
    return old == new ? "-" : text_printf("%s%s", new > old ? "+" : "", size_text(new - old));
}

static void add_change(struct table *table, const char *name, const struct tally *old,
                       const struct tally *new)
{
    table_cell(table, name);
    for (unsigned p = 0; p < PLACEMENTS; p++)
        for (unsigned tag = 0; tag < TAGS; tag++)
            table_cell(table, change_text(old->bytes[p][tag], new->bytes[p][tag]));
    table_cells(table, change_text(both(old->at_peak), both(new->at_peak)),
                change_text(both(old->live), both(new->live)), NULL);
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

    add_four_columns(&table, "op");
    table_column(&table, "at", "peak", 0);
    table_column(&table, "", "live", 0);
    EACH_POINTER(struct change, change, diff->ops)
        if (change_index < top)
            add_change(&table, change->op, &change->old, &change->new);
    add_change(&table, "total", &diff->old->root.inclusive, &diff->new->root.inclusive);
    table_print(&table, terminal);
    print_omitted(terminal, top, diff->ops->len, "op");
}

static void print_site_changes(const struct terminal *terminal, const struct diff *diff, size_t top)
{
    heading(terminal, "Changes by site", NULL);
    EACH_POINTER(struct change, change, diff->sites) {
        if (change_index == top)
            break;
        say(terminal, PLAIN, 4, "%s (%s): allocated %s, at peak %s, live %s", change->op, change->api,
            change_text(tally_bytes(&change->old), tally_bytes(&change->new)),
            change_text(both(change->old.at_peak), both(change->new.at_peak)),
            change_text(both(change->old.live), both(change->new.live)));
        print_stack(terminal, change->stack, CHANGE_FRAMES);
    }
    print_omitted(terminal, top, diff->sites->len, "site");
}

void print_diff(const struct terminal *terminal, const struct diff *diff, size_t top)
{
    if (diff->warning)
        say(terminal, YELLOW, 0, "Warning: %s", diff->warning);
    if (diff->old->main && diff->new->main)
        print_peak_changes(terminal, diff);
    heading(terminal, "Changes by op, new minus old",
            diff->ops->len ? "Temp and persistent are sums over the run." : "No change.");
    if (diff->ops->len || diff->sites->len)
        print_op_changes(terminal, diff, top);
    if (diff->sites->len)
        print_site_changes(terminal, diff, top);
}
