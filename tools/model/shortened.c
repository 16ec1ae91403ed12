/* Turns the short form of a profile's columns into the plain one. */
#include "encode/shortened.h"
#include "model/source.h"

#include "ledger/ledger.h"

static uint64_t number_at(const void *column, size_t at, bool has_indices)
{
    return has_indices ? ((const uint32_t *)column)[at] : ((const uint64_t *)column)[at];
}

static size_t rows_for(uint64_t number)
{
    return number < MOST_REPEATS ? number + 1 : 1;
}

static size_t count_rows(const void *numbers, size_t count, bool has_indices)
{
    size_t rows = 0;

    for (size_t at = 0; at < count; at++)
        rows += rows_for(number_at(numbers, at, has_indices));
    return rows;
}

/* GLib's memory is malloc's, so protobuf-c can free it. */
static void *values_of(const void *numbers, size_t rows, bool has_indices)
{
    void *values = g_malloc_n(rows, has_indices ? sizeof(uint32_t) : sizeof(uint64_t));
    uint64_t value = 0;

    for (size_t at = 0, row = 0; row < rows; at++) {
        uint64_t number = number_at(numbers, at, has_indices);

        value = number < MOST_REPEATS ? value : shortened_value(number, value, has_indices);
        for (size_t end = row + rows_for(number); row < end; row++) {
            if (has_indices)
                ((uint32_t *)values)[row] = (uint32_t)value;
            else
                ((uint64_t *)values)[row] = value;
        }
    }
    return values;
}

static bool lengthen_table(void *table, size_t most_rows, GError **error)
{
    const ProtobufCMessage *message = table;

    for (unsigned i = 0; message && i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        void **column = G_STRUCT_MEMBER_P(table, field->offset);
        size_t *count = G_STRUCT_MEMBER_P(table, field->quantifier_offset);
        bool has_indices = field->type == PROTOBUF_C_TYPE_UINT32;
        size_t rows = count_rows(*column, *count, has_indices);

        g_assert(field->label == PROTOBUF_C_LABEL_REPEATED);
        if (rows > most_rows)
            return FAIL(error, "it is damaged (its %s has a huge count of rows)",
                        message->descriptor->short_name);

        g_autofree void *numbers = *column;

        *column = values_of(numbers, rows, has_indices);
        *count = rows;
    }
    return true;
}

bool profile_lengthen(Memprof__Profile *data, GError **error)
{
    size_t sites = ledger_shapes[TABLE_SITE].limit;
    size_t growth = most_growth_rows(sites, ledger_shapes[TABLE_SERIES].limit);

    return !data->shortened ||
           (lengthen_table(data->frames, ledger_shapes[TABLE_FRAME].limit, error) &&
            lengthen_table(data->sites, sites, error) && lengthen_table(data->site_details, sites, error) &&
            lengthen_table(data->growth, growth, error));
}
