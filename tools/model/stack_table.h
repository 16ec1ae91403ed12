/* The stacks of one file. Most views need few of them, so each is made when it is first asked for. */
#ifndef MEMPROF_MODEL_STACK_TABLE_H
#define MEMPROF_MODEL_STACK_TABLE_H

#include "model/stacks.h"

struct stack_table;

/* A row of a table, or with no table a stack that is made already. Zeroed means the empty stack. */
struct stack_ref {
    struct stack_table *table;
    union {
        uint32_t row;
        const struct stack *stack;
    };
};

const struct stack *stack_resolve(struct stack_ref ref);

/* Only the frames that an interpreter supplied, and only the others. A stack with no table has only the
 * latter. */
const struct stack *stack_resolve_calls(struct stack_ref ref);
const struct stack *stack_resolve_machine(struct stack_ref ref);

/* The stack_allocator of its machine frames. It makes no stack. */
const struct frame *stack_resolve_allocator(struct stack_ref ref);

/* Equal for stacks whose stack_by_name is, in any table. It costs far less than making them. */
uint64_t stack_hash_by_name(struct stack_ref ref, bool with_calls);

#endif
