/* The rows of a summary's tables. Each is found by a pair of interned pointers. */
#ifndef MEMPROF_ANALYSIS_ROWS_H
#define MEMPROF_ANALYSIS_ROWS_H

#include "analysis/tally.h"

/* The start of every row, and the whole of a thread's, a kernel's and a driver call's. */
struct row {
    const void *key[2];
    const char *title; /* its name; for an op its path, and for a site or a piece its op */
    struct tally self;
};

struct op_row {
    struct row row;
    const char *name;
    const char *type;          /* NULL if it has none */
    const struct frame *frame; /* of a row that is a source line */
    struct op_row *parent;
    GPtrArray *children; /* NULL if there are none */
    bool is_scope;       /* or a kernel: it has executions and time. Else its calls are its allocations. */
    struct tally inclusive;

    /* The peaks that the shim measured for a scope, and their sum over threads in the process being added. */
    int64_t scope_least[PLACEMENTS], scope_most[PLACEMENTS];
    const void *process;
    int64_t thread_peaks[PLACEMENTS];
};

/* Whether its calls are executions. A function's are only its allocations. */
static inline bool op_has_executions(const struct op_row *op)
{
    return op->is_scope || (tally_of(&op->row.self, CALLS) && !tally_of(&op->row.self, ALLOCS));
}

struct space_row {
    struct row row;
    bool estimated, has_mappings;
    const char *api, *object, *device;
    unsigned placement, role;
    int64_t peak;     /* as the shim measured it */
    int64_t reserved; /* the most that its driver had set aside for it; 0 if unknown */
};

/* Whether the spaces of a role have bytes in the sums. */
static inline bool role_is_summed(unsigned role)
{
    return role == ROLE_OWNED || role == ROLE_POOLED;
}

/* One op's pieces of a pool. */
struct piece_row {
    struct row row;
    const struct space_row *space;
};

/* One stack in one space. It has the op and the object's name of the part with the most bytes. */
struct site_row {
    struct row row;
    const struct space_row *space;
    const struct stack *stack;
    const char *name;
    int64_t op_bytes, leaked_bytes;
    bool has_other_ops;
};

struct rows {
    GPtrArray *all; /* in the order of their making, until a view sorts them */
    GHashTable *index;
    size_t row_size;
    struct row *latest; /* to be placed, as the next mostly is again */
};

/* `free_row` frees what a row owns, and the row. */
void rows_init(struct rows *rows, size_t row_size, GDestroyNotify free_row);
void rows_clear(struct rows *rows);

/* NULL if there is no such row. */
void *rows_find(const struct rows *rows, const void *key, const void *second_key);

/* The row with these keys. If it is new, it is zeroed but for `title`. */
void *rows_place(struct rows *rows, const char *title, const void *key, const void *second_key);

/* The op with this path, made under `parent` if it is new. Its keys are `path` and NULL. */
struct op_row *rows_place_op(struct rows *ops, struct op_row *parent, const char *name, const char *path);

/* Frees an op that has no children. */
void rows_remove_op(struct rows *ops, struct op_row *op);

void op_row_free(void *op);

#endif
