#include "base/ranges.h"

#include "base/arena.h"
#include "base/assert.h"

/* The key is the range's last address. */
struct range_node {
    struct tree_node node;
    struct range range;
};

const struct range *ranges_from(const struct ranges *ranges, uint64_t address)
{
    const struct range_node *found = (struct range_node *)tree_at_or_above(ranges->root, address);

    return found ? &found->range : NULL;
}

const struct range *ranges_overlapping(const struct ranges *ranges, uint64_t start, uint64_t end)
{
    const struct range *range = start < end ? ranges_from(ranges, start) : NULL;

    return range && range->start < end ? range : NULL;
}

const struct range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    return ranges_overlapping(ranges, address, address + 1);
}

bool ranges_add(struct ranges *ranges, struct range range)
{
    struct range_node *added = ARENA_NEW(struct range_node);

    ASSERT(range.start < range.end && !ranges_overlapping(ranges, range.start, range.end));
    if (!added)
        return false;
    *added = (struct range_node){{.key = range.end - 1}, range};
    ranges->root = tree_insert(ranges->root, &added->node, NULL);
    ADD_OWN(ranges->count, 1);
    return true;
}

bool ranges_split(struct ranges *ranges, const struct range *range, uint64_t address, uint64_t value)
{
    struct range lower = {range->start, address, value};

    ranges_trim(range, address);
    if (ranges_add(ranges, lower))
        return true;
    ((struct range *)range)->start = lower.start;
    return false;
}

void ranges_trim(const struct range *range, uint64_t address)
{
    ASSERT(range->start < address && address < range->end);
    ((struct range *)range)->start = address;
}

static void visit_under(const struct tree_node *node, void (*visit)(const struct range *range))
{
    for (; node; node = node->above) {
        const struct range *range = &((const struct range_node *)node)->range;

        PREFETCH(node->above);
        PREFETCH(range->value);
        visit_under(node->below, visit);
        visit(range);
    }
}

void ranges_each(const struct ranges *ranges, void (*visit)(const struct range *range))
{
    visit_under(ranges->root, visit);
}

struct range ranges_take(struct ranges *ranges, const struct range *range)
{
    struct range_node *taken = (struct range_node *)((char *)range - offsetof(struct range_node, range));
    struct range copy = *range;

    ranges->root = tree_remove(ranges->root, taken->node.key, NULL);
    ADD_OWN(ranges->count, -1);
    ARENA_DELETE(taken);
    return copy;
}

uint64_t ranges_include(struct ranges *ranges, uint64_t start, uint64_t end)
{
    struct range merged = {start, end, 0};
    uint64_t before = 0;

    if (start >= end)
        return 0;
    for (const struct range *found;
         (found = ranges_from(ranges, start - (start > 0))) && found->start <= end;) {
        struct range old = ranges_take(ranges, found);

        before += old.end - old.start;
        merged = (struct range){min_u64(merged.start, old.start), max_u64(merged.end, old.end), 0};
    }
    return ranges_add(ranges, merged) ? merged.end - merged.start - before : 0;
}

uint64_t ranges_exclude(struct ranges *ranges, uint64_t start, uint64_t end)
{
    uint64_t removed = 0;

    for (const struct range *found; (found = ranges_overlapping(ranges, start, end));) {
        struct range old = ranges_take(ranges, found);

        removed += min_u64(old.end, end) - max_u64(old.start, start);
        if (old.start < start)
            ranges_add(ranges, (struct range){old.start, start, 0});
        if (old.end > end)
            ranges_add(ranges, (struct range){end, old.end, 0});
    }
    return removed;
}

void ranges_clear(struct ranges *ranges)
{
    tree_free(ranges->root, sizeof(struct range_node));
    *ranges = (struct ranges){0};
}

bool ranges_are_valid(const struct ranges *ranges)
{
    uint64_t end = 0;
    size_t count = 0;

    EACH_RANGE(range, ranges) {
        count += end <= range->start && range->start < range->end;
        end = range->end;
    }
    return count == ranges->count && tree_is_valid(ranges->root);
}
