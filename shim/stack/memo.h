/* Stacks that a thread keeps coming back to. A walk is a chain of dependent look-ups; checking
 * that a remembered stack's words are still in place is a few instructions a frame.
 * The check is as strict as the walk: every word that the walk would read, and that could differ, must be the
 * same.
 *
 * The stack pointer and the innermost return address choose the memo to check. Where several
 * share those, a fork names the innermost return address in which they differ, and that
 * word chooses among them: a PATRICIA trie, with its edges in one hash table. */
#ifndef MEMPROF_STACK_MEMO_H
#define MEMPROF_STACK_MEMO_H

#include "base/map.h"

enum { MEMO_WORDS_PER_GROUP = 4, MEMO_FORK_SHIFT = 32 };

struct memo_group {
    uintptr_t values[MEMO_WORDS_PER_GROUP];
    uint16_t offsets[MEMO_WORDS_PER_GROUP]; /* in words, from the innermost return address */
};

/* What it takes to fetch a memo without reading it. */
struct memo_link {
    uint32_t node, answer, size;
};

/* Its words are the return addresses, innermost first, and then the watched words. */
struct memo {
    uintptr_t sp, needed_bp;
    uint64_t topic;
    uint32_t answer;
    uint16_t depth;
    uint16_t size;         /* in bytes, with the groups */
    struct memo_link next; /* for memo_recall_in_order; node 0 if none */
    struct memo_group groups[];
};

/* Zeroed means empty. */
struct memos {
    /* A node is where a memo ends its header in the pool. A fork has a word's offset above
     * that, and all memos under it agree with its own in the frames inside that word. */
    struct map nodes;
    char *pool;
    size_t used, capacity;
    uint64_t offers;
    uint32_t latest; /* the node that memo_recall_in_order last answered with, or 0 */
};

struct stack;

/* Remembers `answer`, which is not 0, for this topic and the stack that was just captured.
 * It declines if the stack cannot be checked cheaply. */
void memo_remember(struct stack *stack, uint64_t topic, uint32_t answer);

/* The same, now and then. */
void memo_offer(struct stack *stack, uint64_t topic, uint32_t answer);

void memo_forget_all(struct memos *memos);

INLINE uint64_t memo_first_edge(uintptr_t sp, uintptr_t return_address, uint64_t topic)
{
    return hash_mix(topic, sp) ^ return_address;
}

INLINE uint64_t memo_next_edge(uint64_t fork, uintptr_t word)
{
    return hash_mix(0, fork) ^ word;
}

INLINE const struct memo *memo_of_node(const struct memos *memos, uint64_t node)
{
    return (const struct memo *)((uintptr_t)memos->pool + (uint32_t)node - sizeof(struct memo));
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

/* The only memo that can be right for this topic and these words, as a node; or 0. */
INLINE uint64_t memo_choose(const struct memos *memos, const uintptr_t *words, uint64_t topic)
{
    uint64_t node = map_get(&memos->nodes, memo_first_edge((uintptr_t)(words + 1), words[0], topic));

    while (node >> MEMO_FORK_SHIFT)
        node = map_get(&memos->nodes, memo_next_edge(node, words[node >> MEMO_FORK_SHIFT]));
    return node;
}

/* `frame`, here and below, is __builtin_frame_address(0) of the running function whose callers are meant. */
INLINE bool memo_is_right(const struct memo *memo, const uintptr_t *frame, uint64_t topic)
{
    if (UNLIKELY(memo->sp != (uintptr_t)(frame + 2) || memo->topic != topic ||
                 (memo->needed_bp && memo->needed_bp != ~*frame)))
        return false;
    return LIKELY(memo_words_are_in_place(memo, frame + 1));
}

INLINE void memo_prefetch(const struct memos *memos, uint32_t node, size_t size)
{
    for (size_t offset = 0; offset < size + 64; offset += 64)
        PREFETCH((uintptr_t)memo_of_node(memos, node) + offset);
}

/* Chooses one, or 0, and starts to fetch its first `size` bytes. */
INLINE uint32_t memo_expect(const struct memos *memos, const void *frame, uint64_t topic, size_t size)
{
    uint32_t node = (uint32_t)memo_choose(memos, (const uintptr_t *)frame + 1, topic);

    memo_prefetch(memos, node, size);
    return node;
}

/* The answer of the node that was expected for this topic and stack, or 0 if it is not right for them. */
INLINE uint32_t memo_recall(const struct memos *memos, uint32_t node, const void *frame, uint64_t topic)
{
    if (UNLIKELY(!memo_is_right(memo_of_node(memos, node), frame, topic)))
        return 0;
    ASSUME(memo_of_node(memos, node)->answer);
    return memo_of_node(memos, node)->answer;
}

/* Both steps, for stacks that come in a fixed order, so far apart that their memos leave the cache. It starts
 * to fetch the memo that came next the last time, and puts that one's answer, or 0, in `likely_next`. */
uint32_t memo_recall_in_order(struct memos *memos, const void *frame, uint64_t topic, uint32_t *likely_next);

#endif
