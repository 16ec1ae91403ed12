/* Tables with a row for each site or frame. There may be millions, so their values go straight into the bytes
 * of packed fields, and never into arrays. */
#ifndef MEMPROF_ENCODE_PACKED_H
#define MEMPROF_ENCODE_PACKED_H

#include "base/assert.h"
#include "encode/encoder.h"

/* Rows wait in batches, since a loop over one column keeps its state in registers and its branches
 * predictable. */
enum { PACKED_BATCH = 64 };

enum { LONGEST_VARINT = 10 };

struct packed_column {
    uint8_t *start, *end;
    uint32_t repeats; /* of values[0], which are not written yet */
    bool has_indices;
    uint64_t values[1 + PACKED_BATCH]; /* the last of the batch before, then those that wait */
};

struct packed {
    const ProtobufCMessageDescriptor *descriptor;
    size_t first_field, column_count;
    uint32_t room; /* the rows that may still be written */
    uint32_t waiting;
    bool is_shortened;
    struct packed_column columns[];
};

/* For the fields of a message from the number `first_field` to its last, which must be consecutive. */
struct packed *packed_new(struct encoder *encoder, const ProtobufCMessageDescriptor *descriptor,
                          size_t first_field, size_t most_rows);

INLINE uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* For packed_add. */
void packed_write_waiting(struct packed *table);

/* Adds a value to each column. A row for which there is no room is dropped. */
#define PACKED_ADD(table, ...) \
    packed_add((table), (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

INLINE void packed_add(struct packed *table, const uint64_t *values, size_t count)
{
    uint32_t row = ++table->waiting;

    ASSERT(count == table->column_count);
#pragma GCC unroll 16
    for (size_t i = 0; i < count; i++)
        table->columns[i].values[row] = values[i];
    if (row == PACKED_BATCH)
        packed_write_waiting(table);
}

/* The message, which can be written but whose fields cannot be read. */
void *packed_finish(struct encoder *encoder, struct packed *table);

#endif
