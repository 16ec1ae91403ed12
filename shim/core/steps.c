#include "core/steps.h"

#include "base/options.h"
#include "core/levels.h"
#include "core/tags.h"

void steps_start(void)
{
    static const uint32_t rules[] = {[STEPS_AUTOMATIC] = STEP_NO_BOUNDARY,
                                     [STEPS_BY_OP] = STEP_OP,
                                     [STEPS_BY_TIME] = STEP_TIME,
                                     [STEPS_NONE] = STEP_DISABLED};

    store.header->steps.rule = rules[options.step];
    store.header->steps.setting = store_text(options.step_text);
}

static void end_steps(uint32_t count, uint64_t now)
{
    struct ledger_header *header = store.header;
    struct ledger_steps *steps = &header->steps;
    struct ledger_step_row row = {.end_nanos = now};
    uint32_t first = ledger_step_count(header);

    /* Under a new rule, no block freed so far has lived through a step. */
    if (first == 0)
        timeline_decide_temp();
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        row.bytes[p] = levels_allocated(p);
        row.live[p] = (uint64_t)levels_live(p);
    }
    for (uint64_t step = first; step < (uint64_t)first + count;
         step = ((step >> steps->shift) + 1) << steps->shift) {
        if (step >> steps->shift == STEP_ROWS) {
            for (size_t i = 0; i < STEP_ROWS / 2; i++)
                steps->rows[i] = steps->rows[2 * i + 1];
            steps->shift++;
        }
        steps->rows[step >> steps->shift] = row;
    }
    ADD_OWN(header->levels.step_serial, count);
    tags_steps_ended();
}

void steps_boundary(unsigned rule)
{
    struct ledger_header *header = store.header;

    if (rule < header->steps.rule || header->levels.step_serial == UINT32_MAX)
        return;
    if (rule > header->steps.rule) {
        header->steps.rule = rule;
        header->steps.shift = 0;
        STORE(header->history_start, header->levels.step_serial);
    }

    uint64_t now = timeline_now();
    timeline_advance(now, false);
    end_steps(1, now);
}

uint64_t steps_advance_time(uint64_t now)
{
    if (options.step != STEPS_BY_TIME)
        return UINT64_MAX;

    uint64_t due = min_u64(now / options.step_nanos, UINT32_MAX);
    if (due > store.header->levels.step_serial)
        end_steps((uint32_t)due - store.header->levels.step_serial, due * options.step_nanos);
    return (due + 1) * options.step_nanos;
}

static void halve(struct ledger_series *series)
{
    for (size_t i = 0; i < SERIES_BUCKETS / 2; i++) {
        series->bytes[i] = min_u64(series->bytes[2 * i], series->bytes[2 * i + 1]);
        series->objects[i] = (uint32_t)min_u64(series->objects[2 * i], series->objects[2 * i + 1]);
    }
    series->shift++;
}

/* Appends the steps from `step` up to `end`. */
static void hold(struct ledger_series *series, uint64_t step, uint64_t end, uint64_t bytes, uint32_t objects)
{
    for (; step < end; step = ((step >> series->shift) + 1) << series->shift) {
        if (step >> series->shift == SERIES_BUCKETS)
            halve(series);

        uint64_t bucket = step >> series->shift;
        bool opens_bucket = bucket << series->shift == step;
        series->bytes[bucket] = opens_bucket ? bytes : min_u64(series->bytes[bucket], bytes);
        series->objects[bucket] =
            opens_bucket ? objects : (uint32_t)min_u64(series->objects[bucket], objects);
    }
}

static void restart_history(struct ledger_site *site)
{
    if (!site->step_seen)
        STORE(site->history, 0);
    if (site->history)
        series_row(site->history)->shift = 0;
    if (!site->scoped)
        STORE(site->kept_bytes, 0);
    site->steady_bytes = site->steady_objects = site->steady_from = 0;
}

/* Most sites hold one amount from some step on, and never need a series. */
static void extend_history(struct ledger_site *site, uint32_t covered, uint64_t bytes, uint32_t objects)
{
    static const struct ledger_series empty;

    if (!site->history) {
        if (bytes == site->steady_bytes && objects == site->steady_objects)
            return;
        if (!site->steady_bytes && !site->steady_objects) {
            site->steady_from = covered;
            site->steady_bytes = bytes;
            site->steady_objects = objects;
            return;
        }
        STORE(site->history, store_add(TABLE_SERIES, &empty));
        if (!site->history)
            return;
        hold(series_row(site->history), 0, site->steady_from, 0, 0);
        hold(series_row(site->history), site->steady_from, covered, site->steady_bytes, site->steady_objects);
    }
    hold(series_row(site->history), covered, ledger_step_count(store.header), bytes, objects);
    site->steady_bytes = bytes;
    site->steady_objects = objects;
}

void steps_catch_up(struct ledger_site *site)
{
    uint32_t covered = site_steps_covered(store.header, site);

    if (site->step_seen == store.header->levels.step_serial)
        return;
    if (!covered)
        restart_history(site);
    extend_history(site, covered, site_live_bytes(site),
                   (uint32_t)min_u64(site_live_allocs(site), UINT32_MAX));
    STORE(site->step_seen, store.header->levels.step_serial);
}
