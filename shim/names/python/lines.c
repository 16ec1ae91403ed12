#include "names/python/lines.h"

#include "names/python/api.h"
#include "names/python/codes.h"

#include <string.h>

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
 * one. Moves on to the entry after that of `offset`, which is not before the cursor's latest. */
static void read_locations(struct line_cursor *cursor, const uint8_t *table, const uint8_t *end, long offset)
{
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG_FORM };
    struct line_cursor at = *cursor;

    for (const uint8_t *word = table + at.bytes_read; word < end && at.end <= offset;
         word += sizeof(uint64_t)) {
        for (uint64_t starts = entry_starts(word, end); starts && at.end <= offset; starts &= starts - 1) {
            const uint8_t *entry = word + __builtin_ctzll(starts) / 8;
            unsigned kind = *entry >> 3 & 15;

            if (kind == NO_COLUMNS || kind == LONG_FORM)
                at.line += read_signed_varint(entry + 1, end);
            else
                at.line += (int)(kind - ONE_LINE) * (kind - ONE_LINE < NO_COLUMNS - ONE_LINE);
            at.start = at.end;
            at.end += 2 * ((*entry & 7) + 1);
            at.bytes_read = (size_t)(entry + 1 - table);
        }
    }
    *cursor = at;
}

static int line_in_locations(struct line_cursor *kept, struct line_cursor first, const uint8_t *table,
                             size_t size, long offset)
{
    enum { LONG_TABLE = 1024 };
    struct line_cursor *cursor = size >= LONG_TABLE ? kept : &first;

    if (cursor->code_key != first.code_key || offset < cursor->start)
        *cursor = first;
    read_locations(cursor, table, table + size, offset);
    return cursor->line;
}

uint32_t python_line_at(struct line_cursor *cursor, const void *code, long offset)
{
    const void *bytes = python_pointer_at(code, python_layout.code_lines);
    /* A bytes object's basic size includes the NUL of its text. */
    const uint8_t *table =
        (const uint8_t *)bytes + *python_type_field(python.PyBytes_Type, TYPE_BASIC_SIZE) - 1;
    struct line_cursor first = {python_code_key(code),
                                .line = PYTHON_FIELD(int, code, python_layout.code_first_line)};
    int line = python_layout.minor == 10
                   ? line_in_pairs(table, table + python_length(bytes), first.line, offset)
                   : line_in_locations(cursor, first, table, python_length(bytes), offset);

    return line > 0 ? (uint32_t)line : 0;
}
