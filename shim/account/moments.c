#include "account/moments.h"

#include "account/inventory.h"
#include "account/timeline.h"
#include "account/totals.h"

enum {
    LEAST_INTERVAL_NANOS = 2000000,
    /* The run must go on this long for each site that is read. That keeps timed inventories and
     * spikes together near 0.5% of it, where the sites have left the cache. */
    NANOS_PER_SITE = 40000,
    FREE_SITES = 10000,
    LEAST_PROMINENCE = 256 << 10,
};

struct quiet_band quiet_bands[PLACEMENTS] CACHE_ALIGNED;

static struct {
    uint32_t rows[TIMED_INVENTORIES]; /* in order of time */
    size_t count;
    uint64_t due;
} timed;

static struct spikes {
    struct spike {
        uint32_t row;
        int64_t level;
    } kept[SPIKES], *open; /* the level has not yet fallen far from that one */
    uint64_t sites_read;
    int64_t passed_over; /* the level of a top that was too dear to keep, since the latest fall; else 0 */
} spikes[PLACEMENTS];

void moments_start(void)
{
    inventory_start();
    memset(spikes, 0, sizeof spikes);
    timed.count = 0;
    timed.due = LEAST_INTERVAL_NANOS;
    for (unsigned p = 0; p < PLACEMENTS; p++)
        quiet_bands[p] = (struct quiet_band){0, LEAST_PROMINENCE};
}

/* The time that would have no inventory without the one at `place`. */
static uint64_t gap_without(size_t place)
{
    return inventory_row(timed.rows[place + 1])->first_nanos -
           (place ? inventory_row(timed.rows[place - 1])->nanos : 0);
}

static uint32_t take_least_missed(void)
{
    size_t least = 0;

    for (size_t place = 1; place + 1 < timed.count; place++)
        least = gap_without(place) < gap_without(least) ? place : least;

    uint32_t row = timed.rows[least];

    timed.count--;
    memmove(&timed.rows[least], &timed.rows[least + 1], (timed.count - least) * sizeof row);
    return row;
}

/* How far the level must fall on each side of a spike. */
static int64_t prominence(int64_t level)
{
    return (int64_t)max_u64((uint64_t)level / 16, LEAST_PROMINENCE);
}

enum { FINE_MARGIN = 256, COARSE_MARGIN = 4 };

static void watch_open_spike(unsigned placement)
{
    int64_t level = spikes[placement].open->level;

    STORE(quiet_bands[placement].high, level + level / FINE_MARGIN);
    STORE(quiet_bands[placement].low, level - prominence(level));
}

void moments_time_passed(uint64_t since, uint64_t now)
{
    for (unsigned p = 0; p < PLACEMENTS; p++)
        if (spikes[p].open)
            watch_open_spike(p);
    if (now < timed.due)
        return;

    uint64_t interval = max_u64(now / TIMED_INVENTORIES, min_u64(inventory_cost() * NANOS_PER_SITE, now / 4));
    uint32_t row = inventory_take(timed.count == TIMED_INVENTORIES ? take_least_missed() : 0,
                                  (struct ledger_inventory){min_u64(since, now), now});

    if (row)
        timed.rows[timed.count++] = row;
    timed.due = now + max_u64(interval, LEAST_INTERVAL_NANOS);
}

static struct spike *lowest_of(struct spikes *all)
{
    struct spike *lowest = all->kept;

    for (struct spike *spike = all->kept; spike < all->kept + SPIKES; spike++)
        lowest = spike->level < lowest->level ? spike : lowest;
    return lowest;
}

/* On a long climb, each top that is a little above the last one would cost an inventory. */
static void rise(unsigned placement, int64_t level)
{
    struct spikes *all = &spikes[placement];
    uint64_t now = timeline_now();
    bool is_affordable = all->sites_read <= FREE_SITES + now / NANOS_PER_SITE;

    int64_t known = all->open ? all->open->level : all->passed_over ? all->passed_over : level;

    if (!is_affordable && level <= known + known / COARSE_MARGIN) {
        all->passed_over = known;
        STORE(quiet_bands[placement].high, known + known / COARSE_MARGIN);
        return;
    }
    all->open = all->open ? all->open : lowest_of(all);
    all->sites_read += inventory_cost();
    all->open->level = level;
    all->open->row = inventory_take(
        all->open->row, (struct ledger_inventory){now, now, .spike = true, .placement = (uint8_t)placement});
    watch_open_spike(placement);
}

static void fall(unsigned placement, int64_t level)
{
    int64_t lowest = lowest_of(&spikes[placement])->level;

    spikes[placement].open = NULL;
    spikes[placement].passed_over = 0;
    STORE(quiet_bands[placement].high,
          (int64_t)max_u64((uint64_t)(level + prominence(level)), (uint64_t)(lowest + lowest / 32)));
    STORE(quiet_bands[placement].low, level - prominence(level) / 4);
}

void moments_see_level(unsigned placement)
{
    int64_t level = totals_live(placement);

    ASSERT(lock_is_held(LOCK(ACCOUNT)));
    if (level > quiet_bands[placement].high)
        rise(placement, level);
    else if (level < quiet_bands[placement].low)
        fall(placement, level);
}
