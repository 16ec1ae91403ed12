#include "account/timeline.h"

#include "account/totals.h"
#include "base/clock.h"
#include "base/sys.h"

#include <stdlib.h>
#include <sys/auxv.h>

/* The longer RSS has stood still, the less often it is read. */
enum { LEAST_RSS_INTERVAL_NANOS = 20000000, MOST_RSS_INTERVAL_NANOS = 100000000 };

enum { HALF = SLICES / 2, LAST_SHIFT = 29 };

uint64_t allocation_count CACHE_ALIGNED;

static struct {
    uint64_t rss, rss_read_at, rss_changed_at;
    uint32_t undecided_in_use; /* a bit for each */
} CACHE_ALIGNED pace;

/* A code is shift * HALF + index, and names one slice for good. This is where that slice is now. */
static uint8_t slice_by_code[LAST_SHIFT * HALF + SLICES];

void timeline_start(void)
{
    allocation_count = 0;
    memset(&pace, 0, sizeof pace);
}

uint64_t timeline_now(void)
{
    return clock_nanos() - store.header->process.start_nanos;
}

uint64_t timeline_read_rss(uint64_t now)
{
    char fields[128];
    uint64_t before = LOAD(pace.rss);

    STORE(pace.rss_read_at, now);
    if (sys_read_file("/proc/thread-self/statm", fields, sizeof fields) > 0 && strchr(fields, ' '))
        STORE(pace.rss, strtoull(strchr(fields, ' '), NULL, 10) * getauxval(AT_PAGESZ));
    if (LOAD(pace.rss) != before)
        STORE(pace.rss_changed_at, now);
    return LOAD(pace.rss);
}

bool timeline_rss_is_due(uint64_t now)
{
    uint64_t read_at = LOAD(pace.rss_read_at);
    uint64_t interval = LEAST_RSS_INTERVAL_NANOS + minus_or_zero(read_at, LOAD(pace.rss_changed_at)) / 4;

    return now > read_at + min_u64(interval, MOST_RSS_INTERVAL_NANOS);
}

static void merge_changes(struct ledger_changes *changes)
{
    for (size_t i = 0; i < SLICES; i++)
        for (unsigned p = 0; p < PLACEMENTS; p++)
            STORE(changes->change[i][p],
                  i < HALF ? LOAD(changes->change[2 * i][p]) + LOAD(changes->change[2 * i + 1][p]) : 0);
}

static void merge_slices(struct ledger_timeline *timeline)
{
    for (size_t i = 0; i < HALF; i++) {
        struct ledger_slice earlier = timeline->slices[2 * i];
        struct ledger_slice *merged = &timeline->slices[i];

        *merged = timeline->slices[2 * i + 1];
        merged->rss = max_u64(merged->rss, earlier.rss);
        for (unsigned p = 0; p < PLACEMENTS; p++) {
            raise_peak(&merged->high[p], earlier.high[p]);
            raise_peak(&merged->high_if_software_is_host[p], earlier.high_if_software_is_host[p]);
        }
    }
    merge_changes(&timeline->temp);
    for (unsigned i = 0; i < AGE_CLASSES; i++)
        if (LOAD(pace.undecided_in_use) & 1U << i)
            merge_changes(&timeline->undecided[i]);
    for (size_t code = 0; code < timeline->shift * HALF + SLICES; code++)
        STORE(slice_by_code[code], slice_by_code[code] / 2);
    STORE(timeline->current, HALF);
    ADD_OWN(timeline->shift, 1);
}

static uint64_t slice_end(const struct ledger_timeline *timeline)
{
    bool is_last = timeline->shift == LAST_SHIFT && timeline->current == SLICES - 1;
    return is_last ? UINT64_MAX : (uint64_t)(timeline->current + 1) * FIRST_SLICE_NANOS << timeline->shift;
}

/* Gives the highs of the slice that ends to `slice`, and starts the next one's at the levels of now. */
static void restart_software_highs(struct ledger_timeline *timeline, struct ledger_slice *slice)
{
    int64_t together = slice->last[PLACEMENT_HOST] + store.header->totals.software;
    int64_t levels[PLACEMENTS] = {
        (int64_t)min_u64((uint64_t)together, (uint64_t)LOAD(store.header->totals.host_and_software_peak)),
        store.header->hardware.live};

    for (unsigned p = 0; p < PLACEMENTS; p++)
        slice->high_if_software_is_host[p] =
            __atomic_exchange_n(&timeline->high_if_software_is_host[p], levels[p], __ATOMIC_RELAXED);
}

