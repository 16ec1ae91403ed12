#include "objects/retains.h"

#include "ledger/store.h"

void retains_add(struct object *object, uint32_t stack)
{
    if (!object->retain_count)
        object->retains[object->retain_count++] =
            (struct retain){site_row(object->block.site)->stack, object->references};

    uint32_t index = 1;
    while (index < object->retain_count && object->retains[index].stack != stack)
        index++;
    if (index == COUNT_OF(object->retains))
        index--;
    else if (index == object->retain_count)
        object->retains[object->retain_count++] = (struct retain){stack, 0};
    object->retains[index].count++;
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

void retains_match(struct object *object, uint32_t release_stack)
{
    struct retain *best = NULL;
    uint32_t best_frame = 0;

    for (struct retain *retain = object->retains; retain < object->retains + object->retain_count; retain++) {
        uint32_t frame = shared_frame(retain->stack, release_stack);

        if (retain->count && (!best || frame > best_frame)) {
            best = retain;
            best_frame = frame;
        }
    }
    if (best && --best->count == 0 && best != object->retains)
        memmove(best, best + 1, (size_t)(object->retains + --object->retain_count - best) * sizeof *best);
}
