#include "model/wire.h"

#include "encode/packed.h"

#include <stdlib.h>

enum { VARINT = 0, FIXED_64 = 1, WITH_LENGTH = 2, FIXED_32 = 5 };

/* A column of one-byte numbers unpacks to eight times its size. */
enum { MEMORY_PER_BYTE = 16, MEMORY_FOR_ANY = 32 << 20 };

static bool skip(struct byte_span *rest, uint64_t size)
{
    if (size > rest->size)
        return false;
    rest->bytes += size;
    rest->size -= size;
    return true;
}

static bool read_varint(struct byte_span *rest, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && rest->size; shift += 7) {
        uint8_t byte = *rest->bytes;

        skip(rest, 1);
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return true;
    }
    return false;
}

bool wire_next(struct byte_span *rest, struct wire_field *field, GError **error)
{
    const uint8_t *start = rest->bytes;
    uint64_t tag;
    uint64_t size = 0;

    if (!rest->size || (error && *error))
        return false;

    bool whole = read_varint(rest, &tag);
    unsigned type = tag & 7;
    if (whole && (tag < 8 || tag > UINT32_MAX ||
                  (type != VARINT && type != FIXED_64 && type != WITH_LENGTH && type != FIXED_32)))
        return FAIL(error, "it is not a profile, or is damaged (a field has an impossible tag)");
    if (whole && (type == VARINT || type == WITH_LENGTH))
        whole = read_varint(rest, &size);
    size = type == WITH_LENGTH ? size : type == FIXED_64 ? 8 : type == FIXED_32 ? 4 : 0;

    *field = (struct wire_field){(uint32_t)(tag >> 3), type == WITH_LENGTH, {rest->bytes, size}, {start, 0}};
    if (!whole || !skip(rest, size))
        return FAIL(error, "it is cut short, or is not a profile (a field runs past the end)");
    field->whole.size = (size_t)(rest->bytes - start);
    return true;
}

void wire_append(GByteArray *out, uint32_t number, struct byte_span content)
{
    uint8_t head[2 * LONGEST_VARINT];
    const uint8_t *end = put_varint(put_varint(head, (uint64_t)number << 3 | WITH_LENGTH), content.size);

    g_byte_array_append(out, head, (guint)(end - head));
    g_byte_array_append(out, content.bytes, (guint)content.size);
}

static void *allocate_within(void *budget, size_t size)
{
    size_t *left = budget;
    size_t cost = size + 32;

    *left = cost < *left ? *left - cost : 0;
    return *left ? malloc(size) : NULL;
}

static void release(void *budget, void *memory)
{
    (void)budget;
    free(memory);
}

void *wire_unpack(const ProtobufCMessageDescriptor *type, struct byte_span bytes, GError **error)
{
    size_t budget = bytes.size * MEMORY_PER_BYTE + MEMORY_FOR_ANY;
    ProtobufCAllocator allocator = {allocate_within, release, &budget};
    void *message = protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.bytes);

    if (!message)
        (void)FAIL(error,
                   budget ? "it is damaged (its %s does not parse)"
                          : "it is damaged (its %s has a huge count of records)",
                   type->short_name);
    return message;
}

void wire_free(void *message)
{
    if (message)
        protobuf_c_message_free_unpacked(message, NULL);
}
