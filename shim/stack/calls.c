#include "stack/calls.h"

#include "base/map.h"
#include "ledger/store.h"
#include "stack/unwind.h"

const struct interpreter *interpreter CACHE_ALIGNED;

static struct map rows;

void calls_start(void)
{
    rows = (struct map){0};
}

/* One line is reached under many callers, and finding its number takes a walk through its function's table.
 */
static const struct described_call *describe(struct calls *calls, const struct call *call)
{
    struct described_call *known = &calls->described[hash_mix(0, call->key) % CALL_CACHE_SIZE];
    struct call_description *text = &calls->description;

    if (known->key != call->key) {
        interpreter->describe(calls->notes, call->frame, text);
        *known = (struct described_call){call->key, store_text(text->function), store_text(text->file),
                                         text->line};
    }
    return known;
}

static NOINLINE uint32_t intern(struct calls *calls, const struct call *call, uint32_t parent, uint32_t depth)
{
    const struct described_call *known = describe(calls, call);
    struct ledger_call row = {
        parent, store_text(interpreter->language), known->function, known->file, known->line, depth};
    uint64_t key = hash_mix(
        hash_pair((uint64_t)parent << 32 | depth, (uint64_t)row.function << 32 | row.file), row.line);

    HOLD(LOCK(STACKS));
    uint32_t index = (uint32_t)map_get(&rows, key);

    if (!index && (index = store_add(TABLE_CALL, &row)))
        map_put(&rows, key, index);
    return index;
}

/* `last` is the call that had this place in the thread's previous stack, which mostly it is again. */
static uint32_t row_of(struct calls *calls, struct known_call *last, const struct call *call, uint32_t parent,
                       uint32_t depth)
{
    uint64_t key = hash_pair(call->key, (uint64_t)parent << 32 | depth);

    if (last->key != key) {
        struct known_call *cached = &calls->by_key[key % CALL_CACHE_SIZE];

        if (cached->key != key)
            *cached = (struct known_call){key, intern(calls, call, parent, depth)};
        *last = *cached;
    }
    return last->row;
}

static NOINLINE struct known_calls list_and_intern(struct stack *stack, uint64_t hash)
{
    struct calls *calls = &stack->calls;
    size_t count = interpreter->list(calls->listed, CALL_DEPTH_LIMIT);
    const struct stack_frame *outside = stack->frames;
    uint32_t depth = 0;
    uint32_t row = 0;

    ASSERT(count <= CALL_DEPTH_LIMIT);
    if (count == CALL_DEPTH_LIMIT)
        store_note_gap(GAP_CUT_STACKS);
    for (size_t i = 0; i < count; i++) {
        const struct call *call = &calls->listed[count - 1 - i];

        /* A frame's variables lie from its own stack pointer up to its caller's. */
        while (outside->sp > call->anchor && outside < stack->frames + stack->depth)
            depth += (++outside)->location != LOCATION_IN_SHIM;
        row = row_of(calls, &calls->by_depth[i], call, row, depth);
    }
    return (struct known_calls){hash, outside->hash, (uint32_t)(outside - stack->frames), row};
}

void calls_capture(struct stack *stack, uint64_t hash)
{
    struct known_calls *known = &stack->calls.by_hash[hash % CALL_CACHE_SIZE];

    if (known->hash != hash || known->machine_depth > stack->depth ||
        stack->frames[known->machine_depth].hash != known->machine_hash)
        *known = list_and_intern(stack, hash);
    stack->calls.innermost = known->innermost;
}
