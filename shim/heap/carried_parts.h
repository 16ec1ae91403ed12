/* The kernel takes a tenth of a second to describe ten thousand mappings. If only their own pages have
 * changed, which the account knows, the parts of RSS follow from an earlier reading. One thread at a time may
 * use this. */
#ifndef MEMPROF_HEAP_CARRIED_PARTS_H
#define MEMPROF_HEAP_CARRIED_PARTS_H

#include "ledger/layout.h"

/* Call with each reading that the kernel gave, and with zeros for a new ledger. */
void carried_parts_start_from(const struct ledger_parts *reading);

/* Fills the bytes of `parts` for this RSS. False if there are too few mappings to repay it, or more than 3%
 * of that has changed outside the mappings, as they were last read. What the heap does not account for counts
 * as unexplained. */
bool carried_parts_get(struct ledger_parts *parts, uint64_t rss);

#endif
