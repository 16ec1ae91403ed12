#include "heap/carried_parts.h"

#include "account/totals.h"
#include "base/arena.h"
#include "heap/mappings.h"

#include <stdlib.h>

enum { LEAST_MAPPINGS = 2000, TOLERATED_PERCENT = 3 };

static struct {
    struct ledger_parts reading;
    int64_t heap;
    uint64_t carved;
} basis;

void carried_parts_start_from(const struct ledger_parts *reading)
{
    basis.reading = *reading;
    basis.heap = totals_in_heap(false);
    basis.carved = arena_bytes_carved();
}

/* Pages that are shared with a parent or a child become private with no change in RSS. And the account has
 * one sum for shared and private mappings. */
static bool may_serve(void)
{
    return mappings_count() >= LEAST_MAPPINGS && parts_sum(basis.reading.bytes) && account.fork_depth == 1 &&
           store_count(TABLE_CHILD) == 1 && !LOAD(space_row(SPACE_SHARED)->gauge.peak);
}

/* Takes at most `wanted` from a part, and returns what it could not. */
static uint64_t take(uint64_t *part, uint64_t wanted)
{
    uint64_t taken = min_u64(*part, wanted);

    *part -= taken;
    return wanted - taken;
}

static void carry_heap(uint64_t bytes[PARTS], int64_t rise)
{
    if (rise > 0) {
        take(&bytes[PART_HEAP_FREE], (uint64_t)rise);
        bytes[PART_HEAP_LIVE] += (uint64_t)rise;
    } else {
        bytes[PART_HEAP_FREE] += (uint64_t)-rise - take(&bytes[PART_HEAP_LIVE], (uint64_t)-rise);
    }
}

bool carried_parts_get(struct ledger_parts *parts, uint64_t rss)
{
    if (!may_serve())
        return false;

    struct ledger_parts now = basis.reading;
    int64_t rise = totals_in_heap(false) - basis.heap;

    carry_heap(now.bytes, rise);
    now.bytes[PART_MAPPED] = (uint64_t)LOAD(space_row(SPACE_RESIDENT)->gauge.live);
    now.bytes[PART_PROFILER] += minus_or_zero(arena_bytes_carved(), basis.carved);

    int64_t drift = (int64_t)(rss - parts_sum(now.bytes));

    if ((uint64_t)(llabs(drift) + llabs(rise)) > rss / 100 * TOLERATED_PERCENT)
        return false;
    if (drift > 0)
        now.bytes[PART_UNEXPLAINED] += (uint64_t)drift;
    else if (take(&now.bytes[PART_MAPPED], take(&now.bytes[PART_HEAP_FREE], (uint64_t)-drift)))
        return false;
    memcpy(parts->bytes, now.bytes, sizeof now.bytes);
    parts->private_bytes = minus_or_zero(now.private_bytes + rss, parts_sum(basis.reading.bytes));
    return true;
}
