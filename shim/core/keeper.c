#include "core/keeper.h"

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

void keeper_offer(struct keeper *keeper, enum ledger_table table, const void *row)
{
    uint32_t half = ledger_shapes[table].limit / 2;
    size_t size = ledger_shapes[table].row_size;

    if (store_has_room(table)) {
        store_add(table, row);
        return;
    }
    if (!keeper->smallest)
        keeper->smallest = find_smallest(table, half + 1);

    uint64_t *evicted = row_at(table, 1 + keeper->oldest);
    if (*evicted > *row_at(table, keeper->smallest)) {
        memcpy(row_at(table, keeper->smallest), evicted, size);
        keeper->smallest = 0;
    }
    memcpy(evicted, row, size);
    keeper->oldest = (keeper->oldest + 1) % half;
}
