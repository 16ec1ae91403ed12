/* Working memory for one encoding or leak scan, freed all at once. It takes no lock, because a
 * profile may be written from a signal handler that interrupted any other code. */
#ifndef MEMPROF_BASE_SCRATCH_H
#define MEMPROF_BASE_SCRATCH_H

#include "base/compiler.h"

#include <setjmp.h>

struct scratch {
    struct scratch_block *blocks;
    jmp_buf no_memory;
};

/* A zeroed array. When there is no memory, jumps to `no_memory` instead of returning. */
void *scratch_array(struct scratch *scratch, size_t count, size_t item_size);

#define SCRATCH_ARRAY(scratch, type, count) ((type *)scratch_array((scratch), (count), sizeof(type)))

/* The same for room of which little may be used, and which then costs no memory. */
void *scratch_room(struct scratch *scratch, size_t size);

/* A copy of a full array, with more room. Raises `capacity`, which may be 0. */
void *scratch_enlarge(struct scratch *scratch, const void *items, size_t *capacity, size_t item_size);

/* `length` bytes of `text`, and a NUL. */
char *scratch_copy_text(struct scratch *scratch, const char *text, size_t length);

void scratch_free(struct scratch *scratch);

/* A table from non-zero keys to numbers. Zeroed means empty. */
struct scratch_index {
    struct scratch_entry *entries;
    size_t capacity;
    size_t count;
};

/* The number of `key`, which is 0 if the key is new. Valid until the next call. */
uint32_t *scratch_index_slot(struct scratch *scratch, struct scratch_index *index, uint64_t key);

/* The number of `key`, or 0. */
uint32_t scratch_index_get(const struct scratch_index *index, uint64_t key);

#endif
