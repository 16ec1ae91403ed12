/* TensorFlow's view of the profile: each op's self bytes and time, on each device. */
#include "base/text.h"
#include "encode/encoder.h"
#include "encode/naming.h"
#include "encode/tf_names.h"

#define TASK "/job:localhost/replica:0/task:0"

enum { PATH_LIMIT = 1024, SUFFIX_ROOM = 32, DEPTH_LIMIT = 1024 };

/* Records are kept on lines: 0 is the host, 2N - 1 device N, and 2N its kernel time. */
struct record {
    Memprof__NodeExecStats stats;
    Memprof__MemoryStats memory;
    uint64_t nanos;
    uint32_t line;
};

struct writer {
    struct encoder *encoder;
    const Memprof__Profile *profile;
    const char **op_names;
    const char **location_names;
    uint8_t *plumbing; /* by location: 0 not yet known, 1 no, 2 yes */
    struct record **records;
    size_t record_count;
    struct scratch_index by_name;
};

static const char *string_at(const struct writer *writer, uint32_t index)
{
    return (const char *)writer->profile->strings[index].data;
}

static char *join(struct writer *writer, const char *first, const char *between, const char *second)
{
    char *text =
        scratch_array(&writer->encoder->scratch, strlen(first) + strlen(between) + strlen(second) + 1, 1);

    stpcpy(stpcpy(stpcpy(text, first), between), second);
    return text;
}

static const char *escaped(struct writer *writer, const char *name)
{
    char *out = scratch_array(&writer->encoder->scratch, 3 * strlen(name) + 1, 1);

    tf_escape_name(name, out);
    return out;
}

static void name_ops(struct writer *writer)
{
    for (uint32_t i = 1; i < writer->profile->n_ops; i++) {
        const Memprof__Op *op = writer->profile->ops[i];
        const char *parent = op->parent < i ? writer->op_names[op->parent] : NULL;
        const char *own = op->name ? escaped(writer, string_at(writer, op->name)) : "(unnamed)";

        if (parent && (op->kind == OP_BORROWED || strlen(parent) > PATH_LIMIT))
            writer->op_names[i] = parent;
        else
            writer->op_names[i] = parent ? join(writer, parent, "/", own) : own;
    }
}

static const char *module_path(const struct writer *writer, uint32_t location)
{
    uint32_t module = writer->profile->locations->module[location];
    return module < writer->profile->n_modules ? string_at(writer, writer->profile->modules[module]->path)
                                               : "";
}

static uint32_t allocating_location(struct writer *writer, uint32_t frame)
{
    const Memprof__Frames *frames = writer->profile->frames;
    const Memprof__Locations *locations = writer->profile->locations;
    struct op_picker picker = {0};

    for (unsigned depth = 0; frame && frame < frames->n_parent && depth < DEPTH_LIMIT; depth++) {
        uint32_t location = frames->location[frame] < locations->n_module ? frames->location[frame] : 0;
        uint32_t function = locations->function[location];

        if (!writer->plumbing[location])
            writer->plumbing[location] =
                1 + naming_is_plumbing(module_path(writer, location), string_at(writer, function));
        if (op_picker_offer(&picker, location, locations->module[location], function,
                            writer->plumbing[location] == 2))
            break;
        frame = frames->parent[frame];
    }
    return (uint32_t)picker.frame;
}

static const char *name_of_location(struct writer *writer, uint32_t location)
{
    const Memprof__Locations *locations = writer->profile->locations;
    uint64_t start = locations->function_start[location];
    char offset[SUFFIX_ROOM];

    if (locations->function[location])
        return escaped(writer, string_at(writer, locations->function[location]));
    if (!locations->module[location])
        return "(unknown)";
    TEXT_SET(offset, "0x%llx", (unsigned long long)(start ? start : locations->address[location]));
    return join(writer, escaped(writer, text_file_name(module_path(writer, location))), "+", offset);
}

static const char *name_of_site(struct writer *writer, uint32_t site)
{
    uint32_t op = writer->profile->sites->op[site];

    if (op && op < writer->profile->n_ops)
        return writer->op_names[op];

    uint32_t location = allocating_location(writer, writer->profile->sites->stack[site]);
    if (!writer->location_names[location])
        writer->location_names[location] = name_of_location(writer, location);
    return writer->location_names[location];
}

static struct record *new_record(struct writer *writer, const char *op, uint32_t line)
{
    struct record *record = SCRATCH_ARRAY(&writer->encoder->scratch, struct record, 1);
    char share[SUFFIX_ROOM] = "";

    if (line)
        TEXT_SET(share, "/gpu%u", (line - 1) / 2);
    *record = (struct record){MEMPROF__NODE_EXEC_STATS__INIT, MEMPROF__MEMORY_STATS__INIT, 0, line};
    record->stats.node_name = join(writer, op, share, "");
    record->stats.timeline_label =
        join(writer, record->stats.node_name, " = ", join(writer, text_file_name(op), "()", ""));
    record->stats.all_start_micros = (int64_t)max_u64(1, writer->profile->process->start_unix_nanos / 1000);
    if (!line || line % 2)
        record->stats.memory_stats = &record->memory;
    writer->records[writer->record_count++] = record;
    return record;
}

/* Names are compared by address. An op that gets several records is summed by the reader. */
static struct record *record_for(struct writer *writer, const char *op, uint32_t line)
{
    uint32_t *number =
        scratch_index_slot(&writer->encoder->scratch, &writer->by_name, (uintptr_t)op << 10 | line);

