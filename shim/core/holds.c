#include "core/holds.h"

#include "ledger/store.h"

void holds_add(struct object *object, uint32_t stack)
{
    if (!object->hold_count)
        object->holds[object->hold_count++] =
            (struct hold){site_row(object->block.site)->stack, object->references};

    uint32_t index = 1;
    while (index < object->hold_count && object->holds[index].stack != stack)
        index++;
    if (index == COUNT_OF(object->holds))
        index--;
    else if (index == object->hold_count)
        object->holds[object->hold_count++] = (struct hold){stack, 0};
    object->holds[index].count++;
}

/* A parent's row is lower than its children's, so a higher result is a longer shared part. */
static uint32_t shared_frame(uint32_t a, uint32_t b)
{
    while (a != b) {
        if (a > b)
            a = frame_row(a)->parent;
        else
            b = frame_row(b)->parent;
    }
    return a;
}

void holds_match(struct object *object, uint32_t release_stack)
{
    struct hold *best = NULL;
    uint32_t best_frame = 0;

    for (struct hold *hold = object->holds; hold < object->holds + object->hold_count; hold++) {
        uint32_t frame = shared_frame(hold->stack, release_stack);

        if (hold->count && (!best || frame > best_frame)) {
            best = hold;
            best_frame = frame;
        }
    }
    if (best && --best->count == 0 && best != object->holds)
        memmove(best, best + 1, (size_t)(object->holds + --object->hold_count - best) * sizeof *best);
}
