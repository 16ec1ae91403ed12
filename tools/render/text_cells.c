#include "render/text_cells.h"

const char *size_or_dash(int64_t bytes)
{
    return bytes ? size_text(bytes) : "-";
}

const char *percent_text(int64_t part, int64_t whole)
{
    return whole ? text_printf("%.1f%%", 100.0 * (double)part / (double)whole) : "-";
}

const char *own_peak_text(const struct tally *tally)
{
    return text_printf("%s%s", tally_peak_is_exact(tally) ? "" : "≤", size_or_dash(both(tally->peak_most)));
}

void add_four_columns(struct table *table, const char *first)
{
    table_column(table, "", first, 0);
    table_column(table, "host", "temp", 0);
    table_column(table, "host", "persist.", 0);
    table_column(table, "accel.", "temp", 0);
    table_column(table, "accel.", "persist.", 0);
}

void print_omitted(const struct terminal *terminal, size_t shown, size_t count, const char *noun)
{
    if (shown < count)
        say(terminal, DIM, 0, "… and %s; --top 0 shows all.",
            counted_text((int64_t)(count - shown), text_printf("more %s", noun)));
}
