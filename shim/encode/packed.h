/* Tables with a row for each site or frame. There may be millions, so their values go straight into the bytes
 * of packed fields, and never into arrays. */
#ifndef MEMPROF_ENCODE_PACKED_H
#define MEMPROF_ENCODE_PACKED_H

#include "base/assert.h"
#include "encode/encoder.h"

enum { PACKED_COLUMN_LIMIT = 13 };

struct packed {
    const ProtobufCMessageDescriptor *descriptor;
    size_t columns, room; /* the rows that may still be added */
    uint8_t *start[PACKED_COLUMN_LIMIT], *end[PACKED_COLUMN_LIMIT];
};

/* For `columns` fields of a message, with consecutive numbers. */
struct packed packed_new(struct encoder *encoder, const ProtobufCMessageDescriptor *descriptor,
                         size_t columns, size_t most_rows);

INLINE uint8_t *put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* Adds a value to each column. Does nothing once there is no room. */
#define PACKED_ADD(table, ...) \
    packed_add((table), (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

INLINE void packed_add(struct packed *table, const uint64_t *values, size_t count)
{
    ASSERT(count == table->columns);
    if (!table->room)
        return;
    table->room--;
    for (size_t i = 0; i < count; i++)
        table->end[i] = put_varint(table->end[i], values[i]);
}

/* The message, which can be written but whose fields cannot be read. `first_field` is the first column's
 * number. */
void *packed_finish(struct encoder *encoder, const struct packed *table, size_t first_field);

#endif
