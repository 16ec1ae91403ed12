#include "heap/readings.h"

#include "account/progress.h"
#include "account/thread.h"
#include "account/timeline.h"
#include "base/options.h"
#include "base/sys.h"
#include "heap/carried_parts.h"
#include "heap/mappings.h"
#include "heap/parts.h"
#include "heap/pieces.h"
#include "heap/pins.h"
#include "heap/smaps.h"
#include "ledger/store.h"

#include <sys/resource.h>
#include <time.h>

enum {
    MILLI = 1000000,
    LEAST_CHANGE = 256 << 10,
    LEAST_FALL = 2 << 20,    /* a smaller one hides little of a peak */
    LEAST_RISE = 4 << 20,    /* a smaller one is not worth a millisecond */
    LEAST_CLIMB = 32 << 20,  /* the same in the middle of a climb, or when sampling */
    SMALL_PROCESS = 8 << 20, /* its parts are read only when that is free */
    MUCH_FREE_HEAP = 32 << 20,
    LEVEL_NANOS = 50 * MILLI, /* a slow climb has short pauses, so a longer run needs a longer one */
    LONGEST_LEVEL_NANOS = 500 * MILLI,
    SHORT_READING_NANOS = 3 * MILLI,
    REST_PER_READING = 100, /* times what one took beyond that, before another that is not needed */
    NANOS_PER_AREA = 3000,
    NANOS_PER_MAPPING = 500,
    MAPPINGS_BY_FIRST_READING = 100,
    MAPPINGS_PER_FAULT = 64,
    FEW_FAULTS = 8,
    FREE_POLLS = 64,
    NANOS_PER_POLL = 4 * MILLI,
    LAST_WAIT_MILLIS = 1000,
};

/* One thread reads at a time, and no other waits for it. */
static struct lock lock;

static struct {
    uint64_t on_mappings, on_parts; /* processor time so far */
    uint64_t polls, risen_at;
    uint64_t rested_at;                    /* from the latest reading of the parts */
    uint64_t rss, rss_since_mappings_read; /* the latest, and the least */
    uint32_t steps_when_mappings_read;
    uint64_t faults_when_mappings_read;
    uint64_t mapping_count; /* then */
    /* Since the latest poll. */
    int64_t highest_heap;
    uint64_t released;
} pace;

static uint64_t processor_nanos(void)
{
    struct timespec now = {0};

    SYS(clock_gettime, CLOCK_THREAD_CPUTIME_ID, &now);
    return (uint64_t)now.tv_sec * 1000 * MILLI + (uint64_t)now.tv_nsec;
}

/* How much a reading would add to what is known of a peak. */
enum worth { NICE_TO_HAVE, WORTHWHILE, NEEDED };

/* Making a page resident costs the program far more than reading it costs us, so RSS earns time too. */
static bool is_affordable(enum worth worth, uint64_t spent, uint64_t now, uint64_t rss)
{
    switch (worth) {
    case NEEDED:
        return spent <= 20 * MILLI + now / 100 + rss / 4;
    case WORTHWHILE:
        return spent <= 3 * MILLI + now / 200 + rss / 64;
    default:
        return spent + MILLI / 4 <= now / 500;
    }
}

/* A reading in the middle of a climb is soon outdone. */
static enum worth worth_of_parts(uint64_t rss, uint64_t highest, bool about_to_fall, bool has_levelled)
{
    if (rss <= SMALL_PROCESS)
        return NICE_TO_HAVE;
    /* Whoever samples wants the least cost. */
    if (options.host == HOST_EXACT && rss > highest + (has_levelled    ? highest / 12
                                                       : about_to_fall ? highest / 8
                                                                       : max_u64(3 * highest, LEAST_CLIMB)))
        return NEEDED;
    return about_to_fall && rss > highest + highest / 20 ? WORTHWHILE : NICE_TO_HAVE;
}

