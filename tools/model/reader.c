#include "model/reader.h"
#include "model/source.h"
#include "model/tensorflow.h"
#include "model/wire.h"

#include "encode/encode.h"
#include "run_metadata.pb-c.h"

enum { FIELD_PROFILE = 50001 };

struct profile_source {
    GBytes *file;           /* a RunMetadata */
    Memprof__Profile *data; /* NULL for TensorFlow's */
    const char **strings;
    struct stack_table *stacks;
    size_t strings_in_file;
    bool lines_are_new;
};

static int keep_bytes(const uint8_t *bytes, size_t size, void *result)
{
    *(GBytes **)result = g_bytes_new(bytes, size);
    return 0;
}

static GBytes *encode_ledger(GBytes *file, bool running, GError **error)
{
    size_t size = g_bytes_get_size(file);
    void *copy = memcpy(g_aligned_alloc(1, size, 64), g_bytes_get_data(file, NULL), size);
    g_autofree struct ledger *ledger = g_new(struct ledger, 1);
    const char *problem = ledger_open_copy(ledger, copy, size);
    GBytes *encoded = NULL;

    if (!problem && running && ledger->header->process.ending != ENDING_EXIT &&
        ledger->header->process.ending != ENDING_RAW_EXIT)
        ledger->header->process.ending = ENDING_RUNNING;
    if (!problem && ledger_encode(ledger, keep_bytes, &encoded) != 0)
        problem = "there is not enough memory";
    g_aligned_free(copy);
    if (problem)
        (void)FAIL(error, "the ledger cannot be read (%s)", problem);
    return encoded;
}

/* protobuf-c would merge a table that occurs many times, in quadratic time. */
static bool tables_occur_once(struct byte_span bytes, GError **error)
{
    struct wire_field field;
    uint64_t seen = 0;

    while (wire_next(&bytes, &field, error)) {
        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(&memprof__profile__descriptor, field.number);

        if (!known || known->label == PROTOBUF_C_LABEL_REPEATED)
            continue;
        if (seen & 1ULL << field.number)
            return FAIL(error, "it is damaged (its %s occurs twice)", known->name);
        seen |= 1ULL << field.number;
    }
    return !*error;
}

static struct byte_span span_of(GBytes *bytes)
{
    return (struct byte_span){g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)};
}

/* The file has each frame's distance to its parent, and the model wants the parent. A wrong distance becomes
 * a parent that is out of range, and parents where distances belong become a column too many. */
static void find_parents(Memprof__Profile *data)
{
    Memprof__Frames *frames = data->frames;

    if (data->format < 2 || !frames)
        return;

    Memprof__Frames old = *frames;

    frames->parent = old.parent_distance;
    frames->n_parent = old.n_parent_distance;
    frames->parent_distance = old.parent;
    frames->n_parent_distance = old.n_parent;
    for (uint32_t row = 0; row < old.n_parent_distance; row++)
        old.parent_distance[row] = row - old.parent_distance[row];
}

static bool read_own(struct profile *profile, struct byte_span bytes, bool lines, GError **error)
{
    struct profile_source *source = profile->source;

    if (!tables_occur_once(bytes, error) ||
        !(source->data = wire_unpack(&memprof__profile__descriptor, bytes, error)) ||
        !profile_lengthen(source->data, error))
        return false;
    find_parents(source->data);
    if (!profile_validate(source->data, error))
        return false;
    source->strings_in_file = source->data->n_strings;
    source->lines_are_new = lines && !source->data->lines;
    if (source->lines_are_new)
        lines_add(source->data);
    source->strings = g_new(const char *, source->data->n_strings);
    for (size_t i = 0; i < source->data->n_strings; i++)
        source->strings[i] = text_from_bytes(source->data->strings[i].data, source->data->strings[i].len);
    source->stacks = stack_table_new(source->data, source->strings, error);
    if (!source->stacks)
        return false;
    profile_convert(profile, source->data, source->strings, source->stacks);
    /* The model has its own copy of these, which are the largest. */
    g_clear_pointer(&source->data->sites, wire_free);
    g_clear_pointer(&source->data->site_details, wire_free);
    g_clear_pointer(&source->data->growth, wire_free);
    return true;
}

static bool read_file(struct profile *profile, bool lines, GError **error)
{
    struct byte_span rest = span_of(profile->source->file);
    struct byte_span own = {0};
    struct wire_field field;

    while (wire_next(&rest, &field, error)) {
        if (field.number == FIELD_PROFILE && own.bytes)
            return FAIL(error, "it holds more than one profile");
        if (field.number == FIELD_PROFILE)
            own = field.content;
    }
    if (*error)
        return false;
    return own.bytes ? read_own(profile, own, lines, error)
                     : tensorflow_read(profile, span_of(profile->source->file), error);
}

static void free_source(void *item)
{
    struct profile_source *source = item;

    g_clear_pointer(&source->file, g_bytes_unref);
    g_clear_pointer(&source->stacks, stack_table_free);
    wire_free(source->data);
    g_free(source->strings);
    g_free(source);
}

struct profile *profile_parse(const char *path, GBytes *bytes, bool running, bool lines, GError **error)
{
    g_autoptr(Profile) profile = profile_new(path);
    struct profile_source *source = profile->source = g_new0(struct profile_source, 1);
    struct byte_span file = span_of(bytes);

    profile->free_source = free_source;
    profile->from_ledger =
        file.size >= sizeof LEDGER_MAGIC && memcmp(file.bytes, LEDGER_MAGIC, sizeof LEDGER_MAGIC - 1) == 0;
    if (!file.size)
        (void)FAIL(error, "it is empty");
    else
        source->file = profile->from_ledger ? encode_ledger(bytes, running, error) : g_bytes_ref(bytes);
    return source->file && read_file(profile, lines, error) ? g_steal_pointer(&profile) : NULL;
}

bool profile_has_new_lines(const struct profile *profile)
{
    return profile->source->lines_are_new && profile->source->data->lines->n_location;
}

/* Two messages in a row read as one, so the lines are appended to the profile's own bytes. */
static GByteArray *with_new_lines(const struct profile_source *source, struct byte_span own)
{
    Memprof__Profile added = MEMPROF__PROFILE__INIT;
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), own.bytes, (guint)own.size);

    added.lines = source->lines_are_new ? source->data->lines : NULL;
    added.strings = source->data->strings + source->strings_in_file;
    added.n_strings = source->data->n_strings - source->strings_in_file;
    g_byte_array_set_size(bytes, (guint)(own.size + memprof__profile__get_packed_size(&added)));
    memprof__profile__pack(&added, bytes->data + own.size);
    return bytes;
}

GBytes *profile_serialize(const struct profile *profile)
{
    struct byte_span rest = span_of(profile->source->file);
    GByteArray *out = g_byte_array_new();
    struct wire_field field;

    while (wire_next(&rest, &field, NULL)) {
        if (field.number == FIELD_PROFILE) {
            g_autoptr(GByteArray) own = with_new_lines(profile->source, field.content);

            wire_append(out, FIELD_PROFILE, (struct byte_span){own->data, own->len});
        } else {
            g_byte_array_append(out, field.whole.bytes, (guint)field.whole.size);
        }
    }
    return g_byte_array_free_to_bytes(out);
}
