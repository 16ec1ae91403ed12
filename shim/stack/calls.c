#include "stack/calls.h"

#include "base/map.h"
#include "ledger/store.h"
#include "stack/unwind.h"

const struct interpreter *interpreter CACHE_ALIGNED;

/* A new stack mostly differs from an earlier one only in so many of its innermost calls. */
enum { NEAR_CALLS = 8 };

static struct map rows;
static uint32_t language; /* its string, once a call has been interned */

void calls_start(void)
{
    rows = (struct map){0};
    language = 0;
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
    struct ledger_call row = {parent, 0, known->function, known->file, known->line, depth};
    uint64_t key = hash_mix(
        hash_pair((uint64_t)parent << 32 | depth, (uint64_t)row.function << 32 | row.file), row.line);

    HOLD(LOCK(STACKS));
    uint32_t index = (uint32_t)map_get(&rows, key);

    row.language = language = language ? language : store_text(interpreter->language);
    if (!index && (index = store_add(TABLE_CALL, &row)))
        map_put(&rows, key, index);
    return index;
}

static uint32_t row_of(struct calls *calls, const struct call *call, uint32_t parent, uint32_t depth)
{
    uint64_t key = hash_pair(call->key, (uint64_t)parent << 32 | depth);
    struct known_call *cached = &calls->by_key[key % CALL_CACHE_SIZE];

    if (cached->key != key)
        *cached = (struct known_call){key, intern(calls, call, parent, depth)};
    return cached->row;
}

INLINE bool still_holds(const struct stack *stack, const struct known_calls *known, uint64_t hash)
{
    return known->hash == hash && known->machine_depth <= stack->depth &&
           stack->frames[known->machine_depth].hash == known->machine_hash;
}

static struct known_calls with_call(struct stack *stack, struct known_calls known, const struct call *call)
{
    const struct stack_frame *outside = stack->frames + known.machine_depth;

    /* A frame's variables lie from its own stack pointer up to its caller's. */
    while (outside->sp > call->anchor && outside < stack->frames + stack->depth)
        known.stored_depth += (++outside)->location != LOCATION_IN_SHIM;
    known.hash = call->hash;
    known.machine_hash = outside->hash;
    known.machine_depth = (uint16_t)(outside - stack->frames);
    known.count++;
    known.innermost = row_of(&stack->calls, call, known.innermost, known.stored_depth);
    return known;
}

/* Lists the calls inside the nearest that is known, and returns their number. `outer` is that one, if any. */
static size_t list_unknown(struct stack *stack, struct known_calls *outer)
{
    struct calls *calls = &stack->calls;
    size_t count = interpreter->list(calls->notes, calls->listed, NEAR_CALLS);

    for (size_t i = 0; i < count; i++) {
        const struct known_calls *known = &calls->by_hash[calls->listed[i].hash % CALL_CACHE_SIZE];

        if (still_holds(stack, known, calls->listed[i].hash) && known->count + i < CALL_DEPTH_LIMIT) {
            *outer = *known;
            return i;
        }
    }
    if (count == NEAR_CALLS)
        count = interpreter->list(calls->notes, calls->listed, CALL_DEPTH_LIMIT);
    ASSERT(count <= CALL_DEPTH_LIMIT);
    if (count == CALL_DEPTH_LIMIT)
        store_note_gap(GAP_CUT_STACKS);
    return count;
}

static NOINLINE struct known_calls list_and_intern(struct stack *stack, uint64_t hash)
{
    struct calls *calls = &stack->calls;
    struct known_calls known = {.machine_hash = stack->frames[0].hash};
    size_t count = list_unknown(stack, &known);

    for (size_t i = count; i-- > 0;) {
        known = with_call(stack, known, &calls->listed[i]);
        /* A stack that is cut starts at another call than its outer part would. */
        if (i < NEAR_CALLS && count < CALL_DEPTH_LIMIT)
            calls->by_hash[known.hash % CALL_CACHE_SIZE] = known;
    }
    known.hash = hash;
    return known;
}

void calls_capture(struct stack *stack, uint64_t hash)
{
    struct calls *calls = &stack->calls;

    if (!still_holds(stack, &calls->latest, hash)) {
        struct known_calls *known = &calls->by_hash[hash % CALL_CACHE_SIZE];

        if (!still_holds(stack, known, hash))
            *known = list_and_intern(stack, hash);
        calls->latest = *known;
    }
    calls->innermost = calls->latest.innermost;
}
