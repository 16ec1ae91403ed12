/* A treap. A node's rank is a hash of its key, so the shape depends on the keys alone. */
#include "base/tree.h"

#include "base/arena.h"
#include "base/assert.h"

static uint64_t rank_of(const struct tree_node *node)
{
    return hash_mix(0, hash_pair(node->key, 0));
}

static struct tree_node *changed(struct tree_node *node, tree_summarizer *summarize)
{
    if (summarize)
        summarize(node);
    return node;
}

/* Puts the keys under that of `middle` below it, and the others above. */
static void split(struct tree_node *root, struct tree_node *middle, tree_summarizer *summarize)
{
    if (!root) {
        middle->below = middle->above = NULL;
    } else if (root->key < middle->key) {
        split(root->above, middle, summarize);
        root->above = middle->below;
        middle->below = changed(root, summarize);
    } else {
        ASSERT(root->key != middle->key);
        split(root->below, middle, summarize);
        root->below = middle->above;
        middle->above = changed(root, summarize);
    }
}

static struct tree_node *join(struct tree_node *low, struct tree_node *high, tree_summarizer *summarize)
{
    if (!low || !high)
        return low ? low : high;
    if (rank_of(low) > rank_of(high)) {
        low->above = join(low->above, high, summarize);
        return changed(low, summarize);
    }
    high->below = join(low, high->below, summarize);
    return changed(high, summarize);
}

struct tree_node *tree_insert(struct tree_node *root, struct tree_node *node, tree_summarizer *summarize)
{
    if (!root || rank_of(node) > rank_of(root)) {
        split(root, node, summarize);
        return changed(node, summarize);
    }
    ASSERT(node->key != root->key);

    struct tree_node **side = node->key < root->key ? &root->below : &root->above;

    *side = tree_insert(*side, node, summarize);
    return changed(root, summarize);
}

struct tree_node *tree_remove(struct tree_node *root, uint64_t key, tree_summarizer *summarize)
{
    ASSERT(root);
    if (key == root->key)
        return join(root->below, root->above, summarize);

    struct tree_node **side = key < root->key ? &root->below : &root->above;

    *side = tree_remove(*side, key, summarize);
    return changed(root, summarize);
}

struct tree_node *tree_at_or_below(struct tree_node *root, uint64_t key)
{
    struct tree_node *nearest = NULL;

    for (; root; root = root->key <= key ? root->above : root->below)
        nearest = root->key <= key ? root : nearest;
    return nearest;
}

struct tree_node *tree_at_or_above(struct tree_node *root, uint64_t key)
{
    struct tree_node *nearest = NULL;

    for (; root; root = root->key >= key ? root->below : root->above)
        nearest = root->key >= key ? root : nearest;
    return nearest;
}

void tree_free(struct tree_node *root, size_t size)
{
    if (!root)
        return;
    tree_free(root->below, size);
    tree_free(root->above, size);
    arena_free(root, size);
}

/* `low` and `high` are the nearest ancestors on each side, or NULL. */
static bool lies_between(const struct tree_node *node, const struct tree_node *low,
                         const struct tree_node *high)
{
    if (!node)
        return true;
    if (low && (node->key <= low->key || rank_of(node) > rank_of(low)))
        return false;
    if (high && (node->key >= high->key || rank_of(node) > rank_of(high)))
        return false;
    return lies_between(node->below, low, node) && lies_between(node->above, node, high);
}

bool tree_is_valid(const struct tree_node *root)
{
    return lies_between(root, NULL, NULL);
}
