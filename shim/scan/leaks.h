/* The search for leaks at exit. */
#ifndef MEMPROF_SCAN_LEAKS_H
#define MEMPROF_SCAN_LEAKS_H

#include "stack/unwind.h"

/* Lists lost host blocks and unreleased objects in the ledger. Call in exit, with the other
 * threads held and the locks of mappings, objects and the account taken. `own_stack` is the calling thread's;
 * with NULL, there is a verdict only if nothing is live. */
void leaks_find(const struct stack *own_stack);

#endif
