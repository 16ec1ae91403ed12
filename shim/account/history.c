#include "account/history.h"

#include "account/inventory.h"
#include "ledger/store.h"

/* `a` is the earlier. */
static struct ledger_bucket joined(struct ledger_bucket a, struct ledger_bucket b)
{
    b.least_bytes = min_u64(a.least_bytes, b.least_bytes);
    b.most_bytes = max_u64(a.most_bytes, b.most_bytes);
    b.least_objects = (uint32_t)min_u64(a.least_objects, b.least_objects);
    b.most_objects = (uint32_t)max_u64(a.most_objects, b.most_objects);
    return b;
}

static void halve(struct ledger_series *series)
{
    for (size_t i = 0; i < SERIES_BUCKETS / 2; i++)
        series->buckets[i] = joined(series->buckets[2 * i], series->buckets[2 * i + 1]);
    series->shift++;
}

/* NULL while it has none. */
static struct ledger_series *series_of(const struct ledger_site *site)
{
    uint32_t row = extra_row(site->extra)->series;

    return row ? series_row(row) : NULL;
}

/* Appends the steps from `step` up to `end`. */
static void hold(struct ledger_series *series, uint64_t step, uint64_t end, uint64_t bytes, uint32_t objects)
{
    struct ledger_bucket level = {bytes, bytes, bytes, objects, objects, objects};

    for (; step < end; step = ((step >> series->shift) + 1) << series->shift) {
        if (step >> series->shift == SERIES_BUCKETS)
            halve(series);

        uint64_t index = step >> series->shift;
        series->buckets[index] =
            index << series->shift == step ? level : joined(series->buckets[index], level);
    }
}

void history_add_extra(struct ledger_site *site)
{
    struct ledger_extra extra = {.first_step = site_steady_sums(site), .latest_step = site_steady_sums(site)};

    ASSERT(!site->extra);
    PUBLISH(site->extra, store_add(TABLE_EXTRA, &extra));
}

/* The site has not changed since the first step that it has yet to cover ended. Most sites that are met here
 * are freed at exit, for the first time, and their steady figures say all. */
static void note_sums(struct ledger_site *site, uint32_t covered)
{
    bool is_steady = !covered && site_live_allocs(site) == LOAD(site->allocs) &&
                     site_live_bytes(site) == LOAD(site->bytes) && LOAD(site->allocs) < UINT32_MAX;

    if (!site->extra && LOAD(site->allocs) && !is_steady)
        history_add_extra(site);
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
    if (series_of(site))
        series_of(site)->shift = 0;
    if (!site->scoped)
        STORE(site->kept_bytes, 0);
    site->steady_bytes = site->steady_objects = site->steady_from = 0;
}

/* Most sites hold one amount from some step on, and never need a series. */
static void extend_history(struct ledger_site *site, uint32_t covered, uint64_t bytes, uint32_t objects)
{
    static const struct ledger_series empty;

    if (!series_of(site)) {
        if (bytes == site->steady_bytes && objects == site->steady_objects)
            return;
        if (!site->steady_bytes && !site->steady_objects) {
            site->steady_from = covered;
            site->steady_bytes = bytes;
            site->steady_objects = objects;
            return;
        }
        if (site->extra)
            STORE(extra_row(site->extra)->series, store_add(TABLE_SERIES, &empty));
        if (!series_of(site))
            return;
        hold(series_of(site), 0, site->steady_from, 0, 0);
        hold(series_of(site), site->steady_from, covered, site->steady_bytes, site->steady_objects);
    }
    hold(series_of(site), covered, ledger_step_count(store.header), bytes, objects);
    site->steady_bytes = bytes;
    site->steady_objects = objects;
}

void history_catch_up(struct ledger_site *site)
{
    uint32_t covered = steps_covered_at(store.header, site->step_seen);

    ASSERT(lock_is_held(LOCK(ACCOUNT)));
    inventory_list_site(site);
    if (site->step_seen == store.header->totals.step_serial)
        return;
    note_sums(site, covered);
    if (!covered)
        restart_history(site);
    extend_history(site, covered, site_live_bytes(site),
                   (uint32_t)min_u64(site_live_allocs(site), UINT32_MAX));
    STORE(site->step_seen, store.header->totals.step_serial);
}
