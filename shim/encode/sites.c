/* The tables that have rows for each site, written in one pass. */
#include "encode/packed.h"

struct tables {
    struct encoder *encoder;
    struct packed *sites, *details, *growth;
    struct step_stats *stats;
    uint32_t count;
};

/* A damaged ledger may have a page of zeros. */
static bool needs_row(const struct encoder *encoder, const struct ledger_single *single)
{
    return single->stack && !single_is_among(single, encoder->counts[TABLE_SITE]);
}

static uint64_t count_allocations(const struct encoder *encoder)
{
    uint64_t allocations = 0;

    for (uint32_t i = 1; i < encoder->counts[TABLE_SITE]; i++) {
        const struct ledger_site *site = READ(encoder, SITE, site, i);

        site_prefetch(site, SITES_AHEAD);
        allocations += site->in_totals ? site->allocs : 0;
    }
    for (uint32_t i = 1; i < encoder->counts[TABLE_SINGLE]; i++) {
        const struct ledger_single *single = single_in_turn(encoder->ledger, i);

        allocations += needs_row(encoder, single);
    }
    return allocations;
}

static uint64_t bytes_that_lived_through_half(const struct encoder *encoder, const struct ledger_ages *ages)
{
    uint64_t bytes = 0;

    for (uint32_t below = 0; below < AGE_CLASSES && below <= ages->top_class; below++)
        if (age_is_half_of(ages->top_class - below, age_class(encoder->allocations)))
            bytes += ages->bytes[(ages->top_class - below) % AGE_CLASSES];
    return bytes;
}

static uint64_t freed_persistent_bytes(const struct encoder *encoder, const struct settled_site *site)
{
    const struct ledger_site *row = &site->row;

    if (!row->kept_bytes && !row->ages)
        return 0;
    if (row->scoped)
        return row->kept_bytes;
    if (steps_decide_tags(encoder->ledger->header))
        return site->steps_covered ? row->kept_bytes : 0;
    return row->ages ? bytes_that_lived_through_half(encoder, READ(encoder, AGES, ages, row->ages)) : 0;
}

/* It reads the copy plainly. After an atomic load, the compiler would no longer know a single's zeros. */
static void settle(const struct encoder *encoder, struct settled_site *site)
{
    const struct ledger_site *row = &site->row;

    site->output_bytes = 0;
    /* Not site_live_allocs and site_live_bytes, whose atomic loads would keep a single's zeros from folding.
     */
    site->live_allocs = minus_or_zero(row->allocs, row->frees + row->remote_frees);
    site->live_bytes = minus_or_zero(row->bytes, row->freed_bytes + row->remote_freed_bytes);
    site->steps_covered = steps_covered_at(encoder->ledger->header, row->step_seen);
    site->persistent_bytes = min_u64(site->live_bytes + freed_persistent_bytes(encoder, site), row->bytes);
    if (row->by_framework)
        site->output_bytes = minus_or_zero(row->bytes - site->persistent_bytes,
                                           READ(encoder, EXTRA, extra, row->extra)->scratch_bytes);
}

static void add_counters(struct tables *tables, const struct settled_site *site)
{
    struct encoder *encoder = tables->encoder;
    const struct ledger_site *row = &site->row;
    const struct ledger_space *space = READ(encoder, SPACE, space, row->space);
    int64_t peak = encoder->ledger->header->totals.peak[space->placement % PLACEMENTS];
    uint64_t at_peak = min_u64(share_at_peak(&row->share, peak, site->live_bytes), row->bytes);
    uint64_t own_peak = max_u64(min_u64(row->peak_bytes, row->bytes), max_u64(site->live_bytes, at_peak));
    uint64_t at_device_peak = 0;
    uint32_t name = row->name ? encoder_text(encoder, row->name) : 0;

    if (row->extra && row->placement == PLACEMENT_ACCELERATOR)
        at_device_peak =
            share_at_peak(&READ(encoder, EXTRA, extra, row->extra)->device_share,
                          READ(encoder, DEVICE, device, space->device)->memory.peak, site->live_bytes);
    encoder->live[space->placement % PLACEMENTS] += row->in_totals ? site->live_bytes : 0;
    PACKED_ADD(tables->sites, row->stack, row->space, row->op, row->thread, name, row->allocs, row->bytes,
               site->persistent_bytes, site->live_allocs, site->live_bytes, own_peak, at_peak,
               at_device_peak);
}

static uint64_t held_at_software_peak(const struct encoder *encoder, const struct settled_site *site)
{
    const struct ledger_totals *totals = &encoder->ledger->header->totals;

    if (!software_has_own_peak(totals) || site->row.driver)
        return 0;
    return min_u64(share_at_peak(&READ(encoder, EXTRA, extra, site->row.extra)->software_share,
                                 totals->host_and_software_peak, site->live_bytes),
                   site->row.bytes);
}

