#include "units.h"

#include "objects/backend.h"
#include "objects/table.h"

static struct device device = {.facts = {.api = "test", .name = "test"}};
static struct queue queue = {.device = &device};
static struct space memory = {
    .api = "test", .name = "memory", .placement = PLACEMENT_ACCELERATOR, .device = &device};
static struct space views = {.api = "test", .name = "views", .role = ROLE_OBJECT};

enum { CONTEXT = 1, FIRST, SECOND, VIEW, BASE = 1 << 30 };

static int64_t live_in(const struct space *space)
{
    HOLD(LOCK(OBJECTS));
    assert_true(objects_are_valid());
    return space_row(space->ref.row)->gauge.live;
}

static void create(uint64_t id, uint64_t bytes, uint64_t owner)
{
    object_created(&(struct object_spec){
        .id = id, .space = &memory, .bytes = bytes, .owner = owner, .address = id * BASE, .extent = bytes});
}

static void create_view(uint64_t parent)
{
    object_created(
        &(struct object_spec){.id = VIEW, .space = &views, .parent = parent, .keeps_parent = true});
}

TEST(an_address_inside_finds_its_object)
{
    create(FIRST, 100, 0);
    assert_int_equal(object_at((uintptr_t)FIRST * BASE + 99), FIRST);
    assert_int_equal(object_at((uintptr_t)FIRST * BASE + 100) + object_at((uintptr_t)FIRST * BASE - 1), 0);
    object_released(FIRST);
    assert_int_equal(object_at((uintptr_t)FIRST * BASE), 0);
}

TEST(storage_lives_until_its_last_holder_lets_go)
{
    create(FIRST, 100, 0);
    create(SECOND, 20, 0);
    create_view(FIRST);

    objects_used((uint64_t[]){VIEW, 12345}, 2, (struct use){.queue = &queue});

    uint64_t first_work = queue_ticket(&queue);
    objects_used((uint64_t[]){SECOND}, 1, (struct use){.queue = &queue});
    object_mapped(SECOND);
    assert_true(object_outlives_release(SECOND) && object_outlives_release(VIEW));
    assert_true(object_released(FIRST) && object_released(SECOND) && object_released(VIEW));
    assert_int_equal(live_in(&memory), 120);
    queue_finished(&queue, first_work);
    assert_int_equal(live_in(&memory), 20);
    queue_finished(&queue, queue_ticket(&queue));
    assert_int_equal(live_in(&memory), 20);
    object_unmapped(SECOND);
    assert_int_equal(live_in(&memory), 0);
}

TEST(a_hold_does_not_pass_to_a_later_object_of_the_same_id)
{
    create(FIRST, 100, 0);
    create_view(FIRST);
    objects_used((uint64_t[]){FIRST}, 1, (struct use){.queue = &queue});
    assert_true(object_outlives_release(FIRST));
    create(FIRST, 7, 0);
    queue_finished(&queue, queue_ticket(&queue));
    object_released(VIEW);
    assert_int_equal(live_in(&memory), 7);
    object_released(FIRST);
    assert_int_equal(live_in(&memory), 0);
}

TEST(resizing_and_committing_count_the_difference)
{
    create(FIRST, 100, 0);
    object_resized(FIRST, 250);
    object_resized(FIRST, 40);
    assert_int_equal(live_in(&memory), 40);
    create(SECOND, 0, 0);
    object_committed(SECOND, 0, 1000, true);
    object_committed(SECOND, 500, 1000, true);
    object_committed(SECOND, 1400, 5000, false);
    object_committed(SECOND, 100, 50, false);
    assert_int_equal(live_in(&memory), 40 + 1350);
    object_released(FIRST);
    object_released(SECOND);
    assert_int_equal(live_in(&memory), 0);
}

TEST(an_owners_end_frees_what_it_owns_and_can_report_it)
{
    uint32_t leaks = store_count(TABLE_LEAK);
    uint64_t leaked = 0;

    create(FIRST, 100, CONTEXT);
    create(SECOND, 20, FIRST);
    create(VIEW, 3, 0);
    objects_free_owned(CONTEXT, true);
    assert_int_equal(live_in(&memory), 3);
    for (uint32_t row = leaks; row < store_count(TABLE_LEAK); row++)
        leaked += leak_row(row)->bytes;
    assert_int_equal(leaked, 120);
    object_released(VIEW);
}

TEST(a_pool_has_reserved_and_used_bytes)
{
    static struct pool pool = {POOL_SPACE(.api = "test", .name = "pool", .placement = PLACEMENT_ACCELERATOR)};
    int64_t before = totals_live(PLACEMENT_ACCELERATOR);

    {
        RESERVING_FOR(&pool);
        create(FIRST, 1000, 0);
    }
    create(SECOND, 500, 0);
    pool_piece_taken(&pool, (char *)((uintptr_t)FIRST * BASE), 30);
    pool_piece_taken(&pool, (char *)((uintptr_t)SECOND * BASE + 64), 4);
    pool_piece_returned(&pool, (char *)((uintptr_t)FIRST * BASE));
    assert_int_equal(op_row(pool.op.row)->held[PLACEMENT_ACCELERATOR].live, 1500);
    assert_int_equal(live_in(&pool.pieces), 4);
    assert_int_equal(totals_live(PLACEMENT_ACCELERATOR) - before, 1500);
    object_released(FIRST);
    object_released(SECOND);
}

TEST(a_list_of_work_counts_each_time_it_is_run)
{
    struct work_labels labels = {.from_lists = {0}};
    struct work_list list = {0};

    create(FIRST, 100, 0);
    work_list_add(&list, (struct work_item){.kind = WORK_COPY, .target = FIRST, .amount = 64});
    work_list_add(&list, (struct work_item){.kind = WORK_USE, .id = FIRST, .name = "scale"});
    work_list_add(&list, (struct work_item){.kind = WORK_LAUNCH, .amount = 2, .name = "scale"});
    assert_int_equal(store.header->process.launches, 0);
    for (int run = 0; run < 3; run++)
        work_list_run(&list, &(struct work_run){&queue, &labels});
    assert_int_equal(queue_row(queue.ref.row)->launches, 6);
    assert_int_equal(device_row(device.ref.row)->transfer_bytes[UPLOAD], 3 * 64);
    assert_int_equal(op_row(kernel_op("scale"))->held[PLACEMENT_ACCELERATOR].live, 100);
    work_list_free(&list);
    object_released(FIRST);
}

int test_objects(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_inside_finds_its_object),
        cmocka_unit_test(storage_lives_until_its_last_holder_lets_go),
        cmocka_unit_test(a_hold_does_not_pass_to_a_later_object_of_the_same_id),
        cmocka_unit_test(resizing_and_committing_count_the_difference),
        cmocka_unit_test(an_owners_end_frees_what_it_owns_and_can_report_it),
        cmocka_unit_test(a_pool_has_reserved_and_used_bytes),
        cmocka_unit_test(a_list_of_work_counts_each_time_it_is_run),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
