/* What heap blocks do to their ops and to their sites' histories. */
#include "units.h"

#include "account/progress.h"
#include "account/scopes.h"
#include "account/site_rows.h"
#include "heap/heap.h"

#include <pthread.h>

static char *const BASE = (char *)((uintptr_t)9 << 40);

static NOINLINE void allocate(char *address, size_t size)
{
    ENTER(thread);
    heap_allocated(thread, address, size, __builtin_frame_address(0),
                   heap_site_expect(thread, __builtin_frame_address(0)));
}

static void *release(void *address)
{
    ENTER(thread);
    heap_freed(thread, address);
    return NULL;
}

static uint32_t begin(const char *name)
{
    ENTER(thread);
    scope_begin(thread, name);
    return thread->op;
}

static void end(void)
{
    ENTER(thread);
    scope_end(thread);
}

TEST(an_ops_peak_counts_what_other_threads_free)
{
    pthread_t other;
    uint32_t outer = begin("outer");

    allocate(BASE, 1000);

    uint32_t inner = begin("inner");

    allocate(BASE + 4096, 600);
    pthread_create(&other, NULL, release, BASE + 4096);
    pthread_join(other, NULL);
    allocate(BASE + 8192, 700);
    release(BASE);
    allocate(BASE, 200);
    end();
    end();
    assert_int_equal(op_row(inner)->held[PLACEMENT_HOST].peak, 700 + 200);
    assert_int_equal(op_row(outer)->held[PLACEMENT_HOST].peak, 1000 + 700);
    release(BASE);
    release(BASE + 8192);
}

static void end_step(void)
{
    ENTER(thread);
    progress_boundary(STEP_MARKER);
}

/* It keeps a block in each step, so at the end of step N, from 0, it holds N + 1. */
TEST(a_drivers_history_lags_by_under_a_part_in_256)
{
    enum { STEPS = 4000, SIZE = 32 };
    uint32_t before = ledger_step_count(store.header);
    uint32_t site = store_count(TABLE_SITE);

    guest.driver_call = "leaky";
    for (size_t step = 0; step < STEPS; step++) {
        allocate(BASE + step * SIZE, SIZE);
        end_step();
    }
    guest.driver_call = NULL;

    const struct ledger_series *series = series_row(extra_row(site_row(site)->extra)->series);

    assert_int_equal(site_live_allocs(site_row(site)), STEPS);
    assert_true(before < STEPS / 4);
    for (uint32_t bucket = (before >> series->shift) + 1; bucket << series->shift < STEPS * 9 / 10;
         bucket++) {
        uint32_t held = (bucket << series->shift) - before + 1;

        assert_in_range(series->buckets[bucket].least_objects, held, held + (held + before) / 255 + 1);
    }
    for (size_t step = 0; step < STEPS; step++)
        release(BASE + step * SIZE);
}

int test_heap(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ops_peak_counts_what_other_threads_free),
        cmocka_unit_test(a_drivers_history_lags_by_under_a_part_in_256),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
