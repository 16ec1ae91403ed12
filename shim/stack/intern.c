#include "stack/intern.h"

#include "base/arena.h"
#include "base/map.h"
#include "ledger/store.h"

/* A new stack's frames are appended in a run, so most rows directly follow their parent. Only the others are
 * in this hash table, which so holds about one entry for each stack. There may be millions, so a slot has no
 * key: only a row, and above it some bits of the hash. */
static struct branches {
    uint32_t *slots;
    uint32_t capacity, count;
} branches;

/* The frames that join calls to a stack, as far as they are looked for again. */
static struct map joins;

enum {
    ROW_BITS = 24,
    ROW_MASK = (1 << ROW_BITS) - 1,
    FIRST_CAPACITY = 1024,
    LARGE_CAPACITY = 1 << 22,
    NEAR_SLOTS = 8
};

void stack_start_interning(void)
{
    branches = (struct branches){0};
    joins = (struct map){0};
    calls_start();
}

INLINE uint64_t hash_of(struct ledger_frame frame)
{
    return hash_mix(0, (uint64_t)frame.parent << 32 | frame.location);
}

INLINE uint32_t mark_of(uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~(uint32_t)ROW_MASK;
}

/* The slot that has the frame, or the empty one where it belongs. Most parents are recent, so the first slots
 * to try follow from the parent's row, and are in the cache. Those of a parent with many children overflow.
 */
static uint32_t *slot_for(struct ledger_frame frame)
{
    uint64_t hash = hash_of(frame);

    for (uint32_t tries = 0;; tries++) {
        uint32_t at =
            tries + (tries < NEAR_SLOTS ? frame.parent + (uint32_t)hash % NEAR_SLOTS : (uint32_t)hash);
        uint32_t *slot = &branches.slots[at & (branches.capacity - 1)];
        uint32_t row = *slot ^ mark_of(hash);

        if (!*slot || (row <= ROW_MASK && memcmp(frame_row(row), &frame, sizeof frame) == 0))
            return slot;
    }
}

static void put_branch(uint32_t row)
{
    ASSERT(row <= ROW_MASK && branches.count < branches.capacity);
    *slot_for(*frame_row(row)) = mark_of(hash_of(*frame_row(row))) | row;
    branches.count++;
}

static NOINLINE bool grow_branches(void)
{
    uint32_t capacity =
        max_u64(FIRST_CAPACITY, branches.capacity * (branches.capacity < LARGE_CAPACITY ? 4 : 2));
    uint32_t *slots = arena_alloc(capacity * sizeof *slots);

    if (!slots)
        return false;
    arena_free(branches.slots, branches.capacity * sizeof *slots);
    branches = (struct branches){slots, capacity, 0};
    for (uint32_t row = 1; row < store_count(TABLE_FRAME); row++)
        if (frame_row(row)->parent + 1 != row && !(frame_row(row)->location & FRAME_JOINS_CALLS))
            put_branch(row);
    return true;
}

static uint32_t child_of(uint32_t parent, uint32_t location)
{
    struct ledger_frame frame = {parent, location};
    uint32_t next = parent + 1;

    ASSERT(parent < store_count(TABLE_FRAME));
    if (next == store_count(TABLE_FRAME))
        return store_add(TABLE_FRAME, &frame);
    if (memcmp(frame_row(next), &frame, sizeof frame) == 0)
        return next;
    if (branches.count >= branches.capacity / 2 && !grow_branches()) {
        store_note_gap(GAP_NO_MEMORY);
        return 0;
    }

    uint32_t row = *slot_for(frame) & ROW_MASK;

    if (!row && (row = store_add(TABLE_FRAME, &frame)))
        put_branch(row);
    return row;
}

static FLATTEN NOINLINE uint32_t intern_frames(struct stack *stack, size_t depth)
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
        if (!(frame->location & LOCATION_IN_DRIVER) && frame - 1 == stack->frames + stack->outside_drivers)
            stack->outside_drivers++;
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

bool stack_intern_as_new(struct stack *stack)
{
    if (stack->frames[stack->depth].row)
        return false;
    HOLD(LOCK(STACKS));
    uint32_t first_new = store_count(TABLE_FRAME);

    return intern_frames(stack, stack->depth) >= first_new;
}

static struct ledger_frame join_of(struct stack *stack, size_t depth)
{
    return (struct ledger_frame){intern_frames(stack, depth), FRAME_JOINS_CALLS | stack->calls.innermost};
}

uint32_t stack_intern(struct stack *stack, size_t depth)
{
    if (LIKELY(!stack->calls.innermost))
        return stack_intern_machine(stack, depth);
    HOLD(LOCK(STACKS));
    struct ledger_frame join = join_of(stack, depth);
    uint64_t key = (uint64_t)join.parent << 32 | join.location;
    uint32_t row = (uint32_t)map_get(&joins, key);

    if (!row && (row = store_add(TABLE_FRAME, &join)))
        map_put(&joins, key, row);
    return row;
}

FLATTEN uint32_t stack_intern_once(struct stack *stack, size_t depth)
{
    if (LIKELY(!stack->calls.innermost))
        return stack_intern_machine(stack, depth);
    HOLD(LOCK(STACKS));
    struct ledger_frame join = join_of(stack, depth);

    return store_add(TABLE_FRAME, &join);
}
