/* Tables with a row for each site or frame. There may be millions, so their values go straight into the bytes
 * of packed fields, and never into arrays. */
#ifndef MEMPROF_ENCODE_PACKED_H
#define MEMPROF_ENCODE_PACKED_H

#include "base/assert.h"
#include "encode/encoder.h"
#include "encode/shortened.h"

enum { PACKED_COLUMN_LIMIT = 13, LONGEST_VARINT = 10 };

struct packed_column {
    uint8_t *start, *end;
    uint64_t latest;
    uint32_t repeats; /* of `latest`, which are not written yet */
    bool has_indices;
};

struct packed {
    const ProtobufCMessageDescriptor *descriptor;
    size_t first_field, column_count;
    size_t room; /* the rows that may still be added */
    bool is_shortened;
    struct packed_column columns[PACKED_COLUMN_LIMIT];
};

/* For the fields of a message from the number `first_field` to its last, which must be consecutive. */
struct packed packed_new(struct encoder *encoder, const ProtobufCMessageDescriptor *descriptor,
                         size_t first_field, size_t most_rows);

INLINE uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

INLINE void packed_end_repeats(struct packed_column *column)
{
    if (column->repeats)
        column->end = put_varint(column->end, column->repeats - 1);
    column->repeats = 0;
}

INLINE void packed_add_shortened(struct packed_column *column, uint64_t value)
{
    if (value == column->latest) {
        if (++column->repeats == MOST_REPEATS)
            packed_end_repeats(column);
        return;
    }
    packed_end_repeats(column);
    column->end = put_varint(column->end, shortened_number(value, column->latest, column->has_indices));
    column->latest = value;
}

/* Adds a value to each column. Does nothing once there is no room. */
#define PACKED_ADD(table, ...) \
    packed_add((table), (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

INLINE void packed_add(struct packed *table, const uint64_t *values, size_t count)
{
    ASSERT(count == table->column_count);
    if (!table->room)
        return;
    table->room--;
    for (size_t i = 0; i < count; i++) {
        if (table->is_shortened)
            packed_add_shortened(&table->columns[i], values[i]);
        else
            table->columns[i].end = put_varint(table->columns[i].end, values[i]);
    }
}

/* The message, which can be written but whose fields cannot be read. */
void *packed_finish(struct encoder *encoder, struct packed *table);

#endif
