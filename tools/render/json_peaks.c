#include "analysis/peak.h"
#include "analysis/waste.h"
#include "render/json.h"

static json_t *json_of_holders(const GArray *holders)
{
    json_t *list = json_array();

    for (guint i = 0; i < holders->len; i++) {
        const struct holder *holder = &g_array_index(holders, struct holder, i);

        json_array_append_new(list,
                              json_pack("{ss ss sI so}", "op", holder->op, "name", holder->name, "bytes",
                                        NUMBER(holder->bytes), "stack", json_of_stack(holder->stack)));
    }
    return list;
}

json_t *json_of_failures(const struct device_list *devices)
{
    json_t *list = json_array();

    EACH_POINTER(struct failure, failure, devices->failures) {
        json_t *entry = append_object(list);

        set_text(entry, "message", failure_text(failure));
        set_text(entry, "call", failure->call);
        set_text(entry, "op", failure->op);
        set_text(entry, "process", failure->process);
        set_text(entry, "device", failure->device);
        set_text(entry, "placement", placement_text(failure->placement));
        set_number(entry, "count", failure->count);
        set_number(entry, "bytes", failure->bytes);
        set_number(entry, "error", failure->error);
        set_number(entry, "live_bytes", failure->live_bytes);
        set_value(entry, "heap_bytes", json_of_known(failure->capacity));
        set_value(entry, "budget_bytes", json_of_known(failure->budget));
        set_value(entry, "stack", json_of_stack(failure->stack));
        set_value(entry, "holders", json_of_holders(failure->holders));
    }
    return list;
}

/* They still sum to the peak. */
static void merge_smallest(GArray *holders, size_t kept)
{
    struct holder rest = {"(the rest)", "", NULL, 0};

    if (holders->len <= kept)
        return;
    for (guint i = (guint)kept; i < holders->len; i++)
        rest.bytes += g_array_index(holders, struct holder, i).bytes;
    g_array_append_val(g_array_set_size(holders, (guint)kept), rest);
}

static json_t *json_of_peak(struct peak *peak, size_t most_holders)
{
    merge_smallest(peak->holders, most_holders);
    return json_pack("{ss ss ss sI so so}", "name", peak->name, "placement", placement_text(peak->placement),
                     "process", peak->process, "bytes", NUMBER(peak->bytes), "ops",
                     json_of_holders(peak->ops), "holders", json_of_holders(peak->holders));
}

json_t *json_of_peaks(const struct summary *summary, size_t most_holders)
{
    g_autoptr(GPtrArray) peaks = peaks_of(summary);
    json_t *list = json_array();

    EACH_POINTER(struct peak, peak, peaks)
        json_array_append_new(list, json_of_peak(peak, most_holders));
    return list;
}

json_t *json_of_spikes(const struct summary *summary, size_t most_holders)
{
    g_autoptr(GPtrArray) spikes = spikes_of(summary);
    json_t *list = json_array();

    EACH_POINTER(struct peak, spike, spikes) {
        json_t *entry = json_of_peak(spike, most_holders);

        set_number(entry, "micros", spike->nanos / 1000);
        json_array_append_new(list, entry);
    }
    return list;
}

json_t *json_of_waste(const struct summary *summary)
{
    g_autoptr(GArray) all = summary_waste(summary);
    json_t *list = json_array();

    for (guint i = 0; i < all->len; i++) {
        const struct waste *waste = &g_array_index(all, struct waste, i);
        json_t *entry = append_object(list);

        set_text(entry, "kind", waste_key(waste->kind));
        set_text(entry, "title", waste_title(waste->kind));
        set_text(entry, "op", waste->op);
        set_text(entry, "name", waste->name);
        if (summary->format > 1)
            set_text(entry, "process", waste->process);
        set_number(entry, "count", waste->count);
        set_number(entry, "bytes", waste->bytes);
        set_number(entry, "saving_bytes", waste->saving);
        set_flag(entry, "saving_is_exact", !waste->saving_is_bound);
        set_text(entry, "advice", waste_advice(waste->kind));
        set_value(entry, "stack", json_of_stack(waste->stack));
    }
    return list;
}
