/* Stacks that a thread keeps coming back to. A walk is a chain of dependent look-ups; checking
 * that a remembered stack's words are still in place is a few instructions a frame.
 * The check is as strict as the walk: every word that the walk would read must be the same.
 *
 * The stack pointer and the innermost return address choose the memo to check. Where several
 * share those, a fork names the innermost return address in which they differ, and that
 * word chooses among them: a PATRICIA trie, with its edges in one hash table. */
#ifndef MEMPROF_STACK_MEMO_H
#define MEMPROF_STACK_MEMO_H

#include "base/map.h"

enum { MEMO_POOL_BYTES = 1 << 20, MEMO_WORDS_PER_GROUP = 4, MEMO_FORK_SHIFT = 32, MEMO_LINES_AHEAD = 10 };

struct memo_group {
    uintptr_t values[MEMO_WORDS_PER_GROUP];
    uint16_t offsets[MEMO_WORDS_PER_GROUP]; /* in words, from the innermost return address */
};

/* Its words are the return addresses, innermost first, and then the watched words. */
struct memo {
    uintptr_t sp, needed_bp;
    uint64_t topic;
    uint32_t answer;
    uint16_t depth;
    uint16_t size; /* in bytes, with the groups */
    struct memo_group groups[];
};

/* Zeroed means empty. */
struct memos {
    /* A node is where a memo ends its header in the pool. A fork has a word's offset above
     * that, and all memos under it agree with its own in the frames inside that word. */
    struct map nodes;
    size_t used;
    uint64_t offers;
    _Alignas(struct memo) char pool[MEMO_POOL_BYTES];
};

struct stack;

/* Remembers `answer`, which is not 0, for this topic and the stack that was just captured.
 * It may decline, and always does if the stack cannot be checked cheaply. */
void memo_remember(struct stack *stack, uint64_t topic, uint32_t answer);

void memo_forget_all(struct memos *memos);

INLINE uint64_t memo_first_edge(uintptr_t sp, uintptr_t return_address, uint64_t topic)
{
    return hash_mix(topic, return_address) ^ sp;
}

INLINE uint64_t memo_next_edge(uint64_t fork, uintptr_t word)
{
    return hash_mix(0, word) ^ fork;
}

INLINE const struct memo *memo_of_node(const struct memos *memos, uint64_t node)
{
    return (const struct memo *)(memos->pool + (uint32_t)node) - 1;
}

INLINE bool memo_words_are_in_place(const struct memo *memo, const uintptr_t *words)
{
    const struct memo_group *group = memo->groups;
    const void *end = (const char *)memo + memo->size;

    do {
#pragma GCC unroll 4
        for (size_t i = 0; i < MEMO_WORDS_PER_GROUP; i++)
            if (UNLIKELY(words[group->offsets[i]] != group->values[i]))
                return false;
    } while (++group != end);
    return true;
}

/* The answer for this topic and the callers of the running function whose
 * __builtin_frame_address(0) is `frame`, or 0 if none is remembered. `is_cold` says that the memo has
 * probably left the cache. */
INLINE uint32_t memo_recall(const struct memos *memos, const void *frame, uint64_t topic, bool is_cold)
{
    const uintptr_t *saved_bp = frame;
    const uintptr_t *words = saved_bp + 1;
    uintptr_t sp = (uintptr_t)(words + 1);
    uint64_t node = map_get(&memos->nodes, memo_first_edge(sp, words[0], topic));

    while (node >> MEMO_FORK_SHIFT)
        node = map_get(&memos->nodes, memo_next_edge(node, words[node >> MEMO_FORK_SHIFT]));
    if (UNLIKELY(!node))
        return 0;

    const struct memo *memo = memo_of_node(memos, node);

    for (size_t line = 1; is_cold && line < MEMO_LINES_AHEAD; line++)
        PREFETCH((uintptr_t)memo + 64 * line);
    if (UNLIKELY(memo->sp != sp || memo->topic != topic ||
                 (memo->needed_bp && memo->needed_bp != ~*saved_bp)))
        return 0;
    if (UNLIKELY(!memo_words_are_in_place(memo, words)))
        return 0;
    ASSUME(memo->answer);
    return memo->answer;
}

#endif
