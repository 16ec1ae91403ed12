/* Whose each resident byte is. Only one thread at a time may use this. */
#ifndef MEMPROF_HEAP_PARTS_H
#define MEMPROF_HEAP_PARTS_H

#include "heap/pages.h"
#include "ledger/layout.h"

/* Is shown a stretch of the allocator's own memory, within one region of the shadow. */
typedef void heap_visitor(const struct pages *pages, uintptr_t start, uintptr_t end);

/* Fills the bytes of `parts`. False if the kernel will not say, or the lock of mappings stays taken for that
 * long. `visit` may be NULL. */
bool parts_read(struct ledger_parts *parts, long patience_millis, heap_visitor *visit);

#endif
