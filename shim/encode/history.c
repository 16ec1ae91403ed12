/* What changes over the run: steps, each site's growth, and the timeline. */
#include "encode/encoder.h"

/* A run that fills the timeline has between SLICES / 2 and SLICES slices. Writing the lower
 * number always keeps the profile's size independent of the run's length. */
enum { TIMELINE_ROWS = SLICES / 2 };

static void encode_steps(struct encoder *encoder)
{
    const struct ledger_steps *steps = &encoder->ledger->header->steps;
    Memprof__Steps *out = encoder->profile.steps = NEW_MESSAGE(encoder, steps);

    out->rule = steps->rule;
    out->setting = encoder_text(encoder, steps->setting);
    out->count = ledger_step_count(encoder->ledger->header);
    out->per_row = 1ULL << steps->shift % 32;

    size_t rows = min_u64((out->count + out->per_row - 1) / out->per_row, STEP_ROWS);
    MAKE_COLUMN(encoder, out, end_nanos, rows);
    MAKE_COLUMN(encoder, out, host_bytes, rows);
    MAKE_COLUMN(encoder, out, accelerator_bytes, rows);
    MAKE_COLUMN(encoder, out, host_live, rows);
    MAKE_COLUMN(encoder, out, accelerator_live, rows);
    for (size_t i = 0; i < rows; i++) {
        out->end_nanos[i] = steps->rows[i].end_nanos;
        out->host_bytes[i] = steps->rows[i].bytes[PLACEMENT_HOST];
        out->accelerator_bytes[i] = steps->rows[i].bytes[PLACEMENT_ACCELERATOR];
        out->host_live[i] = steps->rows[i].live[PLACEMENT_HOST];
        out->accelerator_live[i] = steps->rows[i].live[PLACEMENT_ACCELERATOR];
    }
}

/* Counts a site's rows, and writes them where the columns have room. */
struct growth_writer {
    Memprof__Growth *out;
    size_t rows;
    uint32_t site;
    uint64_t bytes, objects; /* of the site's latest row */
};

static void hold_from(struct growth_writer *writer, uint64_t step, uint64_t bytes, uint64_t objects)
{
    Memprof__Growth *out = writer->out;

    if (bytes == writer->bytes && objects == writer->objects)
        return;
    if (writer->rows < out->n_site) {
        out->site[writer->rows] = writer->site;
        out->first_step[writer->rows] = step;
        out->bytes[writer->rows] = bytes;
        out->objects[writer->rows] = objects;
    }
    writer->rows++;
    writer->bytes = bytes;
    writer->objects = objects;
}

static void write_site_growth(const struct encoder *encoder, struct growth_writer *writer)
{
    const struct ledger_site *site = READ(encoder, SITE, site, writer->site);
    uint64_t steps = encoder->profile.steps->count;
    uint64_t covered = min_u64(site_steps_covered(encoder->ledger->header, site), steps);

    writer->bytes = writer->objects = 0;
    if (covered && site->history && steps_decide_tags(site->step_seen)) {
        const struct ledger_series *series = READ(encoder, SERIES, series, site->history);
        unsigned shift = series->shift % 32;

        for (uint64_t bucket = 0; bucket < SERIES_BUCKETS && bucket << shift < covered; bucket++)
            hold_from(writer, bucket << shift, series->bytes[bucket], series->objects[bucket]);
        hold_from(writer, covered - 1, site->steady_bytes, site->steady_objects);
    } else if (site->steady_from < covered) {
        hold_from(writer, site->steady_from, site->steady_bytes, site->steady_objects);
    }
    if (covered < steps)
        hold_from(writer, covered, encoder->profile.sites->live_bytes[writer->site],
                  encoder->profile.sites->live_allocs[writer->site]);
}

static size_t write_growth(const struct encoder *encoder)
{
    struct growth_writer writer = {.out = encoder->profile.growth};

    for (writer.site = 1; writer.site < encoder->counts[TABLE_SITE]; writer.site++)
        write_site_growth(encoder, &writer);
    return writer.rows;
}

