#include "analysis/ranks.h"

enum { NOISE_BYTES = 64 << 10 };

static int64_t measure_of(const struct process_row *process, enum measure measure)
{
    return measure == MEASURE_LIVE        ? both(process->live)
           : measure == MEASURE_ALLOCATED ? both(process->bytes)
                                          : process->peak[measure];
}

static int by_measure(gconstpointer a, gconstpointer b, gpointer measure)
{
    return descending(measure_of(*(struct process_row *const *)a, GPOINTER_TO_UINT(measure)),
                      measure_of(*(struct process_row *const *)b, GPOINTER_TO_UINT(measure)));
}

size_t ranks_compare(const struct summary *summary, struct spread spreads[MEASURES])
{
    static const char *const names[MEASURES][2] = {{"host_peak_bytes", "host peak"},
                                                   {"accelerator_peak_bytes", "accelerator peak"},
                                                   {"bytes", "allocated (sum)"},
                                                   {"live_bytes", "live at exit"}};
    g_autoptr(GPtrArray) ranks = g_ptr_array_new();

    EACH_POINTER(struct process_row, process, summary->processes)
        if (process->rank >= 0)
            g_ptr_array_add(ranks, process);
    if (!ranks->len)
        g_ptr_array_extend(ranks, summary->processes, NULL, NULL);

    for (enum measure measure = 0; ranks->len && measure < MEASURES; measure++) {
        g_ptr_array_sort_with_data(ranks, by_measure, GUINT_TO_POINTER(measure));

        int64_t median = (measure_of(ranks->pdata[ranks->len / 2], measure) +
                          measure_of(ranks->pdata[(ranks->len - 1) / 2], measure)) /
                         2;
        int64_t most = measure_of(ranks->pdata[0], measure);
        spreads[measure] = (struct spread){names[measure][0],
                                           names[measure][1],
                                           measure_of(ranks->pdata[ranks->len - 1], measure),
                                           median,
                                           most,
                                           ranks->pdata[0],
                                           most - median > MAX(median / 10, NOISE_BYTES)};
    }
    return ranks->len;
}
