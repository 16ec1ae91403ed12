#include "stack/memo.h"

#include "base/arena.h"
#include "stack/unwind.h"

/* A deeper stack is cheaper to walk to where it meets the previous one. */
enum { CHECKED_WORD_LIMIT = 160 };

/* Recursion makes more stacks than can be remembered. So that they cost little, the trie stays
 * shallow, and only one offer in 2^OFFER_BITS is taken up: a stack that matters is soon offered again. */
enum { FORK_LIMIT = 5, OFFER_BITS = 4 };

/* A full pool starts again. Memos that come in order are fetched ahead, so they need not fit the cache. */
enum { FIRST_POOL_BYTES = 16 << 10, POOL_LIMIT = 1 << 20, POOL_LIMIT_IN_ORDER = 16 << 20 };

void memo_forget_all(struct memos *memos)
{
    map_clear(&memos->nodes);
    memos->used = memos->latest = 0;
}

static uint32_t choose_and_check(const struct memos *memos, const void *frame, uint64_t topic)
{
    enum { USUAL_SIZE = 640 };
    uint32_t node = memo_expect(memos, frame, topic, USUAL_SIZE);

    return node && memo_is_right(memo_of_node(memos, node), frame, topic) ? node : 0;
}

uint32_t memo_recall_in_order(struct memos *memos, const void *frame, uint64_t topic, uint32_t *likely_next)
{
    struct memo *latest = memos->latest ? (struct memo *)memo_of_node(memos, memos->latest) : NULL;
    uint32_t guess = latest ? latest->next.node : 0;
    bool is_guessed = guess && memo_is_right(memo_of_node(memos, guess), frame, topic);

    if (!is_guessed && latest && memo_is_right(latest, frame, topic)) {
        *likely_next = latest->next.answer;
        return latest->answer;
    }

    uint32_t node = is_guessed ? guess : choose_and_check(memos, frame, topic);

    *likely_next = 0;
    if (!node)
        return 0;

    const struct memo *memo = memo_of_node(memos, node);

    if (latest && !is_guessed)
        latest->next = (struct memo_link){node, memo->answer, memo->size};
    if (memo->next.node)
        memo_prefetch(memos, memo->next.node, memo->next.size);
    memos->latest = node;
    *likely_next = memo->next.answer;
    return memo->answer;
}

static uint16_t offset_of_word(const struct memo *memo, size_t index)
{
    return memo->groups[index / MEMO_WORDS_PER_GROUP].offsets[index % MEMO_WORDS_PER_GROUP];
}

static uintptr_t value_of_word(const struct memo *memo, size_t index)
{
    return memo->groups[index / MEMO_WORDS_PER_GROUP].values[index % MEMO_WORDS_PER_GROUP];
}

static void put_word(struct memo *memo, size_t index, uintptr_t address, uintptr_t value)
{
    struct memo_group *group = &memo->groups[index / MEMO_WORDS_PER_GROUP];

    group->offsets[index % MEMO_WORDS_PER_GROUP] = (uint16_t)((address - (memo->sp - 8)) / 8);
    group->values[index % MEMO_WORDS_PER_GROUP] = value;
}

/* libc starts a process or a thread in one way, so up to two of its outer frames follow from the next. */
static size_t implied_frames(const struct stack *stack)
{
    size_t count = 0;

    while (count < 2 && count + 2 < stack->depth && stack->frames[count + 2].location & LOCATION_IN_LIBC)
        count++;
    return count;
}

/* False if there is no memory. */
static bool make_room(struct memos *memos, size_t size)
{
    if (memos->used + size > (memos->latest ? POOL_LIMIT_IN_ORDER : POOL_LIMIT))
        memo_forget_all(memos);
    if (memos->used + size <= memos->capacity)
        return true;

    size_t capacity = max_u64(2 * memos->capacity, FIRST_POOL_BYTES);
    char *pool = arena_grow(memos->pool, memos->capacity, memos->used, capacity);

    if (!pool)
        return false;
    memos->pool = pool;
    memos->capacity = capacity;
    return true;
}

/* Writes the stack after the last memo, without taking the room yet. Returns its node, or 0 if there is no
 * memory. */
