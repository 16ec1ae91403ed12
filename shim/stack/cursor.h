/* One step of a walk, for each processor. It reads no address that it has not found to be readable. */
#ifndef MEMPROF_STACK_CURSOR_H
#define MEMPROF_STACK_CURSOR_H

#include "base/sys.h"
#include "stack/unwind.h"

enum { PAGE = 4096, LARGEST_STACK_GROWTH = 64 << 20 };

struct cursor {
    FRAME_POSITION;
    uintptr_t bp;
    uintptr_t limit; /* memory from sp up to here can be read */
};

/* It reads the frames of other functions, and of those that have returned. */
__attribute__((no_sanitize("address"))) static inline uintptr_t word_at(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

/* The end of the readable range once it is extended to `end`, or 0. */
static COLD uintptr_t extend_readable(uintptr_t limit, uintptr_t end)
{
    if (end - limit > LARGEST_STACK_GROWTH)
        return 0;
    for (limit = round_up(limit, PAGE); limit < end; limit += PAGE)
        if (!sys_readable(limit))
            return 0;
    return limit;
}

INLINE bool can_read_up_to(struct cursor *at, uintptr_t end)
{
    if (LIKELY(end <= at->limit))
        return true;
    at->limit = extend_readable(at->limit, end);
    return at->limit != 0;
}

#ifdef __x86_64__

/* False if bp cannot be right. */
INLINE bool step_by_bp(struct cursor *at, struct frame_rule rule)
{
    enum { LARGEST_GUESSED_FRAME = 64 << 10 };
    uintptr_t bp = at->bp;
    uintptr_t offset = (uintptr_t)8 * rule.cfa_words;

    if (bp < at->sp || bp % 8 || (rule.kind == RULE_GUESS && bp - at->sp > LARGEST_GUESSED_FRAME) ||
        (rule.kind == RULE_REALIGNED && bp - at->sp < offset) || !can_read_up_to(at, bp + 8))
        return false;

    uintptr_t cfa = rule.kind == RULE_BP      ? bp + offset
                    : rule.kind == RULE_GUESS ? bp + 16
                                              : word_at(bp - offset);
    if (cfa <= bp || cfa % 8 || cfa - at->sp < (uintptr_t)8 * rule.bp_words || !can_read_up_to(at, cfa))
        return false;
    if (rule.kind != RULE_BP || rule.bp_words)
        at->bp = word_at(rule.kind == RULE_BP ? cfa - (uintptr_t)8 * rule.bp_words : bp);
    at->sp = cfa;
    return true;
}

INLINE bool step_by_sp(struct cursor *at, struct frame_rule rule)
{
    at->sp += (uintptr_t)8 * rule.cfa_words;
    if (!can_read_up_to(at, at->sp))
        return false;

    /* Loaded either way, so that the choice needs no branch. */
    uintptr_t saved = word_at(at->sp - (uintptr_t)8 * (rule.bp_words + !rule.bp_words));
    at->bp = rule.bp_words ? saved : at->bp;
    return true;
}

/* Moves to the caller. False if the rule does not say how, or cannot be right. */
INLINE bool cursor_step(struct cursor *at, struct frame_rule rule)
{
    return LIKELY(rule.kind == RULE_SP) ? step_by_sp(at, rule)
                                        : rule.kind <= RULE_GUESS && step_by_bp(at, rule);
}

/* Puts it at the caller of the running function whose __builtin_frame_address(0) is `frame`. False if only
 * libunwind can. */
INLINE bool cursor_start(struct cursor *at, const void *frame)
{
    at->sp = (uintptr_t)frame + 16;
    at->bp = word_at((uintptr_t)frame);
    return true;
}

INLINE bool rule_needs_libunwind(struct frame_rule rule)
{
    return rule.kind == RULE_COMPLEX;
}

#else

INLINE bool cursor_step(struct cursor *at, struct frame_rule rule)
{
    uintptr_t base = rule.kind == RULE_SP ? at->sp : at->bp;
    uintptr_t cfa = base + (uintptr_t)8 * rule.cfa_words;

    if (rule.kind > RULE_BP || base < at->sp || base % 8 || cfa < base || !can_read_up_to(at, cfa))
        return false;
    at->sp = cfa;
    at->link = cfa - (uintptr_t)8 * rule.gap_words;
    at->bp = rule.bp_words ? word_at(at->link - (uintptr_t)8 * rule.bp_words) : at->bp;
    return true;
}

/* A frame's record may lie anywhere in it, so the way to its caller's sp leads through our own frames. */
INLINE bool cursor_start(struct cursor *at, const void *frame)
{
    uintptr_t record = (uintptr_t)__builtin_frame_address(0);
    struct cursor own = {{(uintptr_t)__builtin_dwarf_cfa(), record + 16}, word_at(record), UINTPTR_MAX};

    /* On the side stack, they are not contiguous. */
    if ((uintptr_t)frame - record > 4 * PAGE)
        return false;
    while (own.link < (uintptr_t)frame + 16)
        if (!cursor_step(&own, places_find(plain_return_address(word_at(own.link - 8))).rule))
            return false;
    *at = (struct cursor){{own.sp, own.link}, own.bp, at->limit};
    return own.link == (uintptr_t)frame + 16;
}

/* A frame record gives the caller's record, but not its sp. */
INLINE bool rule_needs_libunwind(struct frame_rule rule)
{
    return rule.kind == RULE_COMPLEX || rule.kind == RULE_GUESS;
}

#endif

#endif
