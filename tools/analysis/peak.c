#include "analysis/peak.h"

static void free_peak(void *item)
{
    struct peak *peak = item;

    g_array_unref(peak->holders);
    g_array_unref(peak->ops);
    g_free(peak);
}

static int by_identity(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, offsetof(struct holder, bytes));
}

static int by_bytes(gconstpointer first, gconstpointer second)
{
    const struct holder *a = first;
    const struct holder *b = second;

    return a->bytes != b->bytes ? descending(a->bytes, b->bytes) : strcmp(a->op, b->op);
}

static void merge_and_rank(GArray *holders)
{
    struct holder *all = (struct holder *)holders->data;
    guint kept = 0;

    g_array_sort(holders, by_identity);
    for (guint i = 0; i < holders->len; i++) {
        if (kept && by_identity(&all[kept - 1], &all[i]) == 0)
            all[kept - 1].bytes += all[i].bytes;
        else
            all[kept++] = all[i];
    }
    g_array_sort(g_array_set_size(holders, kept), by_bytes);
}

static void add_holder(struct peak *peak, struct holder holder)
{
    g_array_append_val(peak->holders, holder);
    g_array_append_vals(peak->ops, &(struct holder){holder.op, "", NULL, holder.bytes}, 1);
}

/* Device 0 stands for the host. */
static struct peak *peak_of(const struct profile *profile, uint32_t device)
{
    const Memprof__Profile *data = profile->data;
    struct peak *peak = g_new(struct peak, 1);
    int64_t held = 0;

    *peak = (struct peak){device ? profile->strings[data->devices[device]->name] : "host",
                          profile->label,
                          device ? PLACEMENT_ACCELERATOR : PLACEMENT_HOST,
                          (int64_t)(device ? data->devices[device]->peak : data->process->host_peak),
                          g_array_new(false, false, sizeof(struct holder)),
                          g_array_new(false, false, sizeof(struct holder))};
    for (uint32_t site = 1; site < data->sites->n_stack; site++) {
        const Memprof__Space *space = site_space(profile, site);
        int64_t bytes = (int64_t)(device ? data->sites->at_device_peak : data->sites->at_peak)[site];

        if (bytes && space->role == ROLE_OWNED && space->placement == peak->placement &&
            (!device || space->device == device)) {
            add_holder(peak, (struct holder){site_op(profile, site), site_name(profile, site),
                                             site_stack(profile, site), bytes});
            held += bytes;
        }
    }
    /* Each other thread keeps up to 64 KiB out of the shared figure, though not out of its sites. */
    if (held != peak->bytes)
        add_holder(peak, (struct holder){"(in flight on other threads)", "", NULL, peak->bytes - held});
    merge_and_rank(peak->holders);
    merge_and_rank(peak->ops);
    return peak;
}

GPtrArray *peaks_of(const struct summary *summary)
{
    GPtrArray *peaks = g_ptr_array_new_with_free_func(free_peak);
    const struct profile *on_device = summary->at_highest[PLACEMENT_ACCELERATOR];

    if (summary->at_highest[PLACEMENT_HOST])
        g_ptr_array_add(peaks, peak_of(summary->at_highest[PLACEMENT_HOST], 0));
    for (uint32_t device = 1; on_device && device < on_device->data->n_devices; device++)
        if (on_device->data->devices[device]->peak)
            g_ptr_array_add(peaks, peak_of(on_device, device));
    return peaks;
}
