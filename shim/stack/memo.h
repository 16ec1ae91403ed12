/* Stacks that a thread keeps coming back to. A walk is a chain of dependent loads, but checking
 * that a remembered stack's words are still in place is not, and is several times faster.
 * The check is as strict as the walk: every word that the walk would read must be the same. */
#ifndef MEMPROF_STACK_MEMO_H
#define MEMPROF_STACK_MEMO_H

#include "base/compiler.h"

enum { MEMO_SLOTS = 4096, MEMO_POOL_WORDS = 1 << 16, MEMO_WORDS_PER_GROUP = 4 };

struct memo_group {
    uintptr_t values[MEMO_WORDS_PER_GROUP];
    uint16_t offsets[MEMO_WORDS_PER_GROUP]; /* in words, from the innermost return address */
};

/* What the caller last worked out from a stack, kept beside it to save a second look-up. */
struct stack_note {
    uint32_t key, value;
};

struct stack_identity {
    uint64_t hash;
    struct stack_note *note; /* zeroed at first; NULL if the stack is not remembered */
};

struct memo {
    uintptr_t sp, needed_bp;
    uint64_t hash;
    struct stack_note note;
    size_t group_count;
    struct memo_group groups[];
};

/* Zeroed means empty. */
struct memos {
    uint32_t used;
    bool touched;
    struct {
        uint16_t start;     /* in the pool; 0 for none */
        uint16_t candidate; /* a stack is remembered the second time in a row that it misses here */
    } slots[MEMO_SLOTS];
    uintptr_t pool[MEMO_POOL_WORDS];
};

struct stack;

/* Offers the stack that was just captured. */
void memo_offer(struct memos *memos, size_t slot, const struct stack *stack);

void memo_forget_all(struct memos *memos);

/* The remembered stack if it is the current one, else NULL. */
INLINE struct memo *memo_recall(struct memos *memos, size_t slot, uintptr_t sp, uintptr_t bp)
{
    struct memo *memo = (struct memo *)(memos->pool + memos->slots[slot].start);
    const uintptr_t *words = (const uintptr_t *)sp - 1;
    uintptr_t difference = 0;

    for (size_t line = 1; line < 4; line++)
        __builtin_prefetch((const char *)memo + 64 * line);
    if (memo->sp != sp || (memo->needed_bp && memo->needed_bp != ~bp))
        return NULL;
    for (const struct memo_group *group = memo->groups; group < memo->groups + memo->group_count; group++)
        difference |=
            (words[group->offsets[0]] ^ group->values[0]) | (words[group->offsets[1]] ^ group->values[1]) |
            (words[group->offsets[2]] ^ group->values[2]) | (words[group->offsets[3]] ^ group->values[3]);
    return difference ? NULL : memo;
}

#endif
