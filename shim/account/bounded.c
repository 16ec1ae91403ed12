#include "account/bounded.h"

#include "ledger/store.h"

static uint64_t *row_at(enum ledger_table table, uint32_t index)
{
    return ledger_row(&store, table, index, ledger_shapes[table].row_size);
}

static uint32_t find_smallest(enum ledger_table table, uint32_t first)
{
    uint32_t smallest = first;

    for (uint32_t index = first; index < ledger_shapes[table].limit; index++)
        if (*row_at(table, index) < *row_at(table, smallest))
            smallest = index;
    return smallest;
}

void bounded_add(struct bounded_table *bounded, enum ledger_table table, const void *row)
{
    uint32_t half = ledger_shapes[table].limit / 2;
    size_t size = ledger_shapes[table].row_size;

    if (store_has_room(table)) {
        store_add(table, row);
        return;
    }
    if (!bounded->smallest)
        bounded->smallest = find_smallest(table, half + 1);

    uint64_t *evicted = row_at(table, 1 + bounded->oldest);
    if (*evicted > *row_at(table, bounded->smallest)) {
        memcpy(row_at(table, bounded->smallest), evicted, size);
        bounded->smallest = 0;
    }
    memcpy(evicted, row, size);
    bounded->oldest = (bounded->oldest + 1) % half;
}
