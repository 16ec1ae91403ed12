/* The tree holds the points at which the depth, the number of ranges above the line, changes. Free stretches
 * are those of depth 0, which is the least there can be, so each subtree sums up its shallowest stretches. */
#include "base/coverage.h"

#include "base/arena.h"

/* Of the stretches between some adjacent edges. Depths are relative to that before the first edge. */
struct stretches {
    uint64_t first, last;
    int64_t final_depth;
    int64_t least_depth; /* INT64_MAX if there is only one edge */
    uint64_t length_at_least, longest_at_least;
};

struct edge {
    struct tree_node node;
    int64_t change; /* never 0 */
    struct stretches subtree;
};

static void include(struct stretches *all, int64_t depth, uint64_t length, uint64_t longest)
{
    if (depth < all->least_depth) {
        all->least_depth = depth;
        all->length_at_least = all->longest_at_least = 0;
    }
    if (depth == all->least_depth) {
        all->length_at_least += length;
        all->longest_at_least = max_u64(all->longest_at_least, longest);
    }
}

static struct stretches joined(struct stretches low, struct stretches high)
{
    include(&low, low.final_depth, high.first - low.last, high.first - low.last);
    if (high.least_depth != INT64_MAX)
        include(&low, low.final_depth + high.least_depth, high.length_at_least, high.longest_at_least);
    low.last = high.last;
    low.final_depth += high.final_depth;
    return low;
}

static void summarize(struct tree_node *node)
{
    struct edge *edge = (struct edge *)node;

    edge->subtree = (struct stretches){node->key, node->key, edge->change, INT64_MAX, 0, 0};
    if (node->below)
        edge->subtree = joined(((struct edge *)node->below)->subtree, edge->subtree);
    if (node->above)
        edge->subtree = joined(edge->subtree, ((struct edge *)node->above)->subtree);
}

static bool change_depth_at(struct coverage *coverage, uint64_t point, int change)
{
    struct edge *edge = (struct edge *)tree_at_or_below(coverage->edges, point);

    if (edge && edge->node.key == point) {
        coverage->edges = tree_remove(coverage->edges, point, summarize);
    } else if (!(edge = ARENA_NEW(struct edge))) {
        coverage_clear(coverage);
        return false;
    }
    edge->node.key = point;
    edge->change += change;
    if (edge->change)
        coverage->edges = tree_insert(coverage->edges, &edge->node, summarize);
    else
        ARENA_DELETE(edge);
    return true;
}

bool coverage_add(struct coverage *coverage, uint64_t start, uint64_t end)
{
    return start >= end || (change_depth_at(coverage, start, 1) && change_depth_at(coverage, end, -1));
}

bool coverage_remove(struct coverage *coverage, uint64_t start, uint64_t end)
{
    return start >= end || (change_depth_at(coverage, start, -1) && change_depth_at(coverage, end, 1));
}

struct coverage_measure coverage_measure(const struct coverage *coverage, uint64_t length)
{
    if (!coverage->edges)
        return (struct coverage_measure){0, length};

    const struct stretches *all = &((const struct edge *)coverage->edges)->subtree;
    bool has_holes = all->least_depth == 0;
    uint64_t longest_outside = max_u64(all->first, minus_or_zero(length, all->last));

    return (struct coverage_measure){all->last - all->first - (has_holes ? all->length_at_least : 0),
                                     max_u64(longest_outside, has_holes ? all->longest_at_least : 0)};
}

void coverage_clear(struct coverage *coverage)
{
    tree_free(coverage->edges, sizeof(struct edge));
    coverage->edges = NULL;
}
