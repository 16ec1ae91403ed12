/* A toy interpreter: each call of `interpret` runs one function of its script. */
#include "units.h"

#include "account/thread.h"
#include "base/text.h"
#include "ledger/store.h"
#include "stack/intern.h"

struct script_frame {
    const struct script_frame *caller;
    uint32_t line;
};

enum { LINE_THAT_RUNS_ONCE = 9 };

static const struct script_frame *running;
static size_t lasting_depth; /* after the latest capture */

static uint64_t hash_of(const struct script_frame *frame)
{
    return frame ? 10 * hash_of(frame->caller) + frame->line : 0;
}

static size_t list_calls(void *notes, struct call *calls, size_t room)
{
    size_t count = 0;

    (void)notes;
    for (const struct script_frame *frame = running; frame && count < room; frame = frame->caller)
        calls[count++] = (struct call){frame->line, hash_of(frame), (uintptr_t)frame, frame};
    return count;
}

static void describe_call(void *notes, const void *frame, struct call_description *description)
{
    (void)notes;
    description->line = ((const struct script_frame *)frame)->line;
    TEXT_SET(description->function, "f%u", description->line);
    TEXT_SET(description->file, "script");
}

static uint64_t hash_calls(void *notes)
{
    (void)notes;
    return hash_of(running);
}

static uint64_t hash_to_once(const void *notes)
{
    const struct script_frame *frame = running;

    (void)notes;
    while (frame && frame->line != LINE_THAT_RUNS_ONCE)
        frame = frame->caller;
    return hash_of(frame);
}

static const struct interpreter toy = {"toy", hash_calls, hash_to_once, list_calls, describe_call};

static NOINLINE uint32_t capture_caller(struct stack *stack)
{
    stack_capture(stack, __builtin_frame_address(0));
    lasting_depth = calls_lasting_depth(stack);
    return stack_intern(stack, stack->depth).row;
}

/* Runs the lines in the digits of `lines`, from the last, and returns the row of the innermost's stack. */
static NOINLINE __attribute__((no_sanitize("address"))) uint32_t interpret(uint32_t lines)
{
    struct script_frame frame = {running, lines % 10};
    uint32_t row;

    running = &frame;
    if (lines >= 10) {
        row = interpret(lines / 10);
    } else {
        ENTER(thread);
        row = capture_caller(&thread->stack);
    }
    running = frame.caller;
    return row;
}

static const struct ledger_call *innermost_call(uint32_t row)
{
    assert_true(frame_row(row)->location & FRAME_JOINS_CALLS);
    return call_row(frame_row(row)->location & ~FRAME_JOINS_CALLS);
}

static uint32_t machine_depth(uint32_t row)
{
    return row ? 1 + machine_depth(frame_row(row)->parent) : 0;
}

TEST(calls_stand_at_the_machine_frames_that_run_them)
{
    static volatile uint32_t scripts[] = {321, 421, 321};
    static volatile size_t count = COUNT_OF(scripts);
    uint32_t rows[COUNT_OF(scripts)] = {0};

    interpreter = &toy;
    for (size_t i = 0; i < count; i++)
        rows[i] = interpret(scripts[i]);
    assert_true(rows[0] == rows[2] && rows[0] != rows[1] &&
                frame_row(rows[0])->parent == frame_row(rows[1])->parent);

    const struct ledger_call *call = innermost_call(rows[0]);
    uint32_t depth = machine_depth(frame_row(rows[0])->parent);

    assert_string_equal(store_text_at(call->function), "f3");
    for (uint32_t line = 3; line > 0; line--, call = call_row(call->parent)) {
        assert_int_equal(call->line, line);
        assert_int_equal(call->depth, depth--);
    }
    assert_ptr_equal(call, call_row(0));
}

TEST(only_the_frames_outside_a_call_that_runs_once_last)
{
    interpreter = &toy;

    uint32_t depth = machine_depth(frame_row(interpret(3291))->parent);

    /* Lines 9, 2 and 3 have a frame each. */
    assert_int_equal(lasting_depth, depth - 3);
    interpret(321);
    assert_int_equal(lasting_depth, 0);
}

int test_calls(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(calls_stand_at_the_machine_frames_that_run_them),
                                       cmocka_unit_test(only_the_frames_outside_a_call_that_runs_once_last)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
