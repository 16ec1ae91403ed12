#include "stack/unwind.h"

#include "base/sys.h"
#include "ledger/store.h"
#include "stack/cursor.h"
#include "stack/fallback.h"

#include <pthread.h>

extern void *__libc_stack_end;

void stack_forget(struct stack *stack)
{
    stack->depth = stack->outside_drivers = stack->interned = 0;
    stack->watched_count = 0;
    memo_forget_all(&stack->memos);
    stack->frames[0] = (struct stack_frame){.sp = UINTPTR_MAX, .hash = 1};
}

bool stack_is_valid(const struct stack *stack)
{
    if (stack->depth > STACK_DEPTH_LIMIT || stack->watched_count > stack->depth ||
        stack->frames[0].sp != UINTPTR_MAX)
        return false;
    for (const struct stack_frame *frame = stack->frames + stack->depth; frame > stack->frames; frame--)
        if (frame->hash != hash_mix(frame[-1].hash, frame->location))
            return false;
    return true;
}

void stack_attach(struct stack *stack, uintptr_t floor)
{
    /* glibc keeps a thread's descriptor at the top of its stack, except for the main thread. */
    uintptr_t descriptor = (uintptr_t)pthread_self();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);

    bool descriptor_is_nearer = descriptor - here < (uintptr_t)__libc_stack_end - here;

    stack->high = floor || descriptor_is_nearer ? descriptor : (uintptr_t)__libc_stack_end;
    stack->low = stack->high;
    stack->foreign = floor;
    stack_forget(stack);
}

/* Every page up to the top must be readable. */
COLD bool stack_extend_own(struct stack *stack, uintptr_t sp)
{
    if (sp >= stack->high || sp < stack->foreign || stack->low - sp > LARGEST_STACK_GROWTH)
        return false;
    for (uintptr_t page = round_up(sp, PAGE); page < stack->low; page += PAGE) {
        if (!sys_readable(page)) {
            stack->foreign = page;
            return false;
        }
    }
    stack->low = max_u64(sp & ~(uintptr_t)(PAGE - 1), stack->foreign);
    return true;
}

INLINE bool is_in_place(const struct return_word *word)
{
    return word_at(word->address) == word->value;
}

/* The first that is not in place, or lies below `lowest`; else `end`. */
INLINE const struct return_word *first_changed(const struct return_word *next, const struct return_word *end,
                                               uintptr_t lowest)
{
    enum { GROUP = 8 };

    for (const struct return_word *last_group = end - GROUP;
         next <= last_group && next[GROUP - 1].address >= lowest; next += GROUP) {
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++)
            if (UNLIKELY(!is_in_place(next + i)))
                return next + i;
    }
    while (next < end && next->address >= lowest && is_in_place(next))
        next++;
    return next;
}

/* How many outer frames of the previous stack still hold the words that led the walk
 * through them. A walk that reaches one of these frames would find the same from there. */
INLINE size_t unchanged_depth(const struct stack *stack, const struct cursor *at, size_t lasting)
{
    const struct return_word *words = stack->returns;
    size_t depth = (size_t)(first_changed(words + lasting, words + stack->depth, at->link - 8) - words);

    ASSERT(lasting <= stack->depth && first_changed(words, words + lasting, 0) == words + lasting);
    /* A new stack's first changed word is the likeliest to be one that has not been seen for long. */
    if (depth < stack->depth && words[depth].address >= at->link - 8)
        places_prefetch(plain_return_address(word_at(words[depth].address)));
    for (const struct watched_word *word = stack->watched; word < stack->watched + stack->watched_count;
         word++)
        if (word->depth > depth || word_at((uintptr_t)word->address) != word->value)
            return min_u64(depth, word->depth - 1);
    return depth;
}

static void watch(struct stack *stack, size_t depth, uintptr_t address)
{
    stack->watched[stack->watched_count++] =
        (struct watched_word){(const uintptr_t *)address, word_at(address), depth};
}

/* Records what the walk through a frame needs besides return addresses. Returns its needed_bp. */
INLINE uintptr_t note_bp_use(struct stack *stack, struct stack_frame *frame, const struct fresh_frame *fresh)
{
    const struct stack_frame *caller = frame - 1;
    struct frame_rule rule = fresh->place.rule;
    size_t depth = (size_t)(frame - stack->frames);

    if (rule.kind == RULE_OUTERMOST)
        return 0;
    if (rule.kind != RULE_SP || !rule.bp_words)
        frame->needed_bp = ~fresh->bp;

    if (depth == 1 || (rule.kind == RULE_REALIGNED && caller->needed_bp))
        stack->reusable = false;
    else if (rule.kind == RULE_REALIGNED)
        watch(stack, depth, fresh->bp - (uintptr_t)8 * rule.cfa_words);
    else if (caller->needed_bp && rule.kind == RULE_GUESS)
        watch(stack, depth, fresh->bp);
    else if (caller->needed_bp && rule.bp_words)
        watch(stack, depth, caller->link - (uintptr_t)8 * rule.bp_words);
    return frame->needed_bp;
}

static NOINLINE void find_outermost_driver(struct stack *stack, size_t known)
{
    while (known < stack->depth && !(stack->frames[known + 1].location & LOCATION_IN_DRIVER))
        known++;
    stack->outside_drivers = known;
}

