#include "analysis/sorting.h"

const char *const sort_column_names[SORT_COLUMNS + 1] = {
    "at-peak",
    "peak",
    "live",
    "bytes",
    "allocs",
    "host-temp",
    "host-persistent",
    "accelerator-temp",
    "accelerator-persistent",
    "calls",
    "time",
    "device-time",
    "name",
    NULL,
};

struct order {
    enum sort_column column;
    bool inclusive;
};

static int64_t figure(const struct row *row, struct order order)
{
    const struct tally *tally = order.inclusive ? &row->inclusive : &row->self;
    const int64_t *tf = order.inclusive ? row->inclusive_tf : row->tf;

    switch (order.column) {
    case SORT_AT_PEAK:
        return both(tally->at_peak);
    case SORT_PEAK:
        return both(tally->peak_most) + tf[TF_PEAK];
    case SORT_LIVE:
        return both(tally->live);
    case SORT_BYTES:
        return tally_bytes(tally) + tf[TF_REQUESTED];
    case SORT_ALLOCS:
        return tally->allocs;
    case SORT_HOST_TEMP ... SORT_ACCELERATOR_PERSISTENT:
        return tally->bytes[(order.column - SORT_HOST_TEMP) / TAGS][(order.column - SORT_HOST_TEMP) % TAGS];
    case SORT_CALLS:
        /* A site's calls are its allocations. */
        return row->space ? tally->allocs : row->calls;
    case SORT_TIME:
    case SORT_DEVICE_TIME:
        return (order.inclusive ? row->inclusive_nanos : row->nanos)[order.column == SORT_DEVICE_TIME];
    default:
        return 0;
    }
}

static int compare(gconstpointer first, gconstpointer second, gpointer context)
{
    const struct row *a = *(struct row *const *)first;
    const struct row *b = *(struct row *const *)second;
    struct order order = *(struct order *)context;
    int result = descending(figure(a, order), figure(b, order));

    if (!result && order.column != SORT_NAME) {
        order.column = SORT_BYTES;
        result = descending(figure(a, order), figure(b, order));
        result = result ? result : descending(a->launches, b->launches);
    }
    return result || a->path == b->path ? result : strcmp(a->path, b->path);
}

static void sort_rows(GPtrArray *rows, enum sort_column column, bool inclusive)
{
    if (rows)
        g_ptr_array_sort_with_data(rows, compare, &(struct order){column, inclusive});
}

void summary_sort(struct summary *summary, enum sort_column column)
{
    struct rows *tables[] = {&summary->ops, &summary->sites, &summary->spaces, &summary->threads,
                             &summary->pieces};

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        sort_rows(tables[i]->all, column, false);
    sort_rows(summary->driver_calls.all, column == SORT_AT_PEAK ? SORT_PEAK : column, false);
    sort_rows(summary->kernels.all, SORT_DEVICE_TIME, false);
    sort_rows(summary->root.children, column, true);
    EACH_POINTER(struct row, op, summary->ops.all)
        sort_rows(op->children, column, true);
}
