#include "analysis/steps.h"

static uint64_t before(const uint64_t *column, size_t row)
{
    return row ? column[row - 1] : 0;
}

struct step_row step_row_at(const Memprof__Steps *steps, size_t row)
{
    return (struct step_row){
        .first = (int64_t)(row * steps->per_row + 1),
        .last = (int64_t)MIN((row + 1) * steps->per_row, steps->count),
        .start_nanos = before(steps->end_nanos, row),
        .end_nanos = steps->end_nanos[row],
        .allocated = {(int64_t)(steps->host_bytes[row] - before(steps->host_bytes, row)),
                      (int64_t)(steps->accelerator_bytes[row] - before(steps->accelerator_bytes, row))},
        .live = {(int64_t)steps->host_live[row], (int64_t)steps->accelerator_live[row]},
    };
}
