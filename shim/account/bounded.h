/* Tables that would grow with the run keep their latest rows and their largest. A row's
 * size is its first word. The caller holds the lock that guards the table. */
#ifndef MEMPROF_ACCOUNT_BOUNDED_H
#define MEMPROF_ACCOUNT_BOUNDED_H

#include "ledger/ledger.h"

/* Zeroed to start. */
struct bounded_table {
    uint32_t oldest; /* in the first half of the table, a ring of the latest rows */
    bool is_heap;    /* the second half, which has the largest of the others */
};

/* Adds a copy of `row`. If the table is full, an older row that is not among the largest goes. */
void bounded_add(struct bounded_table *bounded, enum ledger_table table, const void *row);

#endif
