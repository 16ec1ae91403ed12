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

/* Returns the bytes that these sites held. */
static int64_t add_holders(struct peak *peak, const struct profile *profile, const GPtrArray *sites,
                           const struct device *device)
{
    int64_t held = 0;

    EACH_POINTER(struct site, site, sites) {
        const struct space *space = site->space;
        int64_t bytes = device ? site->at_device_peak : site->at_peak;

        if (bytes && site_is_summed(site) &&
            space_placement(space, profile->software_is_host) == peak->placement &&
            (!device || space->device == device)) {
            add_holder(peak, holder_at(site, bytes));
            held += bytes;
        }
    }
    return held;
}

/* Resources are not kept by device, so this is known only for one that held all of the accelerator's peak. */
static int64_t bound_at_peak(const struct profile *profile, const struct device *device)
{
    int64_t bound = -1;

    EACH_POINTER(struct site, site, profile->sites)
        if (site->space->role == ROLE_BOUND && strcmp(site->space->api, device->api) == 0)
            bound = MAX(bound, 0) + site->at_peak;
    return device->peak == profile->process.peak[PLACEMENT_ACCELERATOR] ? bound : -1;
}

/* With no device, the host's. */
static struct peak *peak_of(const struct profile *profile, const struct device *device)
{
    struct peak *peak = g_new(struct peak, 1);

    *peak = (struct peak){
        .name = device ? device->name : "host",
        .process = profile->label,
        .placement = device ? PLACEMENT_ACCELERATOR : PLACEMENT_HOST,
        .bytes = device ? device->peak
                        : (profile->software_is_host ? profile->process.peak_if_software_is_host
                                                     : profile->process.peak)[PLACEMENT_HOST],
        .bound_bytes = device ? bound_at_peak(profile, device) : -1,
        .holders = g_array_new(false, false, sizeof(struct holder)),
        .ops = g_array_new(false, false, sizeof(struct holder)),
    };

    int64_t held = add_holders(peak, profile, profile->sites, device) +
                   add_holders(peak, profile, profile->cached, device);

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

    if (!on_device)
        return peaks;
    g_ptr_array_add(peaks, peak_of(summary->at_highest[PLACEMENT_HOST], NULL));
    EACH_POINTER(struct device, device, on_device->devices)
        if (device->peak && !(on_device->software_is_host && device->type == DEVICE_SOFTWARE))
            g_ptr_array_add(peaks, peak_of(on_device, device));
    return peaks;
}