static void add_details(struct tables *tables, const struct settled_site *site)
{
    const struct ledger_header *header = tables->encoder->ledger->header;
    const struct ledger_extra *extra = READ(tables->encoder, EXTRA, extra, site->row.extra);
    struct ledger_sums now = {site->row.allocs, site->row.bytes, extra->scratch_bytes};
    uint32_t covered = site->steps_covered;
    struct ledger_sums steady = site_steady_sums(&site->row);
    struct ledger_sums first = !covered ? now : site->row.extra ? extra->first_step : steady;
    struct ledger_sums last = covered != ledger_step_count(header) ? now
                              : site->row.extra                    ? extra->latest_step
                                                                   : steady;
    uint64_t allocs = minus_or_zero(min_u64(last.allocs, now.allocs), first.allocs);
    uint64_t bytes = minus_or_zero(min_u64(last.bytes, now.bytes), first.bytes);
    uint64_t scratch_bytes = min_u64(minus_or_zero(last.scratch_bytes, first.scratch_bytes), bytes);

    uint64_t at_software_peak = held_at_software_peak(tables->encoder, site);

    uint32_t resident_site = encoder_reference(tables->encoder, TABLE_SITE, extra->resident_site);

    if (site->output_bytes || allocs || at_software_peak || resident_site)
        PACKED_ADD(tables->details, site->index, site->output_bytes, allocs, bytes, scratch_bytes,
                   at_software_peak, resident_site);
}

/* A site's latest row of growth. */
struct held {
    struct packed *growth;
    uint32_t site;
    struct ledger_bucket bucket;
};

static bool buckets_are_equal(struct ledger_bucket a, struct ledger_bucket b)
{
    return a.least_bytes == b.least_bytes && a.most_bytes == b.most_bytes && a.last_bytes == b.last_bytes &&
           a.least_objects == b.least_objects && a.most_objects == b.most_objects &&
           a.last_objects == b.last_objects;
}

static void vary_from(struct held *held, uint64_t step, struct ledger_bucket bucket)
{
    if (!buckets_are_equal(bucket, held->bucket))
        PACKED_ADD(held->growth, held->site, step, bucket.least_bytes, bucket.least_objects,
                   minus_or_zero(bucket.most_bytes, bucket.least_bytes),
                   minus_or_zero(bucket.most_objects, bucket.least_objects),
                   minus_or_zero(bucket.last_bytes, bucket.least_bytes),
                   minus_or_zero(bucket.last_objects, bucket.least_objects));
    held->bucket = bucket;
}

static void hold_from(struct held *held, uint64_t step, uint64_t bytes, uint64_t objects)
{
    uint32_t count = (uint32_t)min_u64(objects, UINT32_MAX);

    vary_from(held, step, (struct ledger_bucket){bytes, bytes, bytes, count, count, count});
}

static void add_growth(struct tables *tables, const struct settled_site *site)
{
    const struct encoder *encoder = tables->encoder;
    const struct ledger_site *row = &site->row;
    uint64_t steps = encoder->profile.steps->count;
    uint64_t covered = min_u64(site->steps_covered, steps);
    struct held held = {.growth = tables->growth, .site = site->index};

    uint32_t series_row = READ(encoder, EXTRA, extra, row->extra)->series;

    if (covered && series_row) {
        const struct ledger_series *series = READ(encoder, SERIES, series, series_row);
        unsigned shift = series->shift % 32;

        for (uint64_t bucket = 0; bucket < SERIES_BUCKETS && bucket << shift < covered; bucket++)
            vary_from(&held, bucket << shift, series->buckets[bucket]);
        hold_from(&held, covered - 1, row->steady_bytes, row->steady_objects);
    } else if (row->steady_from < covered) {
        hold_from(&held, row->steady_from, row->steady_bytes, row->steady_objects);
    }
    if (covered < steps)
        hold_from(&held, covered, site->live_bytes, site->live_allocs);
}

/* Inlined, so that a single's many zeros cost nothing. */
INLINE void add_site(struct tables *tables, struct settled_site *site)
{
    site->index = tables->count++;
    settle(tables->encoder, site);
    add_counters(tables, site);
    add_details(tables, site);
    add_growth(tables, site);
    step_stats_add(tables->stats, site);
}

static FLATTEN NOINLINE void add_sites(struct tables *tables)
{
    for (uint32_t i = 0; i < tables->encoder->counts[TABLE_SITE]; i++) {
        const struct ledger_site *site = READ(tables->encoder, SITE, site, i);

        site_prefetch(site, SITES_AHEAD);
        add_site(tables, &(struct settled_site){*site});
    }
}

/* They come last, since no other row refers to one. */
static FLATTEN NOINLINE void add_singles(struct tables *tables)
{
    for (uint32_t i = 1; i < tables->encoder->counts[TABLE_SINGLE]; i++) {
        const struct ledger_single *single = single_in_turn(tables->encoder->ledger, i);

        if (needs_row(tables->encoder, single))
            add_site(tables, &(struct settled_site){single_as_site(single)});
    }
}

void encode_sites(struct encoder *encoder, struct step_stats *stats)
{
    size_t count = encoder_most_sites(encoder);
    size_t most_growth =
        encoder->profile.steps->count ? most_growth_rows(count, encoder->counts[TABLE_SERIES]) : 0;
    struct tables tables = {
        encoder,
        packed_new(encoder, &memprof__sites__descriptor, 1, count),
        packed_new(encoder, &memprof__site_details__descriptor, 1, count),
        packed_new(encoder, &memprof__growth__descriptor, 1, most_growth),
        stats,
    };

    if (!steps_decide_tags(encoder->ledger->header))
        encoder->allocations = count_allocations(encoder);
    add_sites(&tables);
    add_singles(&tables);
    encoder->profile.sites = packed_finish(encoder, tables.sites);
    encoder->profile.site_details = packed_finish(encoder, tables.details);
    encoder->profile.growth = packed_finish(encoder, tables.growth);
}
