/* Which blocks keep the allocator from giving free memory back. */
#ifndef MEMPROF_HEAP_PINS_H
#define MEMPROF_HEAP_PINS_H

#include "ledger/layout.h"

/* Fills the pinning site and its bytes. It reads the parts again, so no other thread may be doing that. */
void pins_find(struct ledger_resident *resident);

#endif
