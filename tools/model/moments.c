#include "model/source.h"

/* Far above any memory, and low enough that sums of a damaged file's figures do not overflow. */
static int64_t bounded(uint64_t value)
{
    return (int64_t)MIN(value, (uint64_t)1 << 50);
}

static void add_levels(GArray *levels, const struct profile *profile, const Memprof__Holdings *data)
{
    for (size_t i = 0; data && i < data->n_row; i++)
        g_array_append_vals(
            levels, &(struct space_level){profile->spaces->pdata[data->row[i] - 1], bounded(data->bytes[i])},
            1);
}

static struct inventory *inventory_of(const struct profile *profile, const Memprof__Inventory *data)
{
    struct inventory *inventory = inventory_new((int64_t)MIN(data->first_nanos, INT64_MAX / 2),
                                                (int64_t)MIN(data->nanos, INT64_MAX / 2));
    const Memprof__Holdings *sites = data->sites;

    inventory->spike = data->spike;
    inventory->placement = data->placement;
    inventory->largest_left_out = bounded(data->largest_left_out);
    for (size_t i = 0; sites && i < sites->n_row; i++)
        g_array_append_vals(inventory->sites,
                            &(struct holding){profile->sites->pdata[sites->row[i] - 1],
                                              bounded(sites->bytes[i]), sites->allocs[i]},
                            1);
    add_levels(inventory->spaces, profile, data->spaces);
    add_levels(inventory->reserves, profile, data->reserves);
    return inventory;
}

static int by_time(gconstpointer a, gconstpointer b)
{
    return descending((*(struct inventory *const *)b)->nanos, (*(struct inventory *const *)a)->nanos);
}

static struct parts parts_of(const Memprof__Parts *data)
{
    struct parts parts = {.rss = 0};

    if (!data)
        return parts;
    for (unsigned part = 0; part < PARTS; part++)
        parts.rss += parts.bytes[part] = bounded(data->bytes[part]);
    parts.private_bytes = bounded(data->private_bytes);
    parts.nanos = (int64_t)MIN(data->nanos, INT64_MAX);
    return parts;
}

/* A process that was killed may have risen after its last reading. */
static void convert_resident(struct profile *profile, const Memprof__Resident *data)
{
    struct resident *resident = &profile->resident;

    resident->peak = bounded(data->peak);
    for (size_t i = 0; !profile_is_complete(profile) && i < profile->timeline.count; i++)
        resident->peak = MAX(resident->peak, bounded(profile->timeline.rss[i]));
    resident->at_peak = parts_of(data->at_peak);
    resident->at_exit = parts_of(data->at_exit);
    resident->own_peak =
        MAX(resident->peak - resident->at_peak.bytes[PART_PROFILER], bounded(data->own_peak));
    resident->unread = MAX(resident->peak - bounded(data->rss_when_mappings_read), 0);
    if (data->pinning_site)
        resident->pin =
            (struct holding){profile->sites->pdata[data->pinning_site - 1], bounded(data->pinned_bytes)};
}

void profile_convert_moments(struct profile *profile, const Memprof__Profile *data)
{
    for (size_t i = 0; i < data->n_inventories; i++)
        g_ptr_array_add(profile->inventories, inventory_of(profile, data->inventories[i]));
    g_ptr_array_sort(profile->inventories, by_time);
    if (data->resident)
        convert_resident(profile, data->resident);
}
