#include "units.h"

#include "heap/mappings.h"
#include "ledger/store.h"

#include <pthread.h>

enum { PAGE = 1 << 16 };
static char *const ADDRESS = (char *)((uintptr_t)5 << 40);

static void *map_two_pages(void *start)
{
    ENTER(thread);
    mapping_added(thread, start, (size_t)2 * PAGE, MAPPING_PRIVATE, __builtin_frame_address(0));
    return NULL;
}

/* The kernel has freed the range, and has given a part of it to another thread. If a lock were held across
 * the call, that thread would wait for ever. */
static int unmap_while_another_maps(void *start, size_t size)
{
    pthread_t other;

    pthread_create(&other, NULL, map_two_pages, (char *)start + size / 2);
    pthread_join(other, NULL);
    return 0;
}

TEST(others_go_on_during_munmap_and_keep_what_they_map)
{
    map_two_pages(ADDRESS);
    ENTER(thread);
    mapping_remove(thread, ADDRESS, (size_t)2 * PAGE, unmap_while_another_maps);
    assert_int_equal(space_row(SPACE_MMAP)->gauge.live, 2 * PAGE);
    assert_true(mappings_are_valid());
}

int test_mappings(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(others_go_on_during_munmap_and_keep_what_they_map)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
