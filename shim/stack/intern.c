#include "stack/intern.h"

#include "base/map.h"
#include "ledger/store.h"

/* A new stack's frames are appended in a run, so most rows directly follow their parent.
 * Only the others are in this map, which so holds about one entry for each stack. */
static struct map branches;

void stack_start_interning(void)
{
    branches = (struct map){0};
    calls_start();
}

static uint32_t child_of(uint32_t parent, uint32_t location)
{
    uint32_t count = store_count(TABLE_FRAME);
    uint32_t next = parent + 1;
    uint64_t key = (uint64_t)parent << 32 | location;

    ASSERT(parent < count);
    if (next < count && frame_row(next)->parent == parent && frame_row(next)->location == location)
        return next;

    uint32_t row = next < count ? (uint32_t)map_get(&branches, key) : 0;
    if (!row) {
        row = store_add(TABLE_FRAME, &(struct ledger_frame){parent, location});
        if (row && row != next)
            map_put(&branches, key, row);
    }
    return row;
}

static uint32_t intern_frames(struct stack *stack, size_t depth)
{
    size_t known = depth;

    while (known > 0 && !stack->frames[known].row)
        known--;

    uint32_t row = stack->frames[known].row;
    for (struct stack_frame *frame = stack->frames + known + 1; frame <= stack->frames + depth; frame++) {
        if (frame->location != LOCATION_IN_SHIM &&
            !(row = child_of(row, frame->location & LOCATION_ROW_MASK)))
            return 0;
        frame->row = row;
    }
    return row;
}

uint32_t stack_intern_machine(struct stack *stack, size_t depth)
{
    ASSERT(depth <= stack->depth);
    if (stack->frames[depth].row)
        return stack->frames[depth].row;
    HOLD(LOCK(STACKS));
    return intern_frames(stack, depth);
}

uint32_t stack_intern(struct stack *stack, size_t depth)
{
    if (LIKELY(!stack->calls.innermost))
        return stack_intern_machine(stack, depth);
    HOLD(LOCK(STACKS));
    return child_of(intern_frames(stack, depth), FRAME_JOINS_CALLS | stack->calls.innermost);
}
