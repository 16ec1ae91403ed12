/* The tree of all stacks: each frame is stored once, as its parent and its location. */
#ifndef MEMPROF_STACK_INTERN_H
#define MEMPROF_STACK_INTERN_H

#include "stack/unwind.h"

/* Forgets the interned frames, for a new ledger. */
void stack_start_interning(void);

/* The ledger row of the captured stack's outermost `depth` machine frames, or 0 if there is no room. */
uint32_t stack_intern_machine(struct stack *stack, size_t depth);

/* Interns all its machine frames, and says whether they are the first of their kind on any thread. */
bool stack_intern_as_new(struct stack *stack);

/* The row of the outermost `depth` machine frames, with the interpreter's calls. */
uint32_t stack_intern(struct stack *stack, size_t depth);

/* The same for a caller that asks once for each stack, and compares no rows. An equal stack may have another.
 */
uint32_t stack_intern_once(struct stack *stack, size_t depth);

#endif
