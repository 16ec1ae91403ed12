#include "account/history.h"

#include "ledger/store.h"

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

static bool has_series(const struct ledger_site *site)
{
    return site->history && steps_decide_tags(store.header->totals.step_serial);
}

/* The site has not changed since the first step that it has yet to cover ended. Most sites that are met here
 * are freed at exit, for the first time, and their steady figures say all. */
static void note_sums(struct ledger_site *site, uint32_t covered)
{
    bool is_steady = !covered && site_live_allocs(site) == LOAD(site->allocs) &&
                     site_live_bytes(site) == LOAD(site->bytes) && LOAD(site->allocs) < UINT32_MAX;

    if (!site->extra && LOAD(site->allocs) && !is_steady)
        STORE(site->extra,
              store_add(TABLE_EXTRA, &(struct ledger_extra){.first_step = site_steady_sums(site)}));
    if (!site->extra)
        return;

    struct ledger_extra *extra = extra_row(site->extra);

    extra->latest_step =
        (struct ledger_sums){LOAD(site->allocs), LOAD(site->bytes), LOAD(extra->scratch_bytes)};
    if (!covered)
        extra->first_step = extra->latest_step;
}

static void restart_history(struct ledger_site *site)
{
    if (has_series(site))
        series_row(site->history)->shift = 0;
    if (!site->scoped)
        STORE(site->kept_bytes, 0);
    site->steady_bytes = site->steady_objects = site->steady_from = 0;
}

/* Most sites hold one amount from some step on, and never need a series. */
static void extend_history(struct ledger_site *site, uint32_t covered, uint64_t bytes, uint32_t objects)
{
    static const struct ledger_series empty;

    if (!has_series(site)) {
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

void history_catch_up(struct ledger_site *site)
{
    uint32_t covered = site_steps_covered(store.header, site);

    ASSERT(lock_is_held(LOCK(ACCOUNT)));
    if (site->step_seen == store.header->totals.step_serial)
        return;
    if (!steps_decide_tags(site->step_seen) && steps_decide_tags(store.header->totals.step_serial))
        STORE(site->history, 0);
    note_sums(site, covered);
    if (!covered)
        restart_history(site);
    extend_history(site, covered, site_live_bytes(site),
                   (uint32_t)min_u64(site_live_allocs(site), UINT32_MAX));
    STORE(site->step_seen, store.header->totals.step_serial);
}
