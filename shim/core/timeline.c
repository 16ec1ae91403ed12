#include "core/timeline.h"

#include "base/clock.h"
#include "base/options.h"
#include "base/sys.h"
#include "core/drm.h"
#include "core/levels.h"
#include "core/sampling.h"
#include "core/steps.h"
#include "core/tags.h"

#include <stdlib.h>
#include <sys/auxv.h>

enum { RSS_INTERVAL_NANOS = 20000000, HALF = SLICES / 2, LAST_SHIFT = 29 };

uint64_t allocation_count CACHE_ALIGNED;

static struct {
    uint64_t due; /* when timeline_advance next has work */
    uint64_t rss, rss_read_at;
    uint32_t undecided_in_use; /* a bit for each */
} CACHE_ALIGNED pace;

/* A code is shift * HALF + index, and names one slice for good. This is where that slice is now. */
static uint8_t slice_by_code[LAST_SHIFT * HALF + SLICES];

void timeline_start(void)
{
    allocation_count = 0;
    memset(&pace, 0, sizeof pace);
    levels_start();
    tags_start();
    drm_start();
}

uint64_t timeline_now(void)
{
    return clock_nanos() - store.header->process.start_nanos;
}

static void read_rss(uint64_t now)
{
    char fields[128];

    pace.rss_read_at = now;
    if (sys_read_file("/proc/self/statm", fields, sizeof fields) > 0 && strchr(fields, ' '))
        pace.rss = strtoull(strchr(fields, ' '), NULL, 10) * getauxval(AT_PAGESZ);
}

static void merge_crossings(struct ledger_crossings *crossings)
{
    for (size_t i = 0; i < SLICES; i++)
        for (unsigned p = 0; p < PLACEMENTS; p++)
            STORE(crossings->change[i][p],
                  i < HALF ? LOAD(crossings->change[2 * i][p]) + LOAD(crossings->change[2 * i + 1][p]) : 0);
}

static void merge_slices(struct ledger_timeline *timeline)
{
    for (size_t i = 0; i < HALF; i++) {
        struct ledger_slice earlier = timeline->slices[2 * i];
        struct ledger_slice *merged = &timeline->slices[i];

        *merged = timeline->slices[2 * i + 1];
        merged->rss = max_u64(merged->rss, earlier.rss);
        for (unsigned p = 0; p < PLACEMENTS; p++)
            merged->high[p] = (int64_t)max_u64((uint64_t)merged->high[p], (uint64_t)earlier.high[p]);
    }
    merge_crossings(&timeline->temp);
    for (unsigned i = 0; i < AGE_CLASSES; i++)
        if (LOAD(pace.undecided_in_use) & 1U << i)
            merge_crossings(&timeline->undecided[i]);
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

static void close_slices(struct ledger_timeline *timeline, uint64_t now)
{
    struct ledger_levels *levels = &store.header->levels;
    struct ledger_slice slice = {.rss = pace.rss};

    for (unsigned p = 0; p < PLACEMENTS; p++) {
        /* The sum over running threads is not one instant, so it may not exceed the peak. */
        slice.last[p] = (int64_t)min_u64((uint64_t)levels_live(p), (uint64_t)LOAD(levels->peak[p]));
        slice.high[p] = levels_restart_slice(p, slice.last[p]);
    }
    while (now >= slice_end(timeline)) {
        timeline->slices[timeline->current] = slice;
        memcpy(slice.high, slice.last, sizeof slice.high);
        if (timeline->current == SLICES - 1)
            merge_slices(timeline);
        else
            ADD_OWN(timeline->current, 1);
    }

    uint32_t code = timeline->shift * HALF + timeline->current;
    STORE(slice_by_code[code], (uint8_t)timeline->current);
    STORE(levels->slice_code, code);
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

void timeline_advance(uint64_t now, bool final)
{
    struct ledger_header *header = store.header;

    if (now < pace.due && !final)
        return;
    if (final || now - pace.rss_read_at > RSS_INTERVAL_NANOS)
        read_rss(now);
    drm_sample(now, final);
    if (now >= slice_end(&header->timeline))
        close_slices(&header->timeline, now);
    if (!header->levels.step_serial)
        retire_classes(&header->timeline);

    header->timeline.slices[header->timeline.current].rss = pace.rss;
    header->process.latest_nanos = timeline_now();
    header->process.latest_ticks = clock_ticks() - header->process.start_ticks;
    STORE(pace.due, min_u64(slice_end(&header->timeline), steps_advance_time(now)));
}

static int32_t allocations_to_next_pulse(const struct thread *thread, uint64_t now, uint64_t so_far)
{
    /* Timed steps must end on time however rarely the program allocates, and samples are rare. */
    if (options.step == STEPS_BY_TIME || sampling.active)
        return 0;

    bool in_burst =
        (now - thread->pulsed_at) * BURST_PULSE_ALLOCATIONS < thread->allocations * FIRST_SLICE_NANOS;
    return in_burst && so_far >= BURSTS_FROM ? BURST_PULSE_ALLOCATIONS : PULSE_ALLOCATIONS;
}

NOINLINE void timeline_pulse(struct thread *thread)
{
    uint64_t now = timeline_now();
    uint64_t so_far = ADD_MAYBE_SHARED(allocation_count, thread->allocations);

    thread->until_pulse = allocations_to_next_pulse(thread, now, so_far);
    thread->allocations = 0;
    thread->pulsed_at = now;
    tags_count_rose(so_far);
    if (now >= LOAD(pace.due) && lock_try(&store_lock)) {
        timeline_advance(now, false);
        lock_release(&store_lock);
    }
}

INLINE void note_crossing(struct ledger_crossings *crossings, uint32_t code, unsigned placement,
                          uint64_t bytes)
{
    const struct ledger_timeline *timeline = &store.header->timeline;
    int64_t *born = &crossings->change[LOAD(slice_by_code[code])][placement];
    int64_t *died = &crossings->change[LOAD(timeline->current)][placement];

    (void)ADD_MAYBE_SHARED(*born, (int64_t)bytes);
    (void)ADD_MAYBE_SHARED(*died, -(int64_t)bytes);
}

void timeline_freed_temp(uint32_t code, unsigned placement, uint64_t bytes)
{
    note_crossing(&store.header->timeline.temp, code, placement, bytes);
}

void timeline_freed_undecided(uint32_t code, unsigned placement, uint64_t bytes, uint32_t class)
{
    unsigned index = min_u64(class, LOAD(store.header->timeline.top_class)) % AGE_CLASSES;

    if (!(LOAD(pace.undecided_in_use) & 1U << index))
        __atomic_fetch_or(&pace.undecided_in_use, 1U << index, __ATOMIC_RELAXED);
    note_crossing(&store.header->timeline.undecided[index], code, placement, bytes);
}