static void encode_growth(struct encoder *encoder)
{
    Memprof__Growth *out = encoder->profile.growth = NEW_MESSAGE(encoder, growth);

    if (!encoder->profile.steps->count)
        return;

    size_t rows = write_growth(encoder);
    MAKE_COLUMN(encoder, out, site, rows);
    MAKE_COLUMN(encoder, out, first_step, rows);
    MAKE_COLUMN(encoder, out, bytes, rows);
    MAKE_COLUMN(encoder, out, objects, rows);
    /* Threads that run on may have changed the number. */
    out->n_site = out->n_first_step = out->n_bytes = out->n_objects = min_u64(rows, write_growth(encoder));
}

/* The change, at a slice, in the temp bytes that are live across its end. */
static uint64_t temp_change(const struct encoder *encoder, uint32_t slice, unsigned placement)
{
    const struct ledger_header *header = encoder->ledger->header;
    const struct ledger_timeline *timeline = &header->timeline;
    uint64_t change = (uint64_t)timeline->temp.change[slice][placement];

    for (uint32_t below = 0; !steps_decide_tags(header->totals.step_serial) && below < AGE_CLASSES; below++) {
        uint32_t class = timeline->top_class - below;

        if (!age_is_half_of(class, age_class(encoder->allocations)))
            change += (uint64_t)timeline->undecided[class % AGE_CLASSES].change[slice][placement];
    }
    return change;
}

static uint64_t live_at_end(const struct encoder *encoder, unsigned placement)
{
    uint64_t live = 0;

    for (uint32_t i = 1; i < encoder->counts[TABLE_SITE]; i++) {
        const struct ledger_site *site = READ(encoder, SITE, site, i);

        if (site->in_totals && READ(encoder, SPACE, space, site->space)->placement == placement)
            live += encoder->profile.sites->live_bytes[i];
    }
    return live;
}

static void fill_placement(const struct encoder *encoder, unsigned placement, uint64_t *high,
                           uint64_t *persistent)
{
    const struct ledger_header *header = encoder->ledger->header;
    uint32_t slices = header->timeline.current % SLICES + 1;
    size_t rows = encoder->profile.timeline->n_host;
    uint64_t temp = 0;
    uint64_t kept_before = 0;

    for (uint32_t i = 0; i < slices; i++) {
        const struct ledger_slice *slice = &header->timeline.slices[i];
        bool open = i == slices - 1;
        uint64_t slice_high =
            (uint64_t)(open ? header->totals.slice_high[placement] : slice->high[placement]);
        size_t row = i * rows / slices;

        temp += temp_change(encoder, i, placement);
        uint64_t kept = open ? live_at_end(encoder, placement)
                             : minus_or_zero((uint64_t)slice->last[placement], (int64_t)temp < 0 ? 0 : temp);
        high[row] = max_u64(high[row], slice_high);
        persistent[row] = max_u64(persistent[row], min_u64(max_u64(kept, kept_before), slice_high));
        kept_before = kept;
    }
}

static void encode_timeline(struct encoder *encoder)
{
    const struct ledger_timeline *timeline = &encoder->ledger->header->timeline;
    Memprof__Timeline *out = encoder->profile.timeline = NEW_MESSAGE(encoder, timeline);
    uint32_t slices = timeline->current % SLICES + 1;
    size_t rows = min_u64(slices, TIMELINE_ROWS);

    MAKE_COLUMN(encoder, out, host, rows);
    MAKE_COLUMN(encoder, out, accelerator, rows);
    MAKE_COLUMN(encoder, out, host_persistent, rows);
    MAKE_COLUMN(encoder, out, accelerator_persistent, rows);
    MAKE_COLUMN(encoder, out, rss, rows);
    fill_placement(encoder, PLACEMENT_HOST, out->host, out->host_persistent);
    fill_placement(encoder, PLACEMENT_ACCELERATOR, out->accelerator, out->accelerator_persistent);
    for (uint32_t i = 0; i < slices; i++)
        out->rss[i * rows / slices] = max_u64(out->rss[i * rows / slices], timeline->slices[i].rss);
}

void encode_history(struct encoder *encoder)
{
    encode_steps(encoder);
    encode_growth(encoder);
    encode_timeline(encoder);
}
