/* The tables of a summary, whose rows are found by a pair of interned pointers. */
#ifndef MEMPROF_ANALYSIS_ROWS_H
#define MEMPROF_ANALYSIS_ROWS_H

#include "analysis/tally.h"

/* Every kind of row but a device. Texts that do not apply are empty or NULL. */
struct row {
    const char *name;
    struct tally self;

    /* An op. */
    const char *path;
    struct row *parent;
    GPtrArray *children;
    bool is_scope; /* or a kernel: it has executions and time */
    struct tally inclusive;
    int64_t calls; /* for an allocating function, its allocations */
    int64_t launches;
    int64_t nanos[PLACEMENTS], inclusive_nanos[PLACEMENTS];
    int64_t tf[TF_SUMS], inclusive_tf[TF_SUMS];

    /* A space, or a site in one. For a site, `path` is the op with most of its bytes, and
     * `name` that of one of its objects. */
    const char *api, *object, *device;
    unsigned placement, role;
    const struct row *space;
    const struct stack *stack;
    int64_t op_bytes, leaked_bytes;
    bool has_other_ops;

    /* The peaks that the shim measured for a scope, over threads, in the process being added. */
    const void *process;
    int64_t thread_peaks[PLACEMENTS], scope_least[PLACEMENTS], scope_most[PLACEMENTS];
};

struct rows {
    GPtrArray *all; /* in the order of their making, until a view sorts them */
    GHashTable *index;
};

void rows_init(struct rows *rows);
void rows_clear(struct rows *rows);

/* NULL if there is no such row. */
struct row *rows_find(const struct rows *rows, const void *key, const void *second_key);

/* The row with these keys, made with `name` if it is new. */
struct row *rows_place(struct rows *rows, const char *name, const void *key, const void *second_key);

/* The op with this path, made under `parent` if it is new. Its keys are `path` and NULL. */
struct row *rows_place_op(struct rows *ops, struct row *parent, const char *name, const char *path);

/* Frees an op that has no children. */
void rows_remove_op(struct rows *ops, struct row *op);

#endif
