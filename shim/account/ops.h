/* The tree of ops, and the bytes that each holds. */
#ifndef MEMPROF_ACCOUNT_OPS_H
#define MEMPROF_ACCOUNT_OPS_H

#include "base/compiler.h"

/* What tells an op from the others under its parent. */
struct op_name {
    unsigned kind; /* an OpKind */
    const char *name;
    const char *type;       /* an operator's; else NULL */
    const char *plain_name; /* a kernel's name in format 1, where that is another; else NULL */
};

/* A new op under `parent`, or 0 if there is no room. Takes the account's lock. */
uint32_t op_add(uint32_t parent, struct op_name name, uint32_t thread);

/* Adds to the bytes held by an op and each op above it. */
void op_hold(uint32_t op, unsigned placement, int64_t bytes);

/* Whether each op comes after its parent, one level below it. */
bool ops_are_valid(void);

#endif
