#include "units.h"

#include "account/progress.h"
#include "account/scopes.h"
#include "account/sites.h"
#include "account/spans.h"
#include "base/options.h"
#include "encode/encode.h"
#include "heap/heap.h"
#include "objects/backend.h"
#include "objects/drm.h"

#include <math.h>
#include <pthread.h>

static void shadow_finds_every_byte_of_adjacent_blocks(void **unused)
{
    uintptr_t address = ((uintptr_t)7 << 40) - 100000;
    uint64_t state = 2;
    struct block found;

    (void)unused;
    heap_set_allocator(false);
    for (uint32_t i = 1; i < 20000; i++) {
        struct block block = {i, i % 1000, i % 100, i % 7, 1 + next_random(&state) % (i % 3 ? 40 : 4095)};
        struct block stale = {0};

        assert_true(shadow_put(address, block, &stale) && !stale.site);
        assert_int_equal(shadow_find_holder(address + next_random(&state) % block.size).address, address);
        assert_null(shadow_find_holder(address + block.size).slot);
        if (i % 2)
            assert_true(shadow_take(address, &found) && found.site == i && found.size == block.size &&
                        (!block.execution || found.execution == block.execution) &&
                        !shadow_take(address, &found));
        address += round_up(block.size, 8);
    }
}

enum { THREADS = 6, ROUNDS = 20000 };
static uintptr_t exchange[64];

static void *use_the_account(void *number)
{
    static struct space space = {
        .api = "test", .name = "test", .object = "memory", .placement = PLACEMENT_ACCELERATOR};
    uint64_t state = (uintptr_t)number;

    for (uintptr_t i = 0; i < ROUNDS; i++) {
        uintptr_t address = ((uintptr_t)number + 1) << 32 | i << 13;
        struct thread *thread = guest_enter();

        if (i % 2)
            scope_begin(thread, "scope");
        heap_allocated(thread, (void *)address, i % 5000, __builtin_frame_address(0),
                       heap_site_expect(thread, __builtin_frame_address(0)));
        heap_freed(thread, (void *)__atomic_exchange_n(&exchange[next_random(&state) % COUNT_OF(exchange)],
                                                       address, __ATOMIC_ACQ_REL));
        scope_end(thread);
        guest_leave();
        if (i % 500 == 0) {
            object_created(&(struct object_spec){.id = address, .space = &space, .bytes = 10});
            ENTER(entered);
            if (entered && i > ROUNDS / 2)
                progress_boundary(STEP_MARKER);
        }
    }
    return NULL;
}

static int accept_profile(const uint8_t *bytes, size_t size, void *unused)
{
    (void)unused;
    return !(bytes && size);
}

static void threads_give_exact_totals(void **unused)
{
    pthread_t all[THREADS];
    uint64_t allocations;
    uint64_t bytes;

    (void)unused;
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&all[i], NULL, use_the_account, (void *)i);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(all[i], NULL);
    sites_sum_live(PLACEMENT_HOST, &allocations, &bytes);
    assert_int_equal(allocations, COUNT_OF(exchange));
    assert_int_equal(totals_live(PLACEMENT_HOST), bytes);
    assert_int_equal(totals_allocated(PLACEMENT_HOST), (uint64_t)THREADS * ROUNDS * 4999 / 2);
    assert_int_equal(totals_live(PLACEMENT_ACCELERATOR), THREADS * ROUNDS / 500 * 10);
    assert_int_equal(ledger_encode(&store, accept_profile, NULL), 0);
}

/* For each size, the estimate of n blocks has a relative error of about sqrt(interval / (n size)). */
static void sampling_is_unbiased(void **unused)
{
    static const size_t sizes[] = {0, 16, 700, 3000, 4095, 4096};
    struct thread *thread = guest_enter();

    (void)unused;
    options.host = HOST_SAMPLE;
    options.sample_interval = 4096;
    sampling_start();
    thread->random = 3;
    for (size_t s = 0; s < COUNT_OF(sizes); s++) {
        double blocks = 4e6;
        double error = 4 * sqrt(4096 / (blocks * (double)(sizes[s] + !sizes[s])));
        struct weight sum = {0};

        for (uint64_t i = 0; i < (uint64_t)blocks; i++) {
            if (!sampling_skips(sizes[s]) && sampling_takes(thread, sizes[s])) {
                sum.count += sampling_weight(sizes[s], i).count;
                sum.bytes += sampling_weight(sizes[s], i).bytes;
            }
        }
        assert_true(fabs((double)sum.count / blocks - 1) < error);
        assert_true(fabs((double)sum.bytes - blocks * (double)sizes[s]) <= error * blocks * (double)sizes[s]);
    }
    options_load(NULL, false);
    sampling_start();
    guest_leave();
}