/* Puts `count` fresh frames on top of the `kept` outer ones. */
static NOINLINE uint64_t settle(struct stack *stack, size_t kept, size_t count)
{
    struct stack_frame *frame = stack->frames + kept;
    struct return_word *word = stack->returns + kept;
    uint64_t hash = frame->hash;
    uintptr_t needed_bp = frame->needed_bp;
    uint32_t flags = 0;

    while (stack->watched_count && stack->watched[stack->watched_count - 1].depth > kept)
        stack->watched_count--;
    stack->depth = kept + count;
    stack->interned = min_u64(stack->interned, kept);

    for (const struct fresh_frame *fresh = stack->fresh + count; fresh-- > stack->fresh;) {
        uint32_t location = fresh->place.location;

        frame++;
        frame->sp = fresh->sp;
        frame->link = fresh->link;
        frame->return_address = fresh->return_address;
        frame->hash = hash = hash_mix(hash, location);
        frame->location = location;
        frame->needed_bp = 0;
        *word++ = (struct return_word){fresh->link - 8, fresh->return_address};
        flags |= location;
        if (UNLIKELY(needed_bp || fresh->place.rule.kind != RULE_SP))
            needed_bp = note_bp_use(stack, frame, fresh);
    }
    if (UNLIKELY(stack->outside_drivers < kept || flags & LOCATION_IN_DRIVER))
        find_outermost_driver(stack, min_u64(stack->outside_drivers, kept));
    else
        stack->outside_drivers = stack->depth;
    return hash;
}

struct slow_walk {
    struct stack *stack;
    uintptr_t first_return_address;
    size_t count;
};

static bool take_frame(uintptr_t return_address, uintptr_t sp, void *context)
{
    struct slow_walk *walk = context;

    if (walk->count || return_address == walk->first_return_address)
        walk->stack->fresh[walk->count++] =
            (struct fresh_frame){.sp = sp,
                                 .return_address = return_address,
                                 .place.location = places_find(return_address).location};
    return walk->count < STACK_DEPTH_LIMIT;
}

/* Ends a walk whose frames the next one cannot build on. */
static COLD uint64_t settle_alone(struct stack *stack, size_t count, bool cut)
{
    for (size_t i = 0; i < count; i++)
        stack->fresh[i].place.rule = (struct frame_rule){.kind = RULE_SP};
    if (cut)
        store_note_gap(GAP_CUT_STACKS);
    stack->reusable = false;
    return settle(stack, 0, count);
}

/* Without libunwind, the `walked` frames that the rules gave are all there is. */
static COLD uint64_t capture_slowly(struct stack *stack, uintptr_t first_return_address, size_t walked)
{
    struct slow_walk walk = {stack, first_return_address, 0};

    bool is_inside = false;

    for (size_t i = 0; i < walked; i++)
        is_inside |= fallback_holds(plain_return_address(stack->fresh[i].return_address));
    if (!is_inside)
        fallback_walk(take_frame, &walk);
    return settle_alone(stack, walk.count ? walk.count : walked,
                        !walk.count || walk.count == STACK_DEPTH_LIMIT);
}

/* Keeps the innermost frames of a stack that is too deep. */
static COLD uint64_t capture_deep(struct stack *stack, size_t kept, size_t count)
{
    for (const struct stack_frame *frame = stack->frames + kept; count < STACK_DEPTH_LIMIT; frame--)
        stack->fresh[count++] = (struct fresh_frame){
            .sp = frame->sp, .return_address = frame->return_address, .place.location = frame->location};
    return settle_alone(stack, count, true);
}

/* A frame record is the caller's frame pointer, then the return address. */
static COLD uint64_t capture_without_start(struct stack *stack, const void *frame)
{
    uintptr_t return_address = plain_return_address(word_at((uintptr_t)frame + 8));

    stack->fresh[0] = (struct fresh_frame){
        .sp = (uintptr_t)frame, .return_address = return_address, .place = places_find(return_address)};
    return capture_slowly(stack, return_address, 1);
}

NOINLINE uint64_t stack_capture_machine(struct stack *stack, const void *frame, size_t lasting)
{
    struct cursor at = {.limit = stack->high};

    if (UNLIKELY(!cursor_start(&at, frame)))
        return capture_without_start(stack, frame);

    bool on_own_stack = stack_is_own(stack, at.sp);
    const struct stack_frame *kept =
        stack->frames + (on_own_stack && stack->reusable ? unchanged_depth(stack, &at, lasting) : 0);
    struct fresh_frame *fresh = stack->fresh;

    if (UNLIKELY(!on_own_stack))
        at.limit = at.sp;
    stack->reusable = on_own_stack;

    for (;;) {
        if (at.sp >= kept->sp) {
            while (kept->sp < at.sp)
                kept--;
            if (kept->sp == at.sp && kept->link == at.link && (!kept->needed_bp || kept->needed_bp == ~at.bp))
                break;
        }

        uintptr_t return_address = word_at(at.link - 8);
        if (UNLIKELY(fresh == stack->fresh + STACK_DEPTH_LIMIT || !return_address))
            return settle_alone(stack, (size_t)(fresh - stack->fresh), return_address != 0);

        union place place = places_find(plain_return_address(return_address));

        fresh->sp = at.sp;
        fresh->link = at.link;
        fresh->return_address = return_address;
        fresh->bp = at.bp;
        fresh++->place.word = place.word;

        if (cursor_step(&at, place.rule))
            continue;
        if (place.rule.kind == RULE_OUTERMOST) {
            kept = stack->frames;
            break;
        }
        if (rule_needs_libunwind(place.rule))
            return capture_slowly(stack, plain_return_address(stack->fresh->return_address),
                                  (size_t)(fresh - stack->fresh));
        return settle_alone(stack, (size_t)(fresh - stack->fresh), true);
    }

    size_t kept_depth = (size_t)(kept - stack->frames);
    size_t count = (size_t)(fresh - stack->fresh);
    if (UNLIKELY(kept_depth + count > STACK_DEPTH_LIMIT))
        return capture_deep(stack, kept_depth, count);
    return settle(stack, kept_depth, count);
}
