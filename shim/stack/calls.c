#include "stack/calls.h"

#include "base/map.h"
#include "ledger/store.h"
#include "stack/unwind.h"

const struct interpreter *interpreter CACHE_ALIGNED;

/* A new stack mostly differs from an earlier one only in so many of its innermost calls. */
enum { NEAR_CALLS = 8 };

static struct map rows;   /* as in the tree of frames, only those that do not directly follow their parent */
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

static uint32_t find_or_add(const struct ledger_call *row)
{
    uint32_t next = store_after_parent(TABLE_CALL, row->parent, row, sizeof *row);

    if (next)
        return next;

    uint64_t key = hash_mix(
        hash_pair((uint64_t)row->parent << 32 | row->depth, (uint64_t)row->function << 32 | row->file),
        row->line);
    uint32_t index = (uint32_t)map_get(&rows, key);

    if (!index && (index = store_add(TABLE_CALL, row)))
        map_put(&rows, key, index);
    return index;
}

static NOINLINE uint32_t intern(struct calls *calls, const struct call *call, uint32_t parent, uint32_t depth)
{
    const struct described_call *known = describe(calls, call);

    HOLD(LOCK(STACKS));
    language = language ? language : store_text(interpreter->language);
    return find_or_add(
        &(struct ledger_call){parent, language, known->function, known->file, known->line, depth});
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

/* The frame that runs a call may run inner ones too, from other places in it. */
static void note_once(struct stack *stack, const struct known_calls *known)
{
    uint16_t depth = (uint16_t)minus_or_zero(known->machine_depth, 1);

    stack->calls.to_once = (struct known_calls){known->hash, stack->frames[depth].hash, depth};
}

size_t calls_lasting_depth(const struct stack *stack)
{
    const struct known_calls *known = &stack->calls.to_once;

    return known->hash && still_holds(stack, known, interpreter->hash_to_once(stack->calls.notes))
               ? known->machine_depth
               : 0;
}

static NOINLINE struct known_calls list_and_intern(struct stack *stack, uint64_t hash)
{
    struct calls *calls = &stack->calls;
    struct known_calls known = {.machine_hash = stack->frames[0].hash};
    size_t count = list_unknown(stack, &known);
    uint64_t to_once = interpreter->hash_to_once(calls->notes);

    for (size_t i = count; i-- > 0;) {
        known = with_call(stack, known, &calls->listed[i]);
        if (known.hash == to_once)
            note_once(stack, &known);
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
