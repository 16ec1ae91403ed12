#include "model/tensorflow.h"

#include "encode/tf_names.h"
#include "model/wire.h"
#include "run_metadata.pb-c.h"

enum { FIELD_STEP_STATS = 1, FIELD_DEVICE_STATS = 1, FIELD_DEVICE = 1, FIELD_RECORD = 2 };

enum { TEMP, PERSISTENT, TAGS };

struct tf_op {
    const char *name, *type;
    const char *home; /* the device whose records count */
    int64_t records;
    int64_t bytes[PLACEMENTS][TAGS];
    int64_t sums[TRACED_SUMS];
    int64_t micros[PLACEMENTS];
    int64_t old_layout[PLACEMENTS][TAGS]; /* the bytes as the old layout would read */
};

struct reader {
    GPtrArray *ops;
    GHashTable *by_name;
    bool old_layout, is_ours;
    /* The device whose records are being read. */
    const char *device;
    bool canonical, is_cpu, is_all_streams;
};

/* A label is "[notes] name = Type(inputs)". */
static const char *type_in(const char *label)
{
    const char *type = strstr(label, " = ");
    return type && strchr(type, '(') ? text_from_bytes(type + 3, strcspn(type + 3, "(")) : NULL;
}

static struct tf_op *op_for(struct reader *reader, const char *node_name)
{
    const char *name = text_from_bytes(node_name, strcspn(node_name, ":"));
    struct tf_op *op = g_hash_table_lookup(reader->by_name, name);

    if (op || strcmp(name, "_SOURCE") == 0 || strcmp(name, "RecvTensor") == 0 || strstr(name, "MEMCPY"))
        return op;
    op = g_new0(struct tf_op, 1);
    op->name = name;
    op->home = text_intern("");
    g_ptr_array_add(reader->ops, op);
    g_hash_table_insert(reader->by_name, (void *)name, op);
    return op;
}

static void add_bytes(const struct reader *reader, struct tf_op *op, const Memprof__NodeExecStats *record)
{
    const Memprof__MemoryStats *stats = record->memory_stats;

    if (stats) {
        int64_t *bytes = op->bytes[reader->is_cpu ? PLACEMENT_HOST : PLACEMENT_ACCELERATOR];

        bytes[TEMP] += stats->temp_memory_size;
        bytes[PERSISTENT] += stats->persistent_memory_size;
        op->old_layout[PLACEMENT_HOST][TEMP] += stats->temp_memory_size;
        op->old_layout[PLACEMENT_HOST][PERSISTENT] += stats->persistent_memory_size;
        op->old_layout[PLACEMENT_ACCELERATOR][TEMP] += stats->device_temp_memory_size;
        op->old_layout[PLACEMENT_ACCELERATOR][PERSISTENT] += stats->device_persistent_memory_size;
    }
    for (size_t i = 0; i < record->n_memory; i++) {
        op->sums[TRACED_REQUESTED] += record->memory[i]->total_bytes;
        op->sums[TRACED_PEAK] += record->memory[i]->peak_bytes;
        op->sums[TRACED_RESIDUAL] += record->memory[i]->live_bytes;
    }
    for (size_t i = 0; i < record->n_output; i++) {
        const Memprof__TensorDescription *tensor = record->output[i]->tensor_description;

        if (tensor && tensor->allocation_description)
            op->sums[TRACED_OUTPUT] += MAX(tensor->allocation_description->requested_bytes,
                                           tensor->allocation_description->allocated_bytes);
    }
}

static void add_record(struct reader *reader, const Memprof__NodeExecStats *record)
{
    const Memprof__MemoryStats *stats = record->memory_stats;
    struct tf_op *op = op_for(reader, record->node_name);

    reader->old_layout |= stats && (stats->device_temp_memory_size || stats->device_persistent_memory_size);
    if (!op)
        return;
    if (reader->canonical && !*op->home)
        op->home = reader->device;
    if ((reader->canonical && op->home != reader->device) || record->all_start_micros <= 0)
        return;
    if (reader->is_all_streams || reader->canonical)
        op->micros[reader->is_all_streams] += record->op_end_rel_micros ? record->op_end_rel_micros : 1;
    if (op->home != reader->device)
        return;
    op->records++;
    op->type = op->type ? op->type : type_in(record->timeline_label);
    add_bytes(reader, op, record);
}

