#include "units.h"

#include "encode/packed.h"

#include <stdlib.h>

enum { ROWS = 5000, COLUMNS = 8 };

/* At each side of every length of varint, in runs that may be longer than one count of repeats. */
static void make_column(uint64_t *column, unsigned bits, uint64_t *seed)
{
    for (size_t row = 0; row < ROWS;) {
        uint64_t value = ((uint64_t)1 << next_random(seed) % bits) - next_random(seed) % 2;

        for (uint64_t run = next_random(seed) % 8 ? 1 : next_random(seed) % 100; run-- && row < ROWS;)
            column[row++] = value;
    }
}

/* As profile.proto describes Profile.shortened. */
static void assert_column(const uint64_t *expected, const uint64_t *numbers, const uint32_t *indices,
                          size_t count, bool is_shortened)
{
    const uint64_t *end = expected + ROWS;
    uint64_t value = 0;

    for (size_t at = 0; at < count; at++) {
        uint64_t number = indices ? indices[at] : numbers[at];
        uint64_t times = is_shortened && number < 32 ? number + 1 : 1;

        if (!is_shortened)
            value = number;
        else if (number >= 32 && !indices)
            value = number - 32;
        else if (number >= 32)
            value = number % 2 ? value - (number - 31) / 2 : value + (number - 30) / 2;
        for (; times--; expected++)
            assert_true(expected < end && *expected == value);
    }
    assert_ptr_equal(expected, end);
}

static void assert_round_trip(bool is_shortened)
{
    static uint64_t of[COLUMNS][ROWS];
    struct encoder encoder = {.profile.shortened = is_shortened};
    struct packed *table = packed_new(&encoder, &memprof__growth__descriptor, 1, ROWS);
    uint64_t seed = 7;

    for (size_t column = 0; column < COLUMNS; column++)
        make_column(of[column], column ? 64 : 30, &seed);
    for (size_t i = 0; i < ROWS + 3; i++) {
        size_t row = i % ROWS;

        PACKED_ADD(table, of[0][row], of[1][row], of[2][row], of[3][row], of[4][row], of[5][row], of[6][row],
                   of[7][row]);
    }

    const Memprof__Growth *message = packed_finish(&encoder, table);
    uint8_t *bytes = malloc(memprof__growth__get_packed_size(message));
    Memprof__Growth *read = memprof__growth__unpack(NULL, memprof__growth__pack(message, bytes), bytes);

    assert_column(of[0], NULL, read->site, read->n_site, is_shortened);
    assert_column(of[2], read->bytes, NULL, read->n_bytes, is_shortened);
    assert_column(of[3], read->objects, NULL, read->n_objects, is_shortened);
    memprof__growth__free_unpacked(read, NULL);
    free(bytes);
    scratch_free(&encoder.scratch);
}

TEST(protobuf_reads_back_what_was_packed)
{
    assert_round_trip(false);
    assert_round_trip(true);
}

int test_packed(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(protobuf_reads_back_what_was_packed)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
