#include "analysis/peak.h"

#include "analysis/inventories.h"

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

GArray *holders_folded(const GArray *holders)
{
    GArray *folded = g_array_copy((GArray *)holders);

    EACH_ITEM(struct holder, holder, folded)
        holder->stack = stack_folded(holder->stack);
    merge_and_rank(folded);
    return folded;
}

static void add_holder(struct peak *peak, struct holder holder)
{
    g_array_append_val(peak->holders, holder);
    g_array_append_vals(peak->ops, &(struct holder){holder.op, "", NULL, holder.bytes}, 1);
}

/* Returns the bytes that these sites held. */
static int64_t add_holders(struct peak *peak, const struct summary *summary, const struct profile *profile,
                           const GPtrArray *sites, const struct device *device)
{
    int64_t held = 0;

    EACH_POINTER(struct site, site, sites) {
        const struct space *space = site->space;
        int64_t bytes = device ? site->at_device_peak : site->at_peak;

        if (bytes && site_is_summed(site) && summary_takes(summary, site) &&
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

static struct peak *peak_new(struct peak peak)
{
    peak.holders = g_array_new(false, false, sizeof(struct holder));
    peak.ops = g_array_new(false, false, sizeof(struct holder));
    return g_memdup2(&peak, sizeof peak);
}

/* `rest` names what the holders leave of it. */
static struct peak *peak_finish(struct peak *peak, const struct summary *summary, int64_t held,
                                const char *rest)
{
    if (summary->only_op)
        peak->bytes = held;
    if (held != peak->bytes)
        add_holder(peak, (struct holder){rest, "", NULL, peak->bytes - held});
    merge_and_rank(peak->holders);
    merge_and_rank(peak->ops);
    return peak;
}

/* With no device, the host's. */
static struct peak *peak_of(const struct summary *summary, const struct profile *profile,
                            const struct device *device)
{
    const int64_t *peaks =
        profile->software_is_host ? profile->process.peak_if_software_is_host : profile->process.peak;
    struct peak *peak = peak_new((struct peak){
        .name = device ? device->name : "host",
        .process = profile->label,
        .placement = device ? PLACEMENT_ACCELERATOR : PLACEMENT_HOST,
        .bytes = device ? device->peak : peaks[PLACEMENT_HOST],
        .bound_bytes = device ? bound_at_peak(profile, device) : -1,
    });
    int64_t held = add_holders(peak, summary, profile, profile->sites, device) +
                   add_holders(peak, summary, profile, profile->cached, device);

    /* Each other thread keeps up to 64 KiB out of the shared figure, though not out of its sites. */
    return peak_finish(peak, summary, held, "(in flight on other threads)");
}

GPtrArray *peaks_of(const struct summary *summary)
{
    GPtrArray *peaks = g_ptr_array_new_with_free_func(free_peak);
    const struct profile *on_device = summary->at_highest[PLACEMENT_ACCELERATOR];

    if (!on_device)
        return peaks;
    g_ptr_array_add(peaks, peak_of(summary, summary->at_highest[PLACEMENT_HOST], NULL));
    EACH_POINTER(struct device, device, on_device->devices)
        if (device->peak && !(on_device->software_is_host && device->type == DEVICE_SOFTWARE))
            g_ptr_array_add(peaks, peak_of(summary, on_device, device));
    return peaks;
}

static struct peak *spike_of(const struct summary *summary, const struct profile *profile,
                             const struct inventory *inventory, unsigned placement)
{
    g_autoptr(GArray) holdings = inventory_holdings(profile, inventory);
    struct peak *spike =
        peak_new((struct peak){placement_text(placement), profile->label, placement,
                               inventory_level(inventory, placement, false), inventory->nanos, -1});
    int64_t held = 0;

    EACH_ITEM(const struct holding, holding, holdings) {
        const struct site *site = holding->site;

        if (site_is_summed(site) && site->space->placement == placement && summary_takes(summary, site)) {
            add_holder(spike, holder_at(site, holding->bytes));
            held += holding->bytes;
        }
    }
    spike->bytes = MAX(spike->bytes, held);
    return peak_finish(spike, summary, held, "(smaller holders)");
}

/* `near` if the timeline has the peak about then, else the middle of a slice that has it. */
static int64_t time_of_peak(const struct profile *profile, unsigned placement, int64_t near)
{
    const uint64_t *high = profile->timeline.high[placement];
    int64_t slice = profile->process.wall_nanos / (int64_t)MAX(profile->timeline.count, 1);
    size_t highest = 0;

    for (size_t i = 0; i < profile->timeline.count; i++)
        if (high[i] > high[highest] || (high[i] == high[highest] && (int64_t)i * slice <= near))
            highest = i;

    int64_t middle = (int64_t)highest * slice + slice / 2;

    return near >= 0 && ABS(middle - near) <= 2 * slice ? near : middle;
}

const struct inventory *highest_spike(const struct profile *profile, unsigned placement)
{
    const struct inventory *highest = NULL;

    EACH_POINTER(struct inventory, inventory, profile->inventories)
        if (inventory->spike && inventory->placement == placement &&
            (!highest ||
             inventory_level(inventory, placement, false) > inventory_level(highest, placement, false)))
            highest = inventory;
    return highest;
}

struct inventory *inventory_of_peak(const struct profile *profile, unsigned placement)
{
    const struct inventory *highest = highest_spike(profile, placement);

    return inventory_at_peak(profile, placement,
                             time_of_peak(profile, placement, highest ? highest->nanos : -1));
}

/* A spike is taken near its top, but the very top of the highest is known. */
static void add_spikes(GPtrArray *spikes, const struct summary *summary, unsigned placement)
{
    const struct profile *profile = summary->at_highest[placement];
    const struct inventory *highest = highest_spike(profile, placement);
    g_autoptr(Inventory) top = inventory_of_peak(profile, placement);

    if (profile->format > 1 && profile->process.peak[placement])
        g_ptr_array_add(spikes, spike_of(summary, profile,
                                         profile->software_is_host && highest ? highest : top, placement));
    EACH_POINTER(struct inventory, inventory, profile->inventories)
        if (inventory->spike && inventory->placement == placement && inventory != highest)
            g_ptr_array_add(spikes, spike_of(summary, profile, inventory, placement));
}

static int by_height(gconstpointer first, gconstpointer second)
{
    const struct peak *a = *(struct peak *const *)first;
    const struct peak *b = *(struct peak *const *)second;

    return a->bytes != b->bytes ? descending(a->bytes, b->bytes) : descending(b->nanos, a->nanos);
}

GPtrArray *spikes_of(const struct summary *summary)
{
    GPtrArray *spikes = g_ptr_array_new_with_free_func(free_peak);

    for (unsigned p = 0; p < PLACEMENTS && summary->at_highest[p]; p++)
        add_spikes(spikes, summary, p);
    g_ptr_array_sort(spikes, by_height);
    while (spikes->len && !((struct peak *)spikes->pdata[spikes->len - 1])->bytes)
        g_ptr_array_remove_index(spikes, spikes->len - 1);
    return spikes;
}