/* The whole name must be one line that ends in /gpu:N, /cpu:N, /device:gpu:N or /device:cpu:N. */
static bool is_canonical(const char *device)
{
    const char *last = strrchr(device, '/');

    if (!last || strchr(device, '\n'))
        return false;
    last += g_str_has_prefix(last, "/device:") ? strlen("/device:") : 1;
    return (g_str_has_prefix(last, "gpu:") || g_str_has_prefix(last, "cpu:")) && last[4] &&
           !last[4 + strspn(last + 4, "0123456789")];
}

static void choose_device(struct reader *reader, struct byte_span name)
{
    g_autofree char *lower = g_ascii_strdown(text_from_bytes(name.bytes, name.size), -1);

    reader->is_ours |= strcmp(lower, TF_MARKER_DEVICE) == 0;
    reader->device = text_intern(lower);
    reader->canonical = is_canonical(lower);
    reader->is_cpu = strstr(lower, "cpu") != NULL;
    reader->is_all_streams = strstr(lower, "stream:all") != NULL;
}

/* The device's name may come after its records. */
static void read_device(struct reader *reader, struct byte_span bytes, GError **error)
{
    struct byte_span name = {0};
    struct wire_field field;

    for (struct byte_span rest = bytes; wire_next(&rest, &field, error);)
        if (field.number == FIELD_DEVICE && field.is_message)
            name = field.content;
    choose_device(reader, name);

    while (wire_next(&bytes, &field, error)) {
        Memprof__NodeExecStats *record =
            field.number == FIELD_RECORD && field.is_message
                ? wire_unpack(&memprof__node_exec_stats__descriptor, field.content, error)
                : NULL;

        if (record)
            add_record(reader, record);
        wire_free(record);
    }
}

static void add_op(struct profile *profile, const struct tf_op *traced, bool old_layout)
{
    struct op *op = PROFILE_ADD_INDEXED(profile->ops, struct op, .name = traced->name, .path = traced->name,
                                        .type = traced->type ? traced->type : text_intern("(unknown type)"),
                                        .kind = OP_TRACED, .calls = traced->records,
                                        .host_nanos = traced->micros[PLACEMENT_HOST] * 1000);

    memcpy(op->traced, traced->sums, sizeof op->traced);
    PROFILE_ADD(profile->work, struct work, .op = op, .kernel = "",
                .device_nanos = traced->micros[PLACEMENT_ACCELERATOR] * 1000);
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        const int64_t *bytes = old_layout ? traced->old_layout[p] : traced->bytes[p];
        const struct site *site = PROFILE_ADD_INDEXED(
            profile->sites, struct site, .space = profile->spaces->pdata[p], .op = op, .name = "",
            .bytes = bytes[TEMP] + bytes[PERSISTENT], .persistent_bytes = bytes[PERSISTENT]);

        op->traced[TRACED_REQUESTED] += site->bytes;
        op->traced[TRACED_PEAK] += site->bytes;
        op->traced[TRACED_RESIDUAL] += site->persistent_bytes;
    }
}

bool tensorflow_read(struct profile *profile, struct byte_span bytes, GError **error)
{
    g_autoptr(GPtrArray) ops = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    struct reader reader = {.ops = ops, .by_name = by_name};
    struct wire_field stats;
    struct wire_field device;

    while (wire_next(&bytes, &stats, error))
        while (stats.number == FIELD_STEP_STATS && stats.is_message &&
               wire_next(&stats.content, &device, error))
            if (device.number == FIELD_DEVICE_STATS && device.is_message)
                read_device(&reader, device.content, error);

    if (*error)
        return false;
    if (!reader.device)
        return FAIL(error, "it is not a profile, or TensorFlow traced nothing (it has no step_stats)");
    /* Our own files end in their larger part, so one that is cut there looks like TensorFlow's. */
    if (reader.is_ours)
        return FAIL(error, "it is cut short (memprof's own data is missing)");
    for (unsigned p = 0; p < PLACEMENTS; p++)
        PROFILE_ADD_INDEXED(profile->spaces, struct space, .name = text_intern("traced"), .api = "host",
                            .object = "block", .placement = p);
    EACH_POINTER(struct tf_op, op, ops)
        add_op(profile, op, reader.old_layout);
    return true;
}
