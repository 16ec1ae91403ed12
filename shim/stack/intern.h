/* The tree of all stacks: each frame is stored once, as its parent and its location. */
#ifndef MEMPROF_STACK_INTERN_H
#define MEMPROF_STACK_INTERN_H

#include "stack/unwind.h"

/* Forgets the interned frames, for a new ledger. */
void stack_start_interning(void);

/* Frees the index of the tree, unless another thread is using it. It is made again if it is needed. */
void stack_drop_index(void);

/* The ledger row of the captured stack's outermost `depth` machine frames, or 0 if there is no room. */
uint32_t stack_intern_machine(struct stack *stack, size_t depth);

struct interned {
    uint32_t row;
    bool is_new; /* no thread had that row before, so it is higher than any that was given earlier */
};

/* The same with the interpreter's calls. */
struct interned stack_intern(struct stack *stack, size_t depth);

#endif
