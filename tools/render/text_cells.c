#include "render/text_cells.h"

const char *size_or_dash(int64_t bytes)
{
    return bytes ? size_text(bytes) : "-";
}

const char *signed_size_text(int64_t bytes)
{
    return bytes > 0 ? text_printf("+%s", size_text(bytes)) : size_or_dash(bytes);
}

const char *signed_count_text(int64_t count)
{
    return count ? text_printf("%s%s", count > 0 ? "+" : "", count_text(count)) : "-";
}

const char *percent_text(int64_t part, int64_t whole)
{
    return whole ? text_printf("%.1f%%", 100.0 * (double)part / (double)whole) : "-";
}

const char *own_peak_text(const struct tally *tally)
{
    return text_printf("%s%s", tally_peak_is_exact(tally) ? "" : "≤",
                       size_or_dash(tally_of(tally, PEAK_MOST)));
}

const char *time_or_dash(int64_t nanos)
{
    return nanos ? time_text(nanos) : "-";
}

void add_headings(struct table *table, const struct column *columns, unsigned has)
{
    EACH_COLUMN(column, text_columns(columns, has))
        if (column_is_in_text(column, has))
            table_column(table, column->top, column->bottom, column->spare);
}

static const char *cell_text(const struct column *column, const struct tally *tally)
{
    switch (column->unit) {
    case UNIT_PEAK:
        return own_peak_text(tally);
    case UNIT_COUNT:
        return count_text(column_value(column, tally));
    case UNIT_CHANGE:
        return signed_size_text(column_value(column, tally));
    case UNIT_COUNT_CHANGE:
        return signed_count_text(column_value(column, tally));
    case UNIT_NANOS:
        return time_or_dash(column_value(column, tally));
    default:
        return size_or_dash(column_value(column, tally));
    }
}

void add_figures(struct table *table, const struct column *columns, unsigned has, const struct tally *tally)
{
    EACH_COLUMN(column, text_columns(columns, has))
        if (column_is_in_text(column, has))
            table_cell(table, cell_text(column, tally));
}

void print_omitted(const struct terminal *terminal, size_t shown, size_t count, const char *noun)
{
    if (shown < count)
        say(terminal, DIM, 0, "… and %s; --top 0 shows all.",
            counted_text((int64_t)(count - shown), text_printf("more %s", noun)));
}