/* The likelier a reading is to be outdone, the smaller the share of the allowance that it may take. */
static bool can_afford_parts(uint64_t now, uint64_t rss, uint64_t highest, bool about_to_fall)
{
    bool has_levelled = now - pace.risen_at > max_u64(LEVEL_NANOS, min_u64(now / 8, LONGEST_LEVEL_NANOS));
    uint64_t caution = about_to_fall ? 1 : has_levelled ? 4 : 16;
    enum worth worth = worth_of_parts(rss, highest, about_to_fall, has_levelled);

    if (rss <= highest + (options.host == HOST_EXACT ? LEAST_RISE : LEAST_CLIMB) ||
        (worth != NEEDED && now < pace.rested_at))
        return false;
    return is_affordable(worth, pace.on_parts + caution * NANOS_PER_AREA * mappings_count(), now, rss);
}

/* No page becomes resident without one. */
static uint64_t page_faults(void)
{
    struct rusage usage = {0};

    SYS(getrusage, RUSAGE_SELF, &usage);
    return (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

static bool mappings_may_have_risen(void)
{
    return LOAD(store.header->totals.other_host) > LOAD(store.header->totals.other_resident);
}

static void note_mappings_read(uint64_t rss)
{
    uint64_t *highest = &store.header->resident.rss_when_mappings_read;

    *highest = max_u64(*highest, rss);
    pace.rss_since_mappings_read = rss;
}

static void read_mappings(uint64_t rss)
{
    if (!lock_try(LOCK(MAPPINGS)))
        return;

    uint64_t start = processor_nanos();

    pace.faults_when_mappings_read = page_faults();
    pace.mapping_count = mappings_count();
    pieces_read_all();
    lock_release(LOCK(MAPPINGS));
    pace.on_mappings += processor_nanos() - start;
    note_mappings_read(rss);
}

static void keep_parts(const struct ledger_parts *parts)
{
    struct ledger_resident *resident = &store.header->resident;
    uint64_t rss = parts_sum(parts->bytes);

    resident->latest = *parts;
    resident->own_peak = max_u64(resident->own_peak, rss - parts->bytes[PART_PROFILER]);
    resident->peak = max_u64(max_u64(resident->peak, smaps_high_water_mark()), rss);
    if (rss >= parts_sum(resident->at_peak.bytes))
        resident->at_peak = *parts;
}

static void read_parts(uint64_t now, long patience_millis)
{
    struct ledger_parts parts = {.nanos = now};
    uint64_t start = processor_nanos();

    if (parts_read(&parts, patience_millis, NULL)) {
        carried_parts_start_from(&parts);
        keep_parts(&parts);
    }

    uint64_t took = processor_nanos() - start;

    ADD_OWN(pace.on_parts, took);
    pace.rested_at = now + REST_PER_READING * minus_or_zero(took, SHORT_READING_NANOS);
}

/* False if they must be read. */
static bool carry_parts(uint64_t now, uint64_t rss)
{
    struct ledger_parts parts = {.nanos = now};
    bool is_carried = carried_parts_get(&parts, rss);

    if (is_carried)
        keep_parts(&parts);
    return is_carried;
}

/* In the middle of a realloc, a block is resident and has no record. */
static bool is_moving_block(void)
{
    return guest.thread && guest.thread->moving;
}

static void poll(uint64_t now, bool about_to_fall)
{
    uint64_t rss = timeline_read_rss(now);
    uint64_t highest = parts_sum(store.header->resident.at_peak.bytes);

    pace.risen_at = rss > pace.rss + rss / 200 ? now : pace.risen_at;
    STORE(pace.rss, rss);
    pace.rss_since_mappings_read = min_u64(pace.rss_since_mappings_read, rss);
    if (!mappings_may_have_risen())
        note_mappings_read(rss);
    else if ((rss > pace.rss_since_mappings_read + max_u64(LEAST_CHANGE, rss / 128) ||
              (about_to_fall && mappings_have_lazily_freed())) &&
             is_affordable(about_to_fall ? NEEDED : NICE_TO_HAVE,
                           pace.on_mappings + (about_to_fall ? 0 : NANOS_PER_MAPPING * mappings_count()), now,
                           rss))
        read_mappings(rss);
    if (rss > highest + LEAST_CHANGE && !is_moving_block() && !carry_parts(now, rss) &&
        can_afford_parts(now, rss, highest, about_to_fall))
        read_parts(now, 0);
}

/* However dear that is, growth needs readings from each part of the run. */
static void read_for_step(uint64_t now)
{
    uint32_t steps = LOAD(store.header->totals.step_serial);
    bool is_overdue = steps >= pace.steps_when_mappings_read + pace.steps_when_mappings_read / 4 + 2;

    if (!is_overdue && !is_affordable(NEEDED, pace.on_mappings, now / 2, LOAD(pace.rss) / 8))
        return;

    uint64_t faults = page_faults();
    /* Thousands of mappings are not read for the sake of a few pages, which count at a later step. Even one
     * page a step must show in each part of the run. */
    uint64_t few = min_u64(pace.mapping_count / MAPPINGS_PER_FAULT, FEW_FAULTS + steps / 4);

    pace.steps_when_mappings_read = steps;
    pace.on_mappings += NANOS_PER_AREA;
    if (!faults || faults - pace.faults_when_mappings_read > few)
        read_mappings(LOAD(pace.rss));
}

/* Once mappings are thousands, the parts are carried from an earlier reading. It is cheap while they are few.
 */
static bool is_time_for_first_parts(void)
{
    return !LOAD(pace.on_parts) && mappings_count() >= MAPPINGS_BY_FIRST_READING && !is_moving_block();
}

static void see_progress(uint64_t now, bool step_ends)
{
    bool for_step = step_ends && mappings_may_have_risen();

    if ((!for_step && !timeline_rss_is_due(now) && !is_time_for_first_parts()) || !lock_try(&lock))
        return;
    if (is_time_for_first_parts())
        read_parts(now, 0);
    if (for_step)
        read_for_step(now);
    if (timeline_rss_is_due(now))
        poll(now, false);
    lock_release(&lock);
}

void readings_start(void)
{
    memset(&pace, 0, sizeof pace);
    carried_parts_start_from(&(struct ledger_parts){.nanos = 0});
    progress_listener = options.host == HOST_OFF ? NULL : see_progress;
}

/* A loop of large allocations would use up the polls, so more are kept for falls that could hide a peak. */
static bool poll_before_fall(uint64_t bytes)
{
    uint64_t rss = LOAD(pace.rss);

    if (bytes < max_u64(LEAST_FALL, rss / 32))
        return false;

    uint64_t now = timeline_now();
    uint64_t allowed = (FREE_POLLS + now / NANOS_PER_POLL) * (bytes > rss / 4 + SMALL_PROCESS ? 2 : 1);

    if (LOAD(pace.polls) < allowed && lock_try(&lock)) {
        ADD_OWN(pace.polls, 1);
        poll(now, true);
        lock_release(&lock);
    }
    return true;
}

void readings_see_heap_fall(int64_t level, uint64_t bytes)
{
    if (level > LOAD(pace.highest_heap))
        STORE(pace.highest_heap, level);
    if (poll_before_fall(minus_or_zero((uint64_t)LOAD(pace.highest_heap) + bytes, (uint64_t)level)))
        STORE(pace.highest_heap, level - (int64_t)bytes);
}

void readings_see_release(uint64_t bytes)
{
    uint64_t released = LOAD(pace.released) + bytes;

    STORE(pace.released, poll_before_fall(released) ? 0 : released);
}

static void read_last(uint64_t now, bool for_exec)
{
    struct ledger_resident *resident = &store.header->resident;
    uint64_t rss = timeline_read_rss(now);

    if (mappings_may_have_risen() && lock_acquire_within(LOCK(MAPPINGS), LAST_WAIT_MILLIS)) {
        pieces_read_all();
        lock_release(LOCK(MAPPINGS));
        note_mappings_read(rss);
    }
    /* Reading the parts would be a third of what such a process pays. */
    if ((for_exec || store_has_no_sites()) && rss <= SMALL_PROCESS)
        return;
    if (!carry_parts(now, rss))
        read_parts(now, LAST_WAIT_MILLIS);
    note_mappings_read(parts_sum(resident->latest.bytes));
    if (resident->latest.bytes[PART_HEAP_FREE] >
        max_u64(MUCH_FREE_HEAP, parts_sum(resident->latest.bytes) / 3))
        pins_find(resident);
}

void readings_finish(bool for_exec)
{
    if (!lock_acquire_within(&lock, LAST_WAIT_MILLIS))
        return;
    if (options.host != HOST_OFF)
        read_last(timeline_now(), for_exec);
    store.header->resident.peak = max_u64(store.header->resident.peak, smaps_high_water_mark());
    lock_release(&lock);
}
