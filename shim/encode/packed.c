#include "encode/packed.h"

struct packed packed_new(struct encoder *encoder, const ProtobufCMessageDescriptor *descriptor,
                         size_t first_field, size_t most_rows)
{
    struct packed table = {descriptor, first_field, descriptor->n_fields - (first_field - 1), most_rows,
                           encoder->profile.shortened};

    ASSERT(table.column_count <= PACKED_COLUMN_LIMIT);
    for (size_t i = 0; i < table.column_count; i++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[first_field - 1 + i];
        /* The column's length goes in front of it. */
        uint8_t *start =
            (uint8_t *)scratch_room(&encoder->scratch, (most_rows + 1) * LONGEST_VARINT) + LONGEST_VARINT;

        ASSERT(field->id == first_field + i);
        table.columns[i] =
            (struct packed_column){start, start, .has_indices = field->type == PROTOBUF_C_TYPE_UINT32};
    }
    return table;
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

    message->unknown_fields =
        SCRATCH_ARRAY(&encoder->scratch, ProtobufCMessageUnknownField, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        struct packed_column *column = &table->columns[i];

        packed_end_repeats(column);
        if (column->end > column->start)
            message->unknown_fields[message->n_unknown_fields++] = field_of(column, table->first_field + i);
    }
    return message;
}
