/* What changes over the run: steps and the timeline. */
#include "encode/encoder.h"

/* A run that fills the timeline has between SLICES / 2 and SLICES slices. Writing the lower
 * number always keeps the profile's size independent of the run's length. */
enum { TIMELINE_ROWS = SLICES / 2 };

void encode_steps(struct encoder *encoder)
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
    MAKE_COLUMN(encoder, out, software_bytes, rows);
    MAKE_COLUMN(encoder, out, software_live, rows);
    for (size_t i = 0; i < rows; i++) {
        out->end_nanos[i] = steps->rows[i].end_nanos;
        out->host_bytes[i] = steps->rows[i].bytes[PLACEMENT_HOST];
        out->accelerator_bytes[i] = steps->rows[i].bytes[PLACEMENT_ACCELERATOR];
        out->host_live[i] = steps->rows[i].live[PLACEMENT_HOST];
        out->accelerator_live[i] = steps->rows[i].live[PLACEMENT_ACCELERATOR];
        out->software_bytes[i] = steps->rows[i].bytes[SOFTWARE_PART];
        out->software_live[i] = steps->rows[i].live[SOFTWARE_PART];
    }
}

/* The change, at a slice, in the temp bytes that are live across its end. */
static uint64_t temp_change(const struct encoder *encoder, uint32_t slice, unsigned placement)
{
    const struct ledger_header *header = encoder->ledger->header;
    const struct ledger_timeline *timeline = &header->timeline;
    uint64_t change = (uint64_t)timeline->temp.change[slice][placement];

    for (uint32_t below = 0; !steps_decide_tags(header) && below < AGE_CLASSES; below++) {
        uint32_t class = timeline->top_class - below;

        if (!age_is_half_of(class, age_class(encoder->allocations)))
            change += (uint64_t)timeline->undecided[class % AGE_CLASSES].change[slice][placement];
    }
    return change;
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
        uint64_t kept = open ? encoder->live[placement]
                             : minus_or_zero((uint64_t)slice->last[placement], (int64_t)temp < 0 ? 0 : temp);
        high[row] = max_u64(high[row], slice_high);
        persistent[row] = max_u64(persistent[row], min_u64(max_u64(kept, kept_before), slice_high));
        kept_before = kept;
    }
}

void encode_timeline(struct encoder *encoder)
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
    MAKE_COLUMN(encoder, out, host_and_software, rows);
    MAKE_COLUMN(encoder, out, hardware, rows);
    for (uint32_t i = 0; i < slices; i++) {
        size_t row = i * rows / slices;
        const int64_t *moved = i == slices - 1 ? timeline->high_if_software_is_host
                                               : timeline->slices[i].high_if_software_is_host;

        out->rss[row] = max_u64(out->rss[row], timeline->slices[i].rss);
        out->host_and_software[row] =
            max_u64(max_u64(out->host_and_software[row], out->host[row]), (uint64_t)moved[PLACEMENT_HOST]);
        out->hardware[row] = max_u64(out->hardware[row], (uint64_t)moved[PLACEMENT_ACCELERATOR]);
    }
}