static void read_fdinfo(const char *text, uint64_t now)
{
    char copy[1024];

    drm_read(memcpy(copy, text, strlen(text) + 1), now);
}

static void assert_reading(uint32_t row, const char *name, uint64_t value, uint64_t capacity)
{
    assert_string_equal(store_text_at(reading_row(row)->name), name);
    assert_int_equal(reading_row(row)->value, value);
    assert_int_equal(reading_row(row)->capacity, capacity);
}

#define AMDGPU "pos:\t0\ndrm-driver:\tamdgpu\ndrm-pdev:\t0000:03:00.0\ndrm-client-id:\t"
#define XE "drm-driver:\txe\ndrm-pdev:\t0000:00:02.0\ndrm-client-id:\t7\ndrm-engine-capacity-ccs:\t4\n"

static void fdinfo_of_two_drivers(void **unused)
{
    (void)unused;
    drm_begin_sample();
    for (int duplicate = 0; duplicate < 2; duplicate++)
        read_fdinfo(AMDGPU
                    "1\ndrm-memory-vram:\t2048 KiB\ndrm-resident-vram:\t2 MiB\ndrm-engine-compute:\t600 ns\n",
                    1000);
    read_fdinfo(AMDGPU "2\ndrm-memory-vram:\t512\ndrm-engine-compute:\t50 ns\n", 1000);
    read_fdinfo(XE "drm-cycles-ccs:\t10\ndrm-total-cycles-ccs:\t90000\n", 1000);
    drm_begin_sample();
    read_fdinfo(AMDGPU "1\ndrm-resident-vram:\t1 MiB\ndrm-engine-compute:\t590 ns\n", 2000);
    read_fdinfo(XE "drm-cycles-ccs:\t310\ndrm-total-cycles-ccs:\t91000\n", 2000);

    assert_int_equal(store_count(TABLE_READING), 4);
    assert_reading(1, "vram", (2 << 20) + 512, 0);
    assert_reading(2, "compute", 650, 2000);
    assert_reading(3, "ccs", 300, 4000);
}

/* An odd factor gives each length once, in no order. */
TEST(a_full_table_keeps_its_latest_rows_and_the_largest_others)
{
    enum { OFFERED = 1 << 15, HALF = 2048, FACTOR = 40503 };
    static enum { GONE, LATEST, LARGEST } expected[OFFERED];

    HOLD(LOCK(ACCOUNT));
    assert_int_equal(store_count(TABLE_SPAN), 1);
    for (uint64_t i = 0; i < OFFERED; i++) {
        spans_offer(&(struct ledger_span){.nanos = i * FACTOR % OFFERED, .start_nanos = i});
        expected[i * FACTOR % OFFERED] = i >= OFFERED - HALF ? LATEST : GONE;
    }
    for (size_t nanos = OFFERED - 1, found = 0; found < HALF; nanos--) {
        found += expected[nanos] == GONE;
        expected[nanos] = expected[nanos] == GONE ? LARGEST : LATEST;
    }
    assert_int_equal(store_count(TABLE_SPAN), 1 + 2 * HALF);
    for (uint32_t row = 1; row <= 2 * HALF; row++) {
        assert_int_equal(span_row(row)->nanos, span_row(row)->start_nanos * FACTOR % OFFERED);
        assert_int_equal(expected[span_row(row)->nanos], row <= HALF ? LATEST : LARGEST);
        expected[span_row(row)->nanos] = GONE;
    }
}

int test_account(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shadow_finds_every_byte_of_adjacent_blocks),
        cmocka_unit_test(a_full_table_keeps_its_latest_rows_and_the_largest_others),
        cmocka_unit_test(threads_give_exact_totals),
        cmocka_unit_test(sampling_is_unbiased),
        cmocka_unit_test(fdinfo_of_two_drivers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
