#include "stack/memo.h"

#include "stack/unwind.h"

#include <string.h>

/* The pool starts with an empty memo, which matches nothing. A deeper stack is cheaper to walk
 * to where it meets the previous one. */
enum { EMPTY_WORDS = sizeof(struct memo) / sizeof(uintptr_t), CHECKED_WORD_LIMIT = 160 };

void memo_forget_all(struct memos *memos)
{
    if (memos->touched)
        memset(memos->slots, 0, sizeof memos->slots);
    memos->touched = false;
    memos->used = 0;
}

static void put_word(struct memo *memo, size_t index, uintptr_t address, uintptr_t value)
{
    struct memo_group *group = &memo->groups[index / MEMO_WORDS_PER_GROUP];

    group->offsets[index % MEMO_WORDS_PER_GROUP] = (uint16_t)((address - (memo->sp - 8)) / 8);
    group->values[index % MEMO_WORDS_PER_GROUP] = value;
}

static void remember(struct memos *memos, size_t slot, const struct stack *stack)
{
    const struct stack_frame *innermost = &stack->frames[stack->depth];
    size_t groups = (stack->depth + stack->watched_count + MEMO_WORDS_PER_GROUP - 1) / MEMO_WORDS_PER_GROUP;
    size_t words = EMPTY_WORDS + groups * sizeof(struct memo_group) / sizeof(uintptr_t);
    size_t count = 0;

    if (EMPTY_WORDS + memos->used + words > MEMO_POOL_WORDS)
        memo_forget_all(memos);

    struct memo *memo = (struct memo *)(memos->pool + EMPTY_WORDS + memos->used);
    *memo = (struct memo){innermost->sp, innermost->needed_bp, innermost->hash, {0}, groups};
    for (const struct stack_frame *frame = innermost; frame > stack->frames; frame--)
        put_word(memo, count++, frame->sp - 8, frame->return_address);
    for (size_t i = 0; i < stack->watched_count; i++)
        put_word(memo, count++, (uintptr_t)stack->watched[i].address, stack->watched[i].value);
    while (count % MEMO_WORDS_PER_GROUP)
        put_word(memo, count++, innermost->sp - 8, innermost->return_address);

    memos->slots[slot].start = (uint16_t)(EMPTY_WORDS + memos->used);
    memos->used += (uint32_t)words;
}

void memo_offer(struct memos *memos, size_t slot, const struct stack *stack)
{
    const struct stack_frame *innermost = &stack->frames[stack->depth];

    if (!stack->reusable || stack->depth + stack->watched_count > CHECKED_WORD_LIMIT ||
        stack->frames[1].sp - innermost->sp >= 8 * UINT16_MAX)
        return;
    if (memos->slots[slot].candidate == (uint16_t)innermost->hash)
        remember(memos, slot, stack);
    else
        memos->slots[slot].candidate = (uint16_t)innermost->hash;
    memos->touched = true;
}
