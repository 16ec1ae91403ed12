#include "encode/packed.h"

#include "encode/shortened.h"

#include <endian.h>

struct packed *packed_new(struct encoder *encoder, const ProtobufCMessageDescriptor *descriptor,
                          size_t first_field, size_t most_rows)
{
    size_t count = descriptor->n_fields - (first_field - 1);
    struct packed *table =
        scratch_array(&encoder->scratch, 1, sizeof *table + count * sizeof *table->columns);

    *table =
        (struct packed){descriptor, first_field, count, (uint32_t)most_rows, 0, encoder->profile.shortened};
    for (size_t i = 0; i < count; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[first_field - 1 + i];
        struct packed_column *column = &table->columns[i];

        ASSERT(field->id == first_field + i);
        /* The column's length goes in front of it. */
        column->start = column->end =
            (uint8_t *)scratch_room(&encoder->scratch, (most_rows + 1) * LONGEST_VARINT) + LONGEST_VARINT;
        column->has_indices = field->type == PROTOBUF_C_TYPE_UINT32;
    }
    return table;
}

/* Lengths come in no order that a branch could learn. It may write three bytes past the end. */
INLINE uint8_t *put_value(uint8_t *out, uint64_t value)
{
    static const uint32_t marks[] = {0, 0x80, 0x8080}; /* each says that a byte follows */

    if (UNLIKELY(value >= 1 << 21))
        return put_varint(out, value);

    size_t more = (size_t)(value >= 1 << 7) + (value >= 1 << 14);
    uint32_t bytes = htole32((uint32_t)(value + (value & ~0x7fU) + 2 * (value & ~0x3fffU)) | marks[more]);

    memcpy(out, &bytes, sizeof bytes);
    return out + 1 + more;
}

INLINE uint8_t *put_repeats(uint8_t *out, size_t repeats)
{
    for (; UNLIKELY(repeats > MOST_REPEATS); repeats -= MOST_REPEATS)
        *out++ = MOST_REPEATS - 1;
    *out = (uint8_t)(repeats - 1);
    return out + (repeats != 0);
}

/* Lists the rows whose value is not the one before. No branch could learn those either. */
INLINE size_t list_changes(const uint64_t *values, size_t count, uint8_t *rows)
{
    size_t changes = 0;

    if (memcmp(values, values + 1, count * sizeof *values) == 0)
        return 0;
#pragma GCC unroll 4
    for (size_t row = 1; row <= count; row++) {
        rows[changes] = (uint8_t)row;
        changes += values[row] != values[row - 1];
    }
    return changes;
}

INLINE void write_shortened(struct packed_column *column, size_t count, bool has_indices)
{
    const uint64_t *values = column->values;
    uint8_t rows[PACKED_BATCH];
    size_t changes = list_changes(values, count, rows);
    uint8_t *out = column->end;
    size_t unwritten = 1 - (size_t)column->repeats; /* the first such row; it may be of an earlier batch */

    for (const uint8_t *next = rows; next < rows + changes; next++) {
        size_t row = *next;

        out = put_repeats(out, row - unwritten);
        out = put_value(out, shortened_number(values[row], values[row - 1], has_indices));
        unwritten = row + 1;
    }
    column->end = out;
    column->repeats = (uint32_t)(count + 1 - unwritten);
    column->values[0] = values[count];
}

static void write_plain(struct packed_column *column, size_t count)
{
    uint8_t *out = column->end;

    for (size_t row = 1; row <= count; row++)
        out = put_value(out, column->values[row]);
    column->end = out;
}

NOINLINE void packed_write_waiting(struct packed *table)
{
    uint32_t count = (uint32_t)min_u64(table->waiting, table->room);

    for (struct packed_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (!table->is_shortened)
            write_plain(column, count);
        else if (column->has_indices)
            write_shortened(column, count, true);
        else
            write_shortened(column, count, false);
    }
    table->room -= count;
    table->waiting = 0;
}

static ProtobufCMessageUnknownField field_of(const struct packed_column *column, size_t number)
{
    uint8_t length[LONGEST_VARINT];
    size_t size = (size_t)(column->end - column->start);
    size_t prefix = (size_t)(put_varint(length, size) - length);

    return (ProtobufCMessageUnknownField){(uint32_t)number, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
                                          prefix + size, memcpy(column->start - prefix, length, prefix)};
}

/* protobuf-c writes the fields that it does not know as they are given. */
void *packed_finish(struct encoder *encoder, struct packed *table)
{
    ProtobufCMessage *message = encoder_new_message(encoder, table->descriptor);

    packed_write_waiting(table);
    message->unknown_fields =
        SCRATCH_ARRAY(&encoder->scratch, ProtobufCMessageUnknownField, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        struct packed_column *column = &table->columns[i];

        if (column->repeats)
            column->end = put_repeats(column->end, column->repeats);
        if (column->end > column->start)
            message->unknown_fields[message->n_unknown_fields++] = field_of(column, table->first_field + i);
    }
    return message;
}
