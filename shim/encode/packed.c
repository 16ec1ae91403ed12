#include "encode/packed.h"

enum { LONGEST_VARINT = 10 };

struct packed packed_new(struct encoder *encoder, const ProtobufCMessageDescriptor *descriptor,
                         size_t columns, size_t most_rows)
{
    struct packed table = {.descriptor = descriptor, .columns = columns, .room = most_rows};

    ASSERT(columns <= PACKED_COLUMN_LIMIT);
    /* The column's length goes in front of it. */
    for (size_t i = 0; i < columns; i++)
        table.start[i] = table.end[i] =
            (uint8_t *)scratch_room(&encoder->scratch, (most_rows + 1) * LONGEST_VARINT) + LONGEST_VARINT;
    return table;
}

/* protobuf-c writes the fields that it does not know as they are given. */
void *packed_finish(struct encoder *encoder, const struct packed *table, size_t first_field)
{
    ProtobufCMessage *message = encoder_new_message(encoder, table->descriptor);

    message->unknown_fields = SCRATCH_ARRAY(&encoder->scratch, ProtobufCMessageUnknownField, table->columns);
    for (size_t i = 0; i < table->columns && table->end[i] > table->start[i]; i++) {
        uint8_t length[LONGEST_VARINT];
        size_t size = (size_t)(table->end[i] - table->start[i]);
        size_t prefix = (size_t)(put_varint(length, size) - length);

        message->unknown_fields[message->n_unknown_fields++] =
            (ProtobufCMessageUnknownField){(uint32_t)(first_field + i), PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
                                           prefix + size, memcpy(table->start[i] - prefix, length, prefix)};
    }
    return message;
}
