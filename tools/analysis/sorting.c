#include "analysis/sorting.h"

const char *const *sort_names(void)
{
    static GPtrArray *names;

    if (!names) {
        names = g_ptr_array_new();
        EACH_COLUMN(column, op_columns)
            if (column->sort_name)
                g_ptr_array_add(names, (void *)column->sort_name);
        g_ptr_array_add(names, "name");
        g_ptr_array_add(names, NULL);
    }
    return (const char *const *)names->pdata;
}

struct order {
    const struct column *first, *second; /* with no first, only titles count */
    bool inclusive;                      /* the rows are ops */
};

static int by_figures(const struct order *order, const struct tally *a, const struct tally *b)
{
    int result = descending(column_value(order->first, a), column_value(order->first, b));

    result = result ? result : descending(column_value(order->second, a), column_value(order->second, b));
    return result ? result : descending(tally_of(a, LAUNCHES), tally_of(b, LAUNCHES));
}

static const struct tally *tally_for(const struct order *order, const struct row *row)
{
    return order->inclusive ? &((const struct op_row *)row)->inclusive : &row->self;
}

static int compare(gconstpointer first, gconstpointer second, gpointer context)
{
    const struct row *a = *(struct row *const *)first;
    const struct row *b = *(struct row *const *)second;
    const struct order *order = context;
    int result = order->first ? by_figures(order, tally_for(order, a), tally_for(order, b)) : 0;

    return result || a->title == b->title ? result : strcmp(a->title, b->title);
}

static void sort_rows(GPtrArray *rows, const char *name, bool inclusive)
{
    if (rows)
        g_ptr_array_sort_with_data(
            rows, compare, &(struct order){column_for_sorting(name), column_for_sorting("bytes"), inclusive});
}

void summary_sort(struct summary *summary, const char *name)
{
    struct rows *tables[] = {&summary->ops, &summary->sites, &summary->spaces, &summary->threads,
                             &summary->pieces};

    summary->sorted_by = column_for_sorting(name);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        sort_rows(tables[i]->all, name, false);
    sort_rows(summary->driver_calls.all, strcmp(name, "at-peak") == 0 ? "peak" : name, false);
    sort_rows(summary->kernels.all, "device-time", false);
    sort_rows(summary->root.children, name, true);
    EACH_POINTER(struct op_row, op, summary->ops.all)
        sort_rows(op->children, name, true);
}

static int by_rank(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* Of a million items a few thousand stay, so most are dropped after one comparison. */
void keep_highest(GArray *items, size_t most)
{
    size_t size = g_array_get_element_size(items);
    size_t kept = 0;
    double dropped = -G_MAXDOUBLE;

    for (size_t i = 0; i < items->len; i++) {
        if (*(const double *)(items->data + i * size) > dropped)
            memmove(items->data + kept++ * size, items->data + i * size, size);
        if (kept / 2 > most) {
            qsort(items->data, kept, size, by_rank);
            dropped = *(const double *)(items->data + most * size);
            kept = most;
        }
    }
    g_array_sort(g_array_set_size(items, kept), by_rank);
    g_array_set_size(items, MIN(kept, most));
}
