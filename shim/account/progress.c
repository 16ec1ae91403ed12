#include "account/progress.h"

#include "account/moments.h"
#include "account/steps.h"
#include "account/tags.h"
#include "account/totals.h"
#include "base/clock.h"
#include "base/options.h"

/* When progress_advance next has work. */
static uint64_t due CACHE_ALIGNED;

void (*progress_listener)(uint64_t now, bool step_ends);

void progress_start(void)
{
    moments_start();
    due = 0;
}

void progress_advance(uint64_t now, bool final)
{
    struct ledger_process *process = &store.header->process;

    ASSERT(lock_is_held(LOCK(ACCOUNT)));
    if (now < due && !final)
        return;

    uint64_t slice_end = timeline_move_to(now, final);

    moments_time_passed(due, now);
    process->latest_nanos = timeline_now();
    process->latest_ticks = clock_ticks() - process->start_ticks;
    STORE(due, min_u64(slice_end, steps_advance_time(now)));
}

static int32_t allocations_to_next_check(const struct thread *thread, uint64_t now, uint64_t so_far)
{
    /* Timed steps must end on time however rarely the program allocates, and samples are rare. */
    if (options.step == STEPS_BY_TIME || options.host != HOST_EXACT)
        return 0;

    bool in_burst =
        (now - thread->checked_at) * BURST_CHECK_ALLOCATIONS < thread->allocations * FIRST_SLICE_NANOS;
    return in_burst && so_far >= BURSTS_FROM ? BURST_CHECK_ALLOCATIONS : CHECK_ALLOCATIONS;
}

NOINLINE void progress_check(struct thread *thread)
{
    uint64_t now = timeline_now();
    /* A driver's allocations are not counted, and its threads need not take the line from the program's. */
    uint64_t so_far = thread->allocations ? ADD_MAYBE_SHARED(allocation_count, thread->allocations)
                                          : LOAD(allocation_count);

    thread->until_check = allocations_to_next_check(thread, now, so_far);
    thread->allocations = 0;
    thread->checked_at = now;
    tags_count_rose(so_far);
    if (now < LOAD(due))
        return;
    if (progress_listener)
        progress_listener(now, options.step == STEPS_BY_TIME);
    if (lock_try(LOCK(ACCOUNT))) {
        progress_advance(now, false);
        lock_release(LOCK(ACCOUNT));
    }
}

void progress_boundary(unsigned rule)
{
    if (progress_listener && steps_heed(rule))
        progress_listener(timeline_now(), true);
    HOLD(LOCK(ACCOUNT));
    if (!steps_take_rule(rule))
        return;

    uint64_t now = timeline_now();

    progress_advance(now, false);
    steps_end(1, now);
}
