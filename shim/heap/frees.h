/* Counting heap blocks out. heap.h has the ways in from the hooks. */
#ifndef MEMPROF_HEAP_FREES_H
#define MEMPROF_HEAP_FREES_H

#include "account/block.h"
#include "account/thread.h"

/* Counts the free of any block whose record has been taken out of the shadow. The record goes by its address:
 * a copy of one that was just written field by field would stall. */
void heap_retire(struct thread *thread, uintptr_t address, const struct block *block);

#endif
