#include "base/ranges.h"

size_t ranges_at_or_below(const struct vector *ranges, uint64_t address)
{
    size_t low = 0;
    size_t high = ranges->count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (VECTOR_AT(ranges, struct range, middle)->start > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct range *ranges_find(const struct vector *ranges, uint64_t address)
{
    size_t index = ranges_at_or_below(ranges, address);

    if (index == ranges->count || address >= VECTOR_AT(ranges, struct range, index)->end)
        return NULL;
    return VECTOR_AT(ranges, struct range, index);
}

bool ranges_add(struct vector *ranges, struct range range)
{
    struct range *slot = vector_insert(ranges, ranges_at_or_below(ranges, range.start), sizeof range);

    if (slot)
        *slot = range;
    return slot != NULL;
}

void ranges_remove(struct vector *ranges, uint64_t start, uint64_t value)
{
    for (size_t index = ranges_at_or_below(ranges, start); index < ranges->count; index++) {
        const struct range *range = VECTOR_AT(ranges, struct range, index);

        if (range->start != start)
            return;
        if (range->value == value) {
            vector_remove(ranges, index, sizeof *range);
            return;
        }
    }
}