static void close_slices(struct ledger_timeline *timeline, uint64_t now)
{
    struct ledger_totals *totals = &store.header->totals;
    struct ledger_slice slice = {.rss = LOAD(pace.rss)};

    for (unsigned p = 0; p < PLACEMENTS; p++) {
        /* The sum over running threads is not one instant, so it may not exceed the peak. */
        slice.last[p] = (int64_t)min_u64((uint64_t)totals_live(p), (uint64_t)LOAD(totals->peak[p]));
        slice.high[p] = totals_restart_slice(p, slice.last[p]);
    }
    restart_software_highs(timeline, &slice);
    while (now >= slice_end(timeline)) {
        timeline->slices[timeline->current] = slice;
        for (unsigned p = 0; p < PLACEMENTS; p++) {
            slice.high[p] = slice.last[p];
            slice.high_if_software_is_host[p] = LOAD(timeline->high_if_software_is_host[p]);
        }
        if (timeline->current == SLICES - 1)
            merge_slices(timeline);
        else
            ADD_OWN(timeline->current, 1);
    }

    uint32_t code = timeline->shift * HALF + timeline->current;
    STORE(slice_by_code[code], (uint8_t)timeline->current);
    STORE(totals->slice_code, code);
}

static void decide_temp(struct ledger_timeline *timeline, unsigned index)
{
    if (!(__atomic_fetch_and(&pace.undecided_in_use, ~(1U << index), __ATOMIC_RELAXED) & 1U << index))
        return;
    for (unsigned i = 0; i < SLICES; i++)
        for (unsigned p = 0; p < PLACEMENTS; p++)
            ADD_SHARED(timeline->temp.change[i][p],
                       __atomic_exchange_n(&timeline->undecided[index].change[i][p], 0, __ATOMIC_RELAXED));
}

void timeline_decide_temp(void)
{
    for (unsigned i = 0; i < AGE_CLASSES; i++)
        decide_temp(&store.header->timeline, i);
}

/* A class that has fallen under half of the run gives its place to a new one. */
static void retire_classes(struct ledger_timeline *timeline)
{
    uint32_t top = age_class(LOAD(allocation_count));

    for (uint32_t newer = top; newer > timeline->top_class && age_is_half_of(newer, top); newer--)
        decide_temp(timeline, newer % AGE_CLASSES);
    STORE(timeline->top_class, top);
}

uint64_t timeline_move_to(uint64_t now, bool final)
{
    struct ledger_timeline *timeline = &store.header->timeline;

    if (final ? !LOAD(pace.rss) || now > LOAD(pace.rss_read_at) + FIRST_SLICE_NANOS
              : timeline_rss_is_due(now))
        timeline_read_rss(now);
    if (now >= slice_end(timeline))
        close_slices(timeline, now);
    if (!steps_decide_tags(store.header))
        retire_classes(timeline);
    timeline->slices[timeline->current].rss = LOAD(pace.rss);
    ASSERT(timeline_is_valid());
    return slice_end(timeline);
}

bool timeline_is_valid(void)
{
    const struct ledger_timeline *timeline = &store.header->timeline;
    uint32_t code = store.header->totals.slice_code;

    return timeline->shift <= LAST_SHIFT && timeline->current < SLICES &&
           (!timeline->shift || timeline->current >= HALF) &&
           code == timeline->shift * HALF + timeline->current &&
           (!code || slice_by_code[code] == timeline->current);
}

INLINE void note_life(struct ledger_changes *changes, uint32_t code, unsigned placement, uint64_t bytes)
{
    const struct ledger_timeline *timeline = &store.header->timeline;
    int64_t *born = &changes->change[LOAD(slice_by_code[code])][placement];
    int64_t *died = &changes->change[LOAD(timeline->current)][placement];

    (void)ADD_MAYBE_SHARED(*born, (int64_t)bytes);
    (void)ADD_MAYBE_SHARED(*died, -(int64_t)bytes);
}

void timeline_freed_temp(uint32_t code, unsigned placement, uint64_t bytes)
{
    note_life(&store.header->timeline.temp, code, placement, bytes);
}

void timeline_freed_undecided(uint32_t code, unsigned placement, uint64_t bytes, uint32_t class)
{
    unsigned index = min_u64(class, LOAD(store.header->timeline.top_class)) % AGE_CLASSES;

    if (!(LOAD(pace.undecided_in_use) & 1U << index))
        __atomic_fetch_or(&pace.undecided_in_use, 1U << index, __ATOMIC_RELAXED);
    note_life(&store.header->timeline.undecided[index], code, placement, bytes);
}
