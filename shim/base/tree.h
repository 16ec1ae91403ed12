/* An ordered set of nodes with distinct keys, in which each operation takes logarithmic time. A node is the
 * first member of its owner's struct. NULL is the empty tree. The caller does the locking. */
#ifndef MEMPROF_BASE_TREE_H
#define MEMPROF_BASE_TREE_H

#include "base/compiler.h"

struct tree_node {
    struct tree_node *below, *above;
    uint64_t key;
};

/* Recomputes what a node says about its subtree, from its children. NULL if nodes say nothing. */
typedef void tree_summarizer(struct tree_node *node);

/* Each returns the new root. The key of an inserted node must not be there yet, and a removed key must. */
struct tree_node *tree_insert(struct tree_node *root, struct tree_node *node, tree_summarizer *summarize);
struct tree_node *tree_remove(struct tree_node *root, uint64_t key, tree_summarizer *summarize);

/* The node with the nearest key on that side, or NULL. */
struct tree_node *tree_at_or_below(struct tree_node *root, uint64_t key);
struct tree_node *tree_at_or_above(struct tree_node *root, uint64_t key);

/* Gives every node, of `size` bytes, back to the arena. */
void tree_free(struct tree_node *root, size_t size);

/* Whether the keys are in order and the shape is the balanced one. Takes linear time. */
bool tree_is_valid(const struct tree_node *root);

#endif
