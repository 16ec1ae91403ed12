/* Walking the fields of a protobuf message without unpacking it. protobuf-c needs several
 * times a file's size to unpack it whole, and merges repeated submessages in quadratic time. */
#ifndef MEMPROF_MODEL_WIRE_H
#define MEMPROF_MODEL_WIRE_H

#include "base/symbols.h"
#include "model/common.h"

#include <protobuf-c/protobuf-c.h>

struct wire_field {
    uint32_t number;
    bool is_message;          /* or a string: it has a length */
    struct byte_span content; /* if is_message */
    struct byte_span whole;   /* with its tag */
};

/* Takes the next field off `rest`. At the end, or after setting `error`, returns false. */
bool wire_next(struct byte_span *rest, struct wire_field *field, GError **error);

/* Appends a field that has a length. */
void wire_append(GByteArray *out, uint32_t number, struct byte_span content);

/* Unpacks a message, with a limit on memory that is proportional to its size. NULL, with
 * `error` set, if it is damaged. Free the result with wire_free. */
void *wire_unpack(const ProtobufCMessageDescriptor *type, struct byte_span bytes, GError **error);
void wire_free(void *message);

#endif
