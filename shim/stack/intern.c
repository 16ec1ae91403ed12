#include "stack/intern.h"

#include "base/arena.h"
#include "ledger/store.h"

/* A new stack's frames are appended in a run, so most rows directly follow their parent. Only the others are
 * in this hash table, which so holds about one entry for each stack. There may be millions, so a slot has no
 * key: only a row, and above it some bits of the hash. */
static struct branches {
    uint32_t *slots;
    uint32_t capacity, count;
} branches;

enum {
    ROW_BITS = 24,
    ROW_MASK = (1 << ROW_BITS) - 1,
    FIRST_CAPACITY = 2048,
    LARGE_CAPACITY = 1 << 21,
    NEAR_SLOTS = 16,
    PROBES = 4
};

void stack_start_interning(void)
{
    branches = (struct branches){0};
    calls_start();
}

INLINE uint64_t hash_of(struct ledger_frame frame)
{
    return hash_mix(0, (uint64_t)frame.parent << 32 | frame.location);
}

/* Only the low half of the hash depends on the parent. */
INLINE uint32_t mark_of(uint64_t hash)
{
    return (uint32_t)hash & ~(uint32_t)ROW_MASK;
}

/* Where to look first. Most parents are recent, or else the call that a frame joins is, so those slots are in
 * the cache. */
INLINE uint32_t near_slot(struct ledger_frame frame)
{
    return frame.location & FRAME_JOINS_CALLS ? frame.location * NEAR_SLOTS : frame.parent;
}

/* The slot that has the frame, or the empty one where it belongs. Each leap may be longer than the last, so
 * the many children of one parent stay on few lines. An odd one meets every slot in the end. */
static uint32_t *slot_for(struct ledger_frame frame)
{
    uint64_t hash = hash_of(frame);

    for (uint32_t reach = NEAR_SLOTS, at = near_slot(frame);;
         reach = min_u64(16 * reach, branches.capacity)) {
        at += ((uint32_t)hash & (reach - 1)) | 1;
        for (uint32_t end = at + PROBES; at != end; at++) {
            uint32_t *slot = &branches.slots[at & (branches.capacity - 1)];
            uint32_t row = *slot ^ mark_of(hash);

            if (!*slot || (row <= ROW_MASK && memcmp(frame_row(row), &frame, sizeof frame) == 0))
                return slot;
        }
    }
}

static void put_branch(uint32_t *slot, struct ledger_frame frame, uint32_t row)
{
    ASSERT(!*slot && row <= ROW_MASK && branches.count < branches.capacity);
    *slot = mark_of(hash_of(frame)) | row;
    branches.count++;
}

static FLATTEN NOINLINE bool grow_branches(void)
{
    uint32_t capacity = FIRST_CAPACITY;

    while (capacity / 2 <= branches.count)
        capacity *= capacity < LARGE_CAPACITY ? 4 : 2;

    uint32_t *slots = arena_alloc(capacity * sizeof *slots);

    if (!slots)
        return false;
    arena_free(branches.slots, branches.capacity * sizeof *slots);
    branches = (struct branches){slots, capacity, 0};
    for (uint32_t row = 1, count = store_count(TABLE_FRAME); row < count; row++) {
        const struct ledger_frame *frame = ledger_row_in_turn(&store, TABLE_FRAME, row, sizeof *frame);

        if (frame->parent + 1 != row)
            put_branch(slot_for(*frame), *frame, row);
    }
    return true;
}

void stack_drop_index(void)
{
    if (!lock_try(LOCK(STACKS)))
        return;
    arena_free(branches.slots, branches.capacity * sizeof *branches.slots);
    branches = (struct branches){.count = branches.count};
    lock_release(LOCK(STACKS));
}

static uint32_t child_of(uint32_t parent, uint32_t location)
{
    struct ledger_frame frame = {parent, location};
    uint32_t next = store_after_parent(TABLE_FRAME, parent, &frame, sizeof frame);

    if (next)
        return next;
    if (branches.count >= branches.capacity / 2 && !grow_branches()) {
        store_note_gap(GAP_NO_MEMORY);
        return 0;
    }

    uint32_t *slot = slot_for(frame);
    uint32_t row = *slot & ROW_MASK;

    if (!row && (row = store_add(TABLE_FRAME, &frame))) {
        put_branch(slot, frame, row);
        PREFETCH(&branches.slots[(row + 64) & (branches.capacity - 1)]);
    }
    return row;
}

/* False if there is no room. */
static bool intern_frames(struct stack *stack, size_t depth)
{
    struct stack_frame *frame = stack->frames + stack->interned;
    uint32_t row = frame->row;

    while (++frame <= stack->frames + depth) {
        if (frame->location != LOCATION_IN_SHIM &&
            !(row = child_of(row, frame->location & LOCATION_ROW_MASK)))
            return false;
        frame->row = row;
    }
    stack->interned = depth;
    return true;
}

static FLATTEN NOINLINE struct interned intern(struct stack *stack, size_t depth, uint32_t call)
{
    HOLD(LOCK(STACKS));
    uint32_t first_new = store_count(TABLE_FRAME);

    if (depth > stack->interned && !intern_frames(stack, depth))
        return (struct interned){0};

    uint32_t row = stack->frames[depth].row;

    row = call ? child_of(row, FRAME_JOINS_CALLS | call) : row;
    return (struct interned){row, row >= first_new};
}

uint32_t stack_intern_machine(struct stack *stack, size_t depth)
{
    ASSERT(depth <= stack->depth);
    return depth <= stack->interned ? stack->frames[depth].row : intern(stack, depth, 0).row;
}

struct interned stack_intern(struct stack *stack, size_t depth)
{
    ASSERT(depth <= stack->depth);
    if (depth <= stack->interned && !stack->calls.innermost)
        return (struct interned){stack->frames[depth].row, false};
    return intern(stack, depth, stack->calls.innermost);
}