    if (!*number) {
        new_record(writer, op, line);
        *number = (uint32_t)writer->record_count;
    }
    return writer->records[*number - 1];
}

static uint32_t device_line(const struct writer *writer, uint32_t device)
{
    return device && device < writer->profile->n_devices ? 2 * device - 1 : 1;
}

static void add_to(int64_t *sum, uint64_t amount)
{
    *sum = (int64_t)((uint64_t)*sum + amount);
}

static void add_bytes(struct writer *writer)
{
    const Memprof__Sites *sites = writer->profile->sites;

    for (uint32_t i = 1; i < sites->n_space; i++) {
        const Memprof__Space *space =
            writer->profile->spaces[encoder_reference(writer->encoder, TABLE_SPACE, sites->space[i])];

        if (space->role != ROLE_OWNED || !sites->allocs[i])
            continue;

        uint32_t line = space->placement == PLACEMENT_HOST ? 0 : device_line(writer, space->device);
        Memprof__MemoryStats *memory = &record_for(writer, name_of_site(writer, i), line)->memory;
        add_to(&memory->temp_memory_size, sites->bytes[i] - sites->persistent_bytes[i]);
        add_to(&memory->persistent_memory_size, sites->persistent_bytes[i]);
    }
}

static void add_host_time(struct writer *writer)
{
    for (uint32_t i = 1; i < writer->profile->n_ops; i++) {
        const Memprof__Op *op = writer->profile->ops[i];

        if (op->kind != OP_KERNEL)
            record_for(writer, writer->op_names[i], 0)->nanos += op->host_nanos;
        if (op->kind == OP_SCOPE && op->parent && op->parent < i)
            record_for(writer, writer->op_names[op->parent], 0)->nanos -= op->host_nanos;
    }
}

static void add_device_time(struct writer *writer)
{
    for (uint32_t i = 1; i < writer->profile->n_work; i++) {
        const Memprof__Work *work = writer->profile->work[i];

        if (!work->device_nanos || !encoder_reference(writer->encoder, TABLE_OP, work->op))
            continue;

        uint32_t device =
            writer->profile->queues[encoder_reference(writer->encoder, TABLE_QUEUE, work->queue)]->device;
        struct record *record =
            new_record(writer, writer->op_names[work->op], device_line(writer, device) + 1);
        record->nanos = work->device_nanos;
        if (work->kernel)
            record->stats.node_name =
                join(writer, record->stats.node_name, ":", escaped(writer, string_at(writer, work->kernel)));
    }
}

static Memprof__DeviceStepStats *collect_line(struct writer *writer, uint32_t line, size_t count)
{
    Memprof__DeviceStepStats *out = NEW_MESSAGE(writer->encoder, device_step_stats);
    char device[sizeof TASK + SUFFIX_ROOM] = TASK "/device:CPU:0";

    if (line)
        TEXT_SET(device, line % 2 ? TASK "/device:GPU:%u" : "/device:GPU:%u/stream:all", (line - 1) / 2);
    out->device = join(writer, device, "", "");
    out->node_stats = SCRATCH_ARRAY(&writer->encoder->scratch, Memprof__NodeExecStats *, count);
    for (size_t i = 0; i < writer->record_count; i++) {
        struct record *record = writer->records[i];

        if (record->line != line)
            continue;
        record->stats.op_end_rel_micros = (int64_t)record->nanos < 0 ? 0 : (int64_t)(record->nanos / 1000);
        record->stats.all_end_rel_micros = record->stats.op_end_rel_micros;
        out->node_stats[out->n_node_stats++] = &record->stats;
    }
    return out;
}

static Memprof__StepStats *collect_lines(struct writer *writer)
{
    Memprof__StepStats *out = NEW_MESSAGE(writer->encoder, step_stats);
    size_t lines = 2 * writer->profile->n_devices + 1;
    size_t *counts = SCRATCH_ARRAY(&writer->encoder->scratch, size_t, lines);

    for (size_t i = 0; i < writer->record_count; i++)
        counts[writer->records[i]->line]++;
    out->dev_stats = SCRATCH_ARRAY(&writer->encoder->scratch, Memprof__DeviceStepStats *, lines + 1);
    for (uint32_t line = 0; line < lines; line++)
        if (counts[line] || line == 0)
            out->dev_stats[out->n_dev_stats++] = collect_line(writer, line, counts[line]);
    out->dev_stats[out->n_dev_stats] = NEW_MESSAGE(writer->encoder, device_step_stats);
    out->dev_stats[out->n_dev_stats++]->device = TF_MARKER_DEVICE;
    return out;
}

Memprof__StepStats *encode_step_stats(struct encoder *encoder)
{
    const Memprof__Profile *profile = &encoder->profile;
    struct scratch *scratch = &encoder->scratch;
    struct writer writer = {
        .encoder = encoder,
        .profile = profile,
        .op_names = SCRATCH_ARRAY(scratch, const char *, profile->n_ops),
        .location_names = SCRATCH_ARRAY(scratch, const char *, profile->locations->n_module),
        .plumbing = SCRATCH_ARRAY(scratch, uint8_t, profile->locations->n_module),
        .records = SCRATCH_ARRAY(scratch, struct record *,
                                 profile->sites->n_space + profile->n_ops + profile->n_work),
    };

    name_ops(&writer);
    add_bytes(&writer);
    add_host_time(&writer);
    add_device_time(&writer);
    return collect_lines(&writer);
}
