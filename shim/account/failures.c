#include "account/failures.h"

#include "account/timeline.h"

/* A program may retry in a loop, and listing the holders walks every site. */
enum { HOLDER_REFRESH_NANOS = 100000000 };

static struct ledger_failure *failure_of(uint32_t site)
{
    for (uint32_t i = 1; i < store_count(TABLE_FAILURE); i++)
        if (failure_row(i)->site == site)
            return failure_row(i);

    uint32_t row =
        store_has_room(TABLE_FAILURE) ? store_add(TABLE_FAILURE, &(struct ledger_failure){.site = site}) : 0;
    if (!row)
        store_note_gap(GAP_FAILURES_DROPPED);
    return row ? failure_row(row) : NULL;
}

static void offer_holder(struct ledger_failure *failure, uint32_t site, uint64_t bytes)
{
    size_t place = HOLDER_LIMIT;

    for (; place > 0 && failure->holder_bytes[place - 1] < bytes; place--) {
        if (place < HOLDER_LIMIT) {
            failure->holder_site[place] = failure->holder_site[place - 1];
            failure->holder_bytes[place] = failure->holder_bytes[place - 1];
        }
    }
    if (place < HOLDER_LIMIT) {
        failure->holder_site[place] = site;
        failure->holder_bytes[place] = bytes;
    }
}

static void offer_singles(struct ledger_failure *failure)
{
    for (uint32_t i = 1; i < store_count(TABLE_SINGLE); i++) {
        const struct ledger_single *single = single_row(i);

        if (!single_is_live(single, UINT32_MAX))
            continue;
        failure->live_bytes += single->size;
        if (single->size > failure->holder_bytes[HOLDER_LIMIT - 1] && single_promote(i))
            offer_holder(failure, single->site, single->size);
    }
}

static void list_holders(struct ledger_failure *failure, const struct ledger_space *space)
{
    memset(failure->holder_site, 0, sizeof failure->holder_site);
    memset(failure->holder_bytes, 0, sizeof failure->holder_bytes);
    failure->live_bytes = 0;

    for (uint32_t i = 1; i < store_count(TABLE_SITE); i++) {
        const struct ledger_site *site = site_row(i);

        if (site->in_totals && site->placement == space->placement &&
            (space->placement == PLACEMENT_HOST || space_row(site->space)->device == space->device)) {
            failure->live_bytes += site_live_bytes(site);
            offer_holder(failure, i, site_live_bytes(site));
        }
    }
    if (space->placement == PLACEMENT_HOST)
        offer_singles(failure);
}

void failure_record(struct site_key key, struct failed_call call)
{
    uint32_t site = site_find(key);

    HOLD(LOCK(ACCOUNT));
    struct ledger_failure *failure = site ? failure_of(site) : NULL;
    uint64_t now = timeline_now();

    if (!failure)
        return;
    failure->count++;
    failure->launches_before = LOAD(store.header->process.launches);
    if (failure->count > HOLDER_LIMIT && now - failure->nanos < HOLDER_REFRESH_NANOS)
        return;
    failure->call = store_text(call.name);
    failure->bytes = call.bytes;
    failure->error = call.error;
    failure->budget = call.budget;
    failure->nanos = now;
    list_holders(failure, space_row(site_row(site)->space));
}
