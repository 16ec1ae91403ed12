/* Accelerator memory that a program could do without. */
#ifndef MEMPROF_ANALYSIS_WASTE_H
#define MEMPROF_ANALYSIS_WASTE_H

#include "model/profile.h"

enum waste_kind {
    WASTE_UNUSED,
    WASTE_UNREAD,
    WASTE_EARLY,
    WASTE_LATE,
    WASTE_CHURN,
    WASTE_UNKNOWN,
    WASTE_IDLE_POOL, /* its op is the pool's name */
    WASTE_KINDS
};

struct waste {
    enum waste_kind kind;
    const char *op, *name;
    const struct stack *stack;
    int64_t count, bytes;
    int64_t saving;       /* off the accelerator peak, if this one thing is changed */
    bool saving_is_bound; /* lifetimes were dropped, so the saving may be less */
    const char *process;
};

/* A GArray of them, the largest saving first, WASTE_UNKNOWN last. Empty if `profile` is NULL. */
GArray *waste_of(const struct profile *profile);

void waste_sort(GArray *waste);

const char *waste_key(enum waste_kind kind);
const char *waste_title(enum waste_kind kind);
const char *waste_advice(enum waste_kind kind);

#endif
