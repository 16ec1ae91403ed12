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
