#include "account/bounded.h"

#include "ledger/store.h"

static uint64_t *row_at(enum ledger_table table, uint32_t index)
{
    return ledger_row(&store, table, index, ledger_shapes[table].row_size);
}

/* The second half is a heap with its smallest row first. Puts `row` at `place`, or as far under it as it
 * belongs. */
static void sink(enum ledger_table table, uint32_t place, const uint64_t *row)
{
    uint32_t half = ledger_shapes[table].limit / 2;
    size_t size = ledger_shapes[table].row_size;

    for (uint32_t child; (child = 2 * place) <= half; place = child) {
        child += child < half && *row_at(table, half + child + 1) < *row_at(table, half + child);
        if (*row <= *row_at(table, half + child))
            break;
        memcpy(row_at(table, half + place), row_at(table, half + child), size);
    }
    memcpy(row_at(table, half + place), row, size);
}

static COLD void make_heap(enum ledger_table table)
{
    uint32_t half = ledger_shapes[table].limit / 2;
    uint64_t row[sizeof(struct ledger_lifetime) / sizeof(uint64_t)]; /* the largest that is bounded */

    ASSERT(ledger_shapes[table].row_size <= sizeof row && ledger_shapes[table].limit == 2 * half + 1);
    for (uint32_t place = half / 2; place; place--)
        sink(table, place, memcpy(row, row_at(table, half + place), ledger_shapes[table].row_size));
}

void bounded_add(struct bounded_table *bounded, enum ledger_table table, const void *row)
{
    uint32_t half = ledger_shapes[table].limit / 2;

    if (store_has_room(table)) {
        store_add(table, row);
        return;
    }
    if (!bounded->is_heap)
        make_heap(table);
    bounded->is_heap = true;

    uint64_t *evicted = row_at(table, 1 + bounded->oldest);
    if (*evicted > *row_at(table, half + 1))
        sink(table, 1, evicted);
    memcpy(evicted, row, ledger_shapes[table].row_size);
    bounded->oldest = (bounded->oldest + 1) % half;
}
