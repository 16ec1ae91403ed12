/* The pool of memos. One stack is remembered under many topics, each with its own number as the answer. */
#include "units.h"

#include "account/thread.h"

enum { MIB = 1 << 20 };

static struct stack stack;

static NOINLINE uint32_t recall_or_remember(uint32_t topic, bool in_order, bool remembers)
{
    const void *frame = __builtin_frame_address(0);
    uint32_t likely_next;

    if (remembers) {
        stack_capture(&stack, frame);
        memo_remember(&stack, topic, topic);
    }
    if (in_order)
        return memo_recall_in_order(&stack.memos, frame, topic, &likely_next);

    uint32_t node = memo_expect(&stack.memos, frame, topic, 0);

    return node ? memo_recall(&stack.memos, node, frame, topic) : 0;
}

/* Remembers topics that need `bytes` in all, and returns the bytes of those that are then still known. All
 * calls come from one place, so that they have one stack. */
static size_t bytes_kept_of(size_t bytes, bool in_order)
{
    static volatile uint32_t count;
    size_t size = 0;
    size_t kept = 0;

    stack_attach(&stack, 0);
    count = 1;
    for (volatile uint32_t call = 0; call < 2 * count; call++) {
        uint32_t topic = 1 + call % count;
        uint32_t answer = recall_or_remember(topic, in_order, call < count);

        assert_true(answer == topic || (!answer && call >= count));
        size = size ? size : stack.memos.used;
        count = (uint32_t)(bytes / size);
        kept += call >= count && answer ? size : 0;
    }
    return kept;
}

TEST(a_full_pool_starts_again)
{
    assert_in_range(bytes_kept_of(MIB, false), MIB - 4096, MIB);
    assert_in_range(bytes_kept_of(MIB + MIB / 4, false), MIB / 4 - 4096, MIB / 4 + 4096);
}

TEST(memos_that_come_in_order_have_sixteen_times_the_room)
{
    assert_in_range(bytes_kept_of((size_t)16 * MIB, true), 16 * MIB - 4096, 16 * MIB);
    assert_in_range(bytes_kept_of((size_t)17 * MIB, true), MIB - 4096, MIB + 4096);
}

int test_memos(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_pool_starts_again),
        cmocka_unit_test(memos_that_come_in_order_have_sixteen_times_the_room)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
