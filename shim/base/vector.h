/* A growing array in the arena. Zeroed means empty. The caller does the locking. */
#ifndef MEMPROF_BASE_VECTOR_H
#define MEMPROF_BASE_VECTOR_H

#include "base/compiler.h"

struct vector {
    void *items;
    size_t count;
    size_t bytes; /* of the allocation */
};

/* Opens a zeroed item at `index`, which may equal the count. NULL if there is no memory. */
void *vector_insert(struct vector *vector, size_t index, size_t item_size);

void vector_remove(struct vector *vector, size_t index, size_t item_size);

/* Empties the vector and frees its memory. */
void vector_clear(struct vector *vector);

/* Appends a copy of a value of `type`. False if there is no memory. */
#define VECTOR_PUSH(vector, type, ...)                                              \
    ({                                                                              \
        type *pushed_item = vector_insert((vector), (vector)->count, sizeof(type)); \
        if (pushed_item)                                                            \
            *pushed_item = (type){__VA_ARGS__};                                     \
        pushed_item != NULL;                                                        \
    })

#define VECTOR_AT(vector, type, index) (&((type *)(vector)->items)[index])

/* Loops over pointers to the items. The loop must not add any. */
#define EACH(type, item, vector) \
    for (type *item = (vector)->items; item && item < VECTOR_AT(vector, type, (vector)->count); item++)

#endif
