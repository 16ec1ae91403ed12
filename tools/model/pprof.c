#include "model/pprof.h"

#include "pprof.pb-c.h"

#include <gio/gio.h>

enum { VALUES = 4, LABELS = 2 };

/* Concatenated messages merge, so each record is packed as a profile of its own once it is known. */
struct pprof {
    GOutputStream *memory, *compressed;
    GHashTable *strings, *locations;
};

static void emit(struct pprof *pprof, Pprof__Profile part)
{
    part.base = ((Pprof__Profile)PPROF__PROFILE__INIT).base;

    g_autofree uint8_t *bytes = g_malloc(pprof__profile__get_packed_size(&part));
    g_output_stream_write_all(pprof->compressed, bytes, pprof__profile__pack(&part, bytes), NULL, NULL, NULL);
}

static int64_t string_index(struct pprof *pprof, const char *text)
{
    gpointer index;

    if (!g_hash_table_lookup_extended(pprof->strings, text, NULL, &index)) {
        index = GUINT_TO_POINTER(g_hash_table_size(pprof->strings));
        g_hash_table_insert(pprof->strings, (void *)text, index);
        emit(pprof, (Pprof__Profile){.n_string_table = 1, .string_table = (char **)&text});
    }
    return GPOINTER_TO_UINT(index);
}

static uint64_t location_id(struct pprof *pprof, const struct frame *frame)
{
    uint64_t id = GPOINTER_TO_UINT(g_hash_table_lookup(pprof->locations, frame));
    Pprof__Function function = PPROF__FUNCTION__INIT;
    Pprof__Location location = PPROF__LOCATION__INIT;
    Pprof__Line line = PPROF__LINE__INIT;

    if (id)
        return id;
    function.id = location.id = line.function_id = g_hash_table_size(pprof->locations) + 1;
    g_hash_table_insert(pprof->locations, (void *)frame, GUINT_TO_POINTER(location.id));
    function.name = string_index(pprof, frame_short_function(frame));
    function.system_name = string_index(pprof, frame->symbol);
    function.filename = string_index(pprof, frame->file);
    line.line = frame->line;
    location.n_line = 1;
    location.line = (Pprof__Line *[]){&line};
    emit(pprof, (Pprof__Profile){.n_function = 1,
                                 .function = (Pprof__Function *[]){&function},
                                 .n_location = 1,
                                 .location = (Pprof__Location *[]){&location}});
    return location.id;
}

struct pprof *pprof_new(void)
{
    static const char *const types[VALUES][2] = {{"alloc_objects", "count"},
                                                 {"alloc_space", "bytes"},
                                                 {"inuse_objects", "count"},
                                                 {"inuse_space", "bytes"}};
    g_autoptr(GZlibCompressor) gzip = g_zlib_compressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP, -1);
    struct pprof *pprof = g_new(struct pprof, 1);

    pprof->memory = g_memory_output_stream_new_resizable();
    g_autoptr(GOutputStream) converter = g_converter_output_stream_new(pprof->memory, G_CONVERTER(gzip));
    pprof->compressed = g_buffered_output_stream_new(converter);
    pprof->strings = g_hash_table_new(g_str_hash, g_str_equal);
    pprof->locations = g_hash_table_new(NULL, NULL);
    string_index(pprof, "");
    for (size_t i = 0; i < VALUES; i++) {
        Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

        type.type = string_index(pprof, types[i][0]);
        type.unit = string_index(pprof, types[i][1]);
        emit(pprof, (Pprof__Profile){.n_sample_type = 1, .sample_type = (Pprof__ValueType *[]){&type}});
    }
    emit(pprof, (Pprof__Profile){.default_sample_type = string_index(pprof, "alloc_space")});
    return pprof;
}

void pprof_add_sample(struct pprof *pprof, struct pprof_sample given)
{
    const char *const texts[LABELS][2] = {{"placement", placement_text(given.placement)}, {"op", given.op}};
    int64_t values[VALUES] = {given.allocs, given.bytes, given.live_allocs, given.live_bytes};
    Pprof__Label labels[LABELS] = {PPROF__LABEL__INIT, PPROF__LABEL__INIT};
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(uint64_t));

    for (const struct stack *stack = given.stack; stack; stack = stack->caller)
        g_array_append_vals(locations, &(uint64_t){location_id(pprof, stack->frame)}, 1);
    for (size_t i = 0; i < LABELS; i++) {
        labels[i].key = string_index(pprof, texts[i][0]);
        labels[i].str = string_index(pprof, texts[i][1]);
    }
    sample.n_location_id = locations->len;
    sample.location_id = (uint64_t *)locations->data;
    sample.n_value = VALUES;
    sample.value = values;
    sample.n_label = LABELS;
    sample.label = (Pprof__Label *[]){&labels[0], &labels[1]};
    emit(pprof, (Pprof__Profile){.n_sample = 1, .sample = (Pprof__Sample *[]){&sample}});
}

void pprof_finish(struct pprof *pprof, FILE *out)
{
    GMemoryOutputStream *memory = G_MEMORY_OUTPUT_STREAM(pprof->memory);

    g_output_stream_close(pprof->compressed, NULL, NULL);
    fwrite(g_memory_output_stream_get_data(memory), 1, g_memory_output_stream_get_data_size(memory), out);
    g_object_unref(pprof->compressed);
    g_object_unref(pprof->memory);
    g_hash_table_unref(pprof->strings);
    g_hash_table_unref(pprof->locations);
    g_free(pprof);
}
