#include "names/python/objects.h"

#include "names/python/api.h"

#include <string.h>

struct characters {
    const void *first; /* NULL if they cannot be read */
    size_t count;
    unsigned width; /* in bytes */
};

/* A str has its state after its length and hash. With no GIL, the bits that can change have a byte to
 * themselves. */
static struct characters characters_of(const void *text)
{
    if (python_type_of(text) != python.PyUnicode_Type)
        return (struct characters){0};

    uint32_t state =
        PYTHON_FIELD(uint32_t, text, python_layout.object_size + 16) >> (python_layout.free_threaded ? 8 : 2);
    bool is_compact = state & 8;
    bool is_ascii = state & 16;
    const char *first = (const char *)text + (is_ascii ? python_layout.ascii_text : python_layout.other_text);

    return (struct characters){is_compact ? first : NULL, python_length(text), state & 7};
}

static uint32_t character_at(struct characters text, size_t index)
{
    return text.width == 1   ? ((const uint8_t *)text.first)[index]
           : text.width == 2 ? ((const uint16_t *)text.first)[index]
                             : ((const uint32_t *)text.first)[index];
}

/* Writes up to four bytes, and returns their number. */
static size_t put_utf8(uint32_t character, char *out)
{
    size_t length = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;

    /* Python keeps each byte of a file name that is not UTF-8 as one of these surrogates. */
    if (character < 0x80 || (character >= 0xdc80 && character <= 0xdcff)) {
        *out = (char)character;
        return 1;
    }
    for (size_t i = length - 1; i > 0; i--, character >>= 6)
        out[i] = (char)(0x80 | (character & 0x3f));
    *out = (char)(0xff00 >> length | character);
    return length;
}

void python_copy_text(const void *object, char *out, size_t size)
{
    struct characters text = characters_of(object);
    size_t length = 0;

    if (!text.first)
        out[length++] = '?';
    for (size_t i = 0; text.first && i < text.count && length + 4 < size; i++)
        length += put_utf8(character_at(text, i), out + length);
    out[length] = '\0';
}

bool python_text_ends_in(const void *object, const char *ascii)
{
    struct characters text = characters_of(object);
    size_t length = strlen(ascii);

    if (!text.first || text.count < length)
        return false;
    for (size_t i = 0; i < length; i++)
        if (character_at(text, text.count - length + i) != (unsigned char)ascii[i])
            return false;
    return true;
}

bool python_text_is(const void *text, const char *ascii)
{
    return python_length(text) == strlen(ascii) && python_text_ends_in(text, ascii);
}

/* In 3.10 the table is pairs of bytes: the length of a stretch of bytecode, and its change of line. */
static int line_in_pairs(const uint8_t *table, const uint8_t *end, int line, long offset)
{
    enum { NO_LINE = -128 };

    for (; table + 1 < end && offset >= 0; table += 2) {
        line += (int8_t)table[1] == NO_LINE ? 0 : (int8_t)table[1];
        offset -= table[0];
    }
    return line;
}

static int read_signed_varint(const uint8_t *at, const uint8_t *end)
{
    uint32_t value = 0;

    for (unsigned shift = 0; at < end && shift < 32; shift += 6) {
        value |= (uint32_t)(*at & 63) << shift;
        if (!(*at++ & 64))
            break;
    }
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/* The top bits of up to eight bytes. A module's table is long, and a branch for each byte is slow. */
INLINE uint64_t entry_starts(const uint8_t *bytes, const uint8_t *end)
{
    uint64_t word = 0;

    if (LIKELY(end - bytes >= (long)sizeof word))
        memcpy(&word, bytes, sizeof word);
    else
        memcpy(&word, bytes, (size_t)(end - bytes));
    return word & 0x8080808080808080;
}

/* From 3.11 each entry starts with a byte that has the top bit, a kind, and a length in instructions less
 * one. */
static int line_in_locations(const uint8_t *table, const uint8_t *end, int line, long offset)
{
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM };

    for (const uint8_t *word = table; word < end; word += sizeof(uint64_t)) {
        for (uint64_t starts = entry_starts(word, end); starts; starts &= starts - 1) {
            const uint8_t *entry = word + __builtin_ctzll(starts) / 8;
            unsigned kind = *entry >> 3 & 15;

            if (offset < 0)
                return line;
            if (kind == NO_COLUMNS || kind == LONG_FORM)
                line += read_signed_varint(entry + 1, end);
            else
                line += (int)(kind - ONE_LINE) * (kind - ONE_LINE < NO_COLUMNS - ONE_LINE);
            offset -= 2 * ((*entry & 7) + 1);
        }
    }
    return line;
}

uint32_t python_line_at(const void *code, long offset)
{
    const void *bytes = python_pointer_at(code, python_layout.code_lines);
    /* A bytes object's basic size includes the NUL of its text. */
    const uint8_t *table =
        (const uint8_t *)bytes + *python_type_field(python.PyBytes_Type, TYPE_BASIC_SIZE) - 1;
    int first = PYTHON_FIELD(int, code, python_layout.code_first_line);
    int line = (python_layout.minor == 10 ? line_in_pairs : line_in_locations)(
        table, table + python_length(bytes), first, offset);

    return line > 0 ? (uint32_t)line : 0;
}
