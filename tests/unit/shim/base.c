#include "units.h"

#include "base/coverage.h"
#include "base/map.h"
#include "base/ranges.h"
#include "base/sequence_map.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void map_matches_an_array(void **unused)
{
    uint64_t model[500] = {0};
    uint64_t state = 1;
    struct map map = {0};

    (void)unused;
    for (uint64_t i = 1; i < 100000; i++) {
        uint64_t key = next_random(&state) % COUNT_OF(model);

        assert_int_equal(map_get(&map, key), model[key]);
        if (next_random(&state) % 2) {
            assert_true(map_put(&map, key, model[key] = i));
        } else {
            assert_int_equal(map_remove(&map, key), model[key]);
            model[key] = 0;
        }
    }
}

/* Runs of new entries, of repeats in order, and of old ones at random. */
TEST(a_sequence_map_finds_every_entry_at_once)
{
    struct sequence_map map = {.slots = NULL};
    uint64_t seed = 6;
    uint32_t count = 0;

    for (int run = 0; run < 5000; run++) {
        for (uint64_t added = 1 + next_random(&seed) % 20; added--; count++)
            assert_true(sequence_map_add(&map, (struct sequence_entry){hash_pair(count, 0), count, 0}));

        uint32_t first = count - 1 - (uint32_t)(next_random(&seed) % (run % 2 ? count : min_u64(count, 12)));

        assert_int_equal(sequence_map_search(&map, hash_pair(first, 0))->number, first);
        for (uint32_t next = first + 1; next < min_u64(count, first + 4); next++)
            assert_int_equal(sequence_map_guess(&map, hash_pair(next, 0))->number, next);
        assert_null(sequence_map_guess(&map, hash_pair(first, 0)));
        assert_null(sequence_map_search(&map, hash_pair(count, 0)));
    }
    sequence_map_clear(&map);
}

enum { LINE = 300 };

static struct range random_range(uint64_t *seed)
{
    uint64_t start = next_random(seed) % LINE;

    return (struct range){start, min_u64(LINE, start + next_random(seed) % 30), 0};
}

TEST(ranges_match_an_array)
{
    bool model[LINE] = {0};
    struct ranges ranges = {0};
    uint64_t seed = 4;

    for (int round = 0; round < 5000; round++) {
        struct range range = random_range(&seed);
        bool include = next_random(&seed) % 2;
        uint64_t changed = 0;

        for (uint64_t at = range.start; at < range.end; at++) {
            changed += model[at] != include;
            model[at] = include;
        }
        assert_int_equal((include ? ranges_include : ranges_exclude)(&ranges, range.start, range.end),
                         changed);
        assert_true(ranges_are_valid(&ranges));
        for (uint64_t at = 0; at < LINE; at++)
            assert_int_equal(ranges_find(&ranges, at) != NULL, model[at]);
    }
}

static size_t height_of(const struct tree_node *node)
{
    return node ? 1 + max_u64(height_of(node->below), height_of(node->above)) : 0;
}

/* A random tree of 2^17 nodes is about 42 high. */
TEST(evenly_spaced_ranges_make_a_shallow_tree)
{
    for (unsigned shift = 0; shift <= 32; shift += 4) {
        struct ranges ranges = {0};

        for (uint64_t i = 0; i < 1 << 17; i++)
            ranges_add(&ranges, (struct range){i << shift, (i + 1) << shift, i});
        assert_in_range(height_of(ranges.root), 17, 60);
        ranges_clear(&ranges);
    }
}

static struct coverage_measure measure_depths(const int depths[LINE])
{
    struct coverage_measure measure = {0};

    for (uint64_t at = 0, run = 0; at < LINE; at++) {
        run = depths[at] ? 0 : run + 1;
        measure.covered += depths[at] > 0;
        measure.largest_free = max_u64(measure.largest_free, run);
    }
    return measure;
}

TEST(coverage_matches_an_array)
{
    struct range present[24] = {0};
    struct coverage coverage = {0};
    int depths[LINE] = {0};
    uint64_t seed = 5;

    for (int round = 0; round < 20000; round++) {
        struct range *old = &present[next_random(&seed) % COUNT_OF(present)];
        struct range added = random_range(&seed);

        assert_true(coverage_remove(&coverage, old->start, old->end) &&
                    coverage_add(&coverage, added.start, added.end));
        for (uint64_t at = 0; at < LINE; at++)
            depths[at] += (added.start <= at && at < added.end) - (old->start <= at && at < old->end);
        *old = added;
        assert_int_equal(coverage_measure(&coverage, LINE).covered, measure_depths(depths).covered);
        assert_int_equal(coverage_measure(&coverage, LINE).largest_free, measure_depths(depths).largest_free);
    }
}

static int signal_from_taking(struct lock *first, struct lock *second)
{
    int status;
    pid_t child = fork();

    if (!child) {
        lock_acquire(first);
        lock_acquire(second);
        _exit(0);
    }
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

TEST(locks_taken_out_of_order_abort)
{
    assert_int_equal(signal_from_taking(LOCK(OBJECTS), LOCK(ACCOUNT)), 0);
    assert_int_equal(signal_from_taking(LOCK(ACCOUNT), LOCK(OBJECTS)), SIGABRT);
}

int test_base(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_matches_an_array),
        cmocka_unit_test(a_sequence_map_finds_every_entry_at_once),
        cmocka_unit_test(ranges_match_an_array),
        cmocka_unit_test(evenly_spaced_ranges_make_a_shallow_tree),
        cmocka_unit_test(coverage_matches_an_array),
        cmocka_unit_test(locks_taken_out_of_order_abort),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
