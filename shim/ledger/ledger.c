#include "ledger/ledger.h"

#define SHAPE(id, row, limit) [TABLE_##id] = {#row, sizeof(struct ledger_##row), limit},
const struct ledger_table_shape ledger_shapes[TABLE_COUNT] = {LEDGER_TABLES(SHAPE)};

const union ledger_any_row ledger_zero_row;

const struct ledger_site ledger_single_kind = {SINGLE_KIND};

_Static_assert(sizeof(struct ledger_site) == 128, "a site is two cache lines");

uint32_t ledger_index_of(const struct ledger *ledger, enum ledger_table table, const void *row)
{
    size_t size = ledger_shapes[table].row_size;

    for (unsigned chunk = 0; chunk < CHUNK_LIMIT; chunk++) {
        uintptr_t offset = (uintptr_t)row - (uintptr_t)ledger->chunks[table][chunk];

        if (offset < ledger_chunk_rows(chunk) * size)
            return ledger_chunk_start(chunk) + (uint32_t)(offset / size);
    }
    return 0;
}

const char *ledger_read_text(const struct ledger *ledger, uint32_t index)
{
    const char *text = ledger_read_row(ledger, TABLE_TEXT, index, sizeof(struct ledger_text));

    if (!*text)
        return "";

    size_t room = (ledger_chunk_end(TABLE_TEXT, ledger_chunk_of(index)) - index) * sizeof(struct ledger_text);
    return memchr(text, '\0', min_u64(room, TEXT_LIMIT)) ? text : "";
}

/* Adds the table's bytes to `claimed`, so that chunks which overlap cannot multiply the work. */
static const char *locate_chunks(struct ledger *ledger, enum ledger_table table, size_t size, size_t *claimed)
{
    uint32_t *count = &ledger->header->counts[table];

    if (*count > ledger_shapes[table].limit)
        return "a table has more rows than the limit";
    if (*count == 1 && !ledger_starts_with_rows(table))
        return NULL;
    for (unsigned chunk = 0; ledger_chunk_start(chunk) < *count; chunk++) {
        uint64_t offset = ledger->header->chunk_offsets[table][chunk];
        uint64_t bytes = ledger_chunk_bytes(table, chunk);

        if (!offset && ledger->header->process.gaps & 1U << GAP_LEDGER_DETACHED) {
            *count = ledger_chunk_start(chunk);
            break;
        }
        if (offset < sizeof *ledger->header || offset % 64)
            return "a table starts at an impossible offset";
        *claimed += bytes;
        if (offset > size || bytes > size - offset || *claimed > size)
            return "the file is cut short";
        ledger->chunks[table][chunk] = (char *)ledger->header + offset;
    }
    return NULL;
}

const char *ledger_open_copy(struct ledger *ledger, void *bytes, size_t size)
{
    const char *problem = NULL;
    size_t claimed = 0;

    *ledger = (struct ledger){.header = bytes};
    if (size < sizeof *ledger->header)
        return "the file is cut short";
    if (ledger->header->version != LEDGER_VERSION || ledger->header->header_size != sizeof *ledger->header)
        return "it was written by another version of memprof";
    for (enum ledger_table table = 0; table < TABLE_COUNT && !problem; table++)
        problem = locate_chunks(ledger, table, size, &claimed);
    return problem;
}
