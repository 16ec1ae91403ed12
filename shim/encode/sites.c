/* The sites, with all that the shim settles lazily brought up to date. */
#include "encode/encoder.h"

static uint64_t count_allocations(const struct encoder *encoder)
{
    uint64_t allocations = 0;

    for (uint32_t i = 1; i < encoder->counts[TABLE_SITE]; i++) {
        const struct ledger_site *site = READ(encoder, SITE, site, i);

        allocations += site->in_totals ? site->allocs : 0;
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

static uint64_t freed_persistent_bytes(const struct encoder *encoder, const struct ledger_site *site)
{
    const struct ledger_header *header = encoder->ledger->header;

    if (site->scoped)
        return site->kept_bytes;
    if (steps_decide_tags(header->totals.step_serial))
        return site_steps_covered(header, site) ? site->kept_bytes : 0;
    return bytes_that_lived_through_half(encoder, READ(encoder, AGES, ages, site->history));
}

static void fill_footprint(const struct encoder *encoder, uint32_t i, const struct ledger_site *site)
{
    Memprof__Sites *out = encoder->profile.sites;
    const struct ledger_space *space = READ(encoder, SPACE, space, site->space);
    int64_t peak = encoder->ledger->header->totals.peak[space->placement % PLACEMENTS];
    uint64_t live = out->live_bytes[i];

    out->at_peak[i] = min_u64(share_at_peak(&site->share, peak, live), site->bytes);
    if (site->extra && site->placement == PLACEMENT_ACCELERATOR)
        out->at_device_peak[i] =
            share_at_peak(&READ(encoder, EXTRA, extra, site->extra)->device_share,
                          READ(encoder, DEVICE, device, space->device)->memory.peak, live);
    out->peak_bytes[i] = max_u64(min_u64(site->peak_bytes, site->bytes), max_u64(live, out->at_peak[i]));
}

static void fill_site(struct encoder *encoder, uint32_t i)
{
    Memprof__Sites *out = encoder->profile.sites;
    /* A copy, so that the figures agree with each other while a thread runs on. */
    struct ledger_site site = *READ(encoder, SITE, site, i);

    out->stack[i] = site.stack;
    out->space[i] = site.space;
    out->op[i] = site.op;
    out->thread[i] = site.thread;
    out->name[i] = encoder_text(encoder, site.name);
    out->allocs[i] = site.allocs;
    out->bytes[i] = site.bytes;
    out->live_allocs[i] = site_live_allocs(&site);
    out->live_bytes[i] = site_live_bytes(&site);
    out->persistent_bytes[i] =
        min_u64(out->live_bytes[i] + freed_persistent_bytes(encoder, &site), site.bytes);
    fill_footprint(encoder, i, &site);
}

struct details {
    uint64_t output_bytes;
    struct ledger_sums later;
};

static struct details details_of(const struct encoder *encoder, uint32_t i)
{
    const struct ledger_header *header = encoder->ledger->header;
    const Memprof__Sites *sites = encoder->profile.sites;
    const struct ledger_site *site = READ(encoder, SITE, site, i);
    const struct ledger_extra *extra = READ(encoder, EXTRA, extra, site->extra);
    struct ledger_sums now = {sites->allocs[i], sites->bytes[i], extra->scratch_bytes};
    uint32_t covered = site_steps_covered(header, site);
    struct ledger_sums first = covered ? extra->first_step : now;
    struct ledger_sums last = covered == ledger_step_count(header) ? extra->latest_step : now;
    struct details details = {0};

    if (site->by_framework)
        details.output_bytes = minus_or_zero(now.bytes - sites->persistent_bytes[i], now.scratch_bytes);
    details.later.allocs = minus_or_zero(min_u64(last.allocs, now.allocs), first.allocs);
    details.later.bytes = minus_or_zero(min_u64(last.bytes, now.bytes), first.bytes);
    details.later.scratch_bytes =
        min_u64(minus_or_zero(last.scratch_bytes, first.scratch_bytes), details.later.bytes);
    return details;
}

static void encode_details(struct encoder *encoder)
{
    Memprof__SiteDetails *out = encoder->profile.site_details = NEW_MESSAGE(encoder, site_details);
    uint32_t room = encoder->counts[TABLE_SITE];
    size_t count = 0;

    MAKE_COLUMN(encoder, out, site, room);
    MAKE_COLUMN(encoder, out, output_bytes, room);
    MAKE_COLUMN(encoder, out, later_allocs, room);
    MAKE_COLUMN(encoder, out, later_bytes, room);
    MAKE_COLUMN(encoder, out, later_scratch_bytes, room);
    for (uint32_t i = 1; i < room; i++) {
        struct details details = details_of(encoder, i);

        if (!details.output_bytes && !details.later.allocs)
            continue;
        out->site[count] = i;
        out->output_bytes[count] = details.output_bytes;
        out->later_allocs[count] = details.later.allocs;
        out->later_bytes[count] = details.later.bytes;
        out->later_scratch_bytes[count++] = details.later.scratch_bytes;
    }
    out->n_site = out->n_output_bytes = out->n_later_allocs = out->n_later_bytes =
        out->n_later_scratch_bytes = count;
}

void encode_sites(struct encoder *encoder)
{
    Memprof__Sites *out = encoder->profile.sites = NEW_MESSAGE(encoder, sites);
    uint32_t count = encoder->counts[TABLE_SITE];

    MAKE_COLUMN(encoder, out, stack, count);
    MAKE_COLUMN(encoder, out, space, count);
    MAKE_COLUMN(encoder, out, op, count);
    MAKE_COLUMN(encoder, out, thread, count);
    MAKE_COLUMN(encoder, out, name, count);
    MAKE_COLUMN(encoder, out, allocs, count);
    MAKE_COLUMN(encoder, out, bytes, count);
    MAKE_COLUMN(encoder, out, persistent_bytes, count);
    MAKE_COLUMN(encoder, out, live_allocs, count);
    MAKE_COLUMN(encoder, out, live_bytes, count);
    MAKE_COLUMN(encoder, out, peak_bytes, count);
    MAKE_COLUMN(encoder, out, at_peak, count);
    MAKE_COLUMN(encoder, out, at_device_peak, count);

    encoder->allocations = count_allocations(encoder);
    for (uint32_t i = 1; i < count; i++)
        fill_site(encoder, i);
    encode_details(encoder);
}
