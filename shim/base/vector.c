#include "base/vector.h"

#include "base/arena.h"
#include "base/assert.h"

#include <string.h>

static NOINLINE bool grow(struct vector *vector, size_t item_size)
{
    size_t bytes = max_u64(vector->bytes * 2, item_size * 4);
    void *items = arena_grow(vector->items, vector->bytes, vector->count * item_size, bytes);

    if (!items)
        return false;
    vector->items = items;
    vector->bytes = bytes;
    return true;
}

void *vector_insert(struct vector *vector, size_t index, size_t item_size)
{
    ASSERT(index <= vector->count);
    if ((vector->count + 1) * item_size > vector->bytes && !grow(vector, item_size))
        return NULL;

    char *item = (char *)vector->items + index * item_size;
    if (index < vector->count)
        memmove(item + item_size, item, (vector->count - index) * item_size);
    vector->count++;
    return memset(item, 0, item_size);
}

void vector_remove(struct vector *vector, size_t index, size_t item_size)
{
    char *item = (char *)vector->items + index * item_size;

    ASSERT(index < vector->count);
    vector->count--;
    memmove(item, item + item_size, (vector->count - index) * item_size);
}

void vector_clear(struct vector *vector)
{
    arena_free(vector->items, vector->bytes);
    *vector = (struct vector){0};
}