static uint64_t draft(struct memos *memos, const struct stack *stack, uint64_t topic, uint32_t answer)
{
    const struct stack_frame *innermost = &stack->frames[stack->depth];
    size_t depth = stack->depth - implied_frames(stack);
    size_t groups = round_up(depth + stack->watched_count, MEMO_WORDS_PER_GROUP) / MEMO_WORDS_PER_GROUP;
    size_t size = sizeof(struct memo) + groups * sizeof(struct memo_group);
    size_t count = 0;

    if (!make_room(memos, size))
        return 0;

    struct memo *memo = (struct memo *)(memos->pool + memos->used);
    *memo =
        (struct memo){innermost->link, innermost->needed_bp, topic, answer, (uint16_t)depth, (uint16_t)size};
    for (const struct stack_frame *frame = innermost; count < depth; frame--)
        put_word(memo, count++, frame->link - 8, frame->return_address);
    for (size_t i = 0; i < stack->watched_count; i++)
        put_word(memo, count++, (uintptr_t)stack->watched[i].address, stack->watched[i].value);
    while (count % MEMO_WORDS_PER_GROUP)
        put_word(memo, count++, innermost->link - 8, innermost->return_address);
    ASSERT(sizeof *memo + count / MEMO_WORDS_PER_GROUP * sizeof *memo->groups == memo->size);
    return memos->used + sizeof *memo;
}

/* The innermost frame whose return address tells two memos apart; 0 if none can, as when alloca
 * has put their frames at different addresses. */
static size_t first_difference(const struct memo *a, const struct memo *b)
{
    for (size_t i = 1; i < a->depth && i < b->depth && offset_of_word(a, i) == offset_of_word(b, i); i++)
        if (value_of_word(a, i) != value_of_word(b, i))
            return i;
    return 0;
}

/* Puts a fork at `frame` in the place of `node`, which goes under it. False if there is no memory. */
static bool insert_fork(struct memos *memos, uint64_t edge, uint64_t node, size_t frame)
{
    const struct memo *memo = memo_of_node(memos, node);
    uint64_t fork = (uint64_t)offset_of_word(memo, frame) << MEMO_FORK_SHIFT | (uint32_t)node;

    return map_put(&memos->nodes, memo_next_edge(fork, value_of_word(memo, frame)), node) &&
           map_put(&memos->nodes, edge, fork);
}

static bool insert(struct memos *memos, uint64_t leaf)
{
    const struct memo *memo = memo_of_node(memos, leaf);
    const uintptr_t *words = (const uintptr_t *)memo->sp - 1;
    uint64_t edge = memo_first_edge(memo->sp, words[0], memo->topic);
    unsigned forks = 0;

    for (uint64_t node; (node = map_get(&memos->nodes, edge));) {
        size_t frame = first_difference(memo, memo_of_node(memos, node));
        uint64_t fork_offset = node >> MEMO_FORK_SHIFT;

        if (!frame || forks == FORK_LIMIT)
            return false;
        if (fork_offset && fork_offset <= offset_of_word(memo, frame)) {
            edge = memo_next_edge(node, words[fork_offset]);
            forks++;
        } else if (!insert_fork(memos, edge, node, frame)) {
            return false;
        }
    }
    return map_put(&memos->nodes, edge, leaf);
}

NOINLINE void memo_remember(struct stack *stack, uint64_t topic, uint32_t answer)
{
    struct memos *memos = &stack->memos;

    if (!stack->reusable || stack->depth + stack->watched_count > CHECKED_WORD_LIMIT ||
        stack->frames[1].link - stack->frames[stack->depth].link >= 8 * UINT16_MAX)
        return;

    /* A sparse table nearly always answers at the first probe. */
    if (memos->nodes.count > memos->nodes.capacity / 4)
        map_grow(&memos->nodes);

    uint64_t leaf = draft(memos, stack, topic, answer);
    if (leaf && insert(memos, leaf))
        memos->used += memo_of_node(memos, leaf)->size;
}

void memo_offer(struct stack *stack, uint64_t topic, uint32_t answer)
{
    if (!((uint32_t)hash_mix(0, ++stack->memos.offers) >> (32 - OFFER_BITS)))
        memo_remember(stack, topic, answer);
}
