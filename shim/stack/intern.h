/* The tree of all stacks: each frame is stored once, as its parent and its location. */
#ifndef MEMPROF_STACK_INTERN_H
#define MEMPROF_STACK_INTERN_H

#include "stack/unwind.h"

/* Forgets the interned frames, for a new ledger. */
void stack_start_interning(void);

/* The ledger row of the captured stack's outermost `depth` machine frames, or 0 if there is no room. */
uint32_t stack_intern_machine(struct stack *stack, size_t depth);

/* The same, with the interpreter's calls. */
uint32_t stack_intern(struct stack *stack, size_t depth);

/* The same for a caller that asks once for each stack, and compares no rows. An equal stack may have another.
 */
uint32_t stack_intern_once(struct stack *stack, size_t depth);

#endif
