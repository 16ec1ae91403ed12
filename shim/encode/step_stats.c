/* TensorFlow's view of the profile: each op's self bytes and time, on each device. */
#include "base/text.h"
#include "encode/op_names.h"
#include "encode/tf_names.h"

#define TASK "/job:localhost/replica:0/task:0"

enum { SUFFIX_ROOM = 32 };

/* Records are kept on lines: 0 is the host, 2N - 1 device N, and 2N its kernel time. */
struct record {
    Memprof__NodeExecStats stats;
    Memprof__MemoryStats memory;
    uint64_t nanos, output_bytes;
    uint32_t line;
};

struct step_stats {
    struct encoder *encoder;
    const Memprof__Profile *profile;
    struct op_names names;
    struct record **records;
    size_t record_count, record_capacity;
    struct scratch_index by_name;
};

static NOINLINE struct record *new_record(struct step_stats *writer, const char *op, uint32_t type,
                                          uint32_t line)
{
    struct record *record = SCRATCH_ARRAY(&writer->encoder->scratch, struct record, 1);
    const char *type_name = type ? (const char *)writer->profile->strings[type].data : text_file_name(op);
    char share[SUFFIX_ROOM] = "";

    if (line)
        TEXT_SET(share, "/gpu%u", (line - 1) / 2);
    *record = (struct record){MEMPROF__NODE_EXEC_STATS__INIT, MEMPROF__MEMORY_STATS__INIT, .line = line};
    record->stats.node_name = op_name_joined(&writer->names, op, share, "");
    record->stats.timeline_label = op_name_joined(&writer->names, record->stats.node_name, " = ",
                                                  op_name_joined(&writer->names, type_name, "()", ""));
    record->stats.all_start_micros = (int64_t)max_u64(1, writer->profile->process->start_unix_nanos / 1000);
    if (!line || line % 2)
        record->stats.memory_stats = &record->memory;
    if (writer->record_count == writer->record_capacity)
        writer->records = scratch_enlarge(&writer->encoder->scratch, writer->records,
                                          &writer->record_capacity, sizeof(struct record *));
    writer->records[writer->record_count++] = record;
    return record;
}

/* Names are compared by address. An op that gets several records is summed by the reader. */
static struct record *record_for(struct step_stats *writer, const char *op, uint32_t type, uint32_t line)
{
    uint32_t *number =
        scratch_index_slot(&writer->encoder->scratch, &writer->by_name, (uintptr_t)op << 10 | line);

    if (!*number) {
        new_record(writer, op, type, line);
        *number = (uint32_t)writer->record_count;
    }
    return writer->records[*number - 1];
}

static const Memprof__Op *op_at(const struct step_stats *writer, uint32_t op)
{
    return writer->profile->ops[encoder_reference(writer->encoder, TABLE_OP, op)];
}

static uint32_t device_line(const struct step_stats *writer, uint32_t device)
{
    return device && device < writer->profile->n_devices ? 2 * device - 1 : 1;
}

static void add_to(int64_t *sum, uint64_t amount)
{
    *sum = (int64_t)((uint64_t)*sum + amount);
}

void step_stats_add(struct step_stats *writer, const struct settled_site *site)
{
    const Memprof__Space *space =
        writer->profile->spaces[encoder_reference(writer->encoder, TABLE_SPACE, site->row.space)];
    const Memprof__Op *op = op_at(writer, site->row.op);

    if (!site->row.allocs || op->kind == OP_POOL || (space->role != ROLE_OWNED && space->role != ROLE_POOLED))
        return;

    uint32_t line = space->placement == PLACEMENT_HOST ? 0 : device_line(writer, space->device);
    struct record *record = record_for(writer, op_name_of_site(&writer->names, &site->row), op->type, line);

    add_to(&record->memory.temp_memory_size, site->row.bytes - site->persistent_bytes - site->output_bytes);
    add_to(&record->memory.persistent_memory_size, site->persistent_bytes);
    record->output_bytes += site->output_bytes;
}

static void add_host_time(struct step_stats *writer)
{
    for (uint32_t i = 1; i < writer->profile->n_ops; i++) {
        const Memprof__Op *op = writer->profile->ops[i];

        if (op->kind != OP_KERNEL && op->kind != OP_POOL)
            record_for(writer, writer->names.of_op[i], op->type, 0)->nanos += op->host_nanos;
        if (op_kind_is_scope(op->kind) && op->parent && op->parent < i)
            record_for(writer, writer->names.of_op[op->parent], 0, 0)->nanos -= op->host_nanos;
    }
}

static void add_device_time(struct step_stats *writer)
{
    for (uint32_t i = 1; i < writer->profile->n_work; i++) {
        const Memprof__Work *work = writer->profile->work[i];

        if (!work->device_nanos || !encoder_reference(writer->encoder, TABLE_OP, work->op))
            continue;

        uint32_t device =
            writer->profile->queues[encoder_reference(writer->encoder, TABLE_QUEUE, work->queue)]->device;
        struct record *record =
            new_record(writer, writer->names.of_op[work->op], 0, device_line(writer, device) + 1);
        record->nanos = work->device_nanos;
        if (work->kernel)
            record->stats.node_name = op_name_joined(&writer->names, record->stats.node_name, ":",
                                                     op_name_escaped(&writer->names, work->kernel));
    }
}

/* As TensorFlow does: once as a tensor, and once as what an allocator handed out and still has live. */
static void describe_output(struct encoder *encoder, struct record *record)
{
    Memprof__AllocatorMemoryUsed *used = NEW_MESSAGE(encoder, allocator_memory_used);
    Memprof__AllocationDescription *allocation = NEW_MESSAGE(encoder, allocation_description);
    Memprof__NodeOutput *output = NEW_MESSAGE(encoder, node_output);

    used->total_bytes = used->peak_bytes = used->live_bytes = (int64_t)record->output_bytes;
    allocation->requested_bytes = allocation->allocated_bytes = (int64_t)record->output_bytes;
    output->tensor_description = NEW_MESSAGE(encoder, tensor_description);
    output->tensor_description->allocation_description = allocation;
    MAKE_COLUMN(encoder, &record->stats, memory, 1);
    MAKE_COLUMN(encoder, &record->stats, output, 1);
    record->stats.memory[0] = used;
    record->stats.output[0] = output;
}

static Memprof__DeviceStepStats *collect_line(struct step_stats *writer, uint32_t line, size_t count)
{
    Memprof__DeviceStepStats *out = NEW_MESSAGE(writer->encoder, device_step_stats);
    char device[sizeof TASK + SUFFIX_ROOM] = TASK "/device:CPU:0";

    if (line)
        TEXT_SET(device, line % 2 ? TASK "/device:GPU:%u" : "/device:GPU:%u/stream:all", (line - 1) / 2);
    out->device = op_name_joined(&writer->names, device, "", "");
    out->node_stats = SCRATCH_ARRAY(&writer->encoder->scratch, Memprof__NodeExecStats *, count);
    for (size_t i = 0; i < writer->record_count; i++) {
        struct record *record = writer->records[i];

        if (record->line != line)
            continue;
        record->stats.op_end_rel_micros = (int64_t)record->nanos < 0 ? 0 : (int64_t)(record->nanos / 1000);
        record->stats.all_end_rel_micros = record->stats.op_end_rel_micros;
        if (record->output_bytes)
            describe_output(writer->encoder, record);
        out->node_stats[out->n_node_stats++] = &record->stats;
    }
    return out;
}

static Memprof__StepStats *collect_lines(struct step_stats *writer)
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

struct step_stats *step_stats_begin(struct encoder *encoder)
{
    struct step_stats *writer = SCRATCH_ARRAY(&encoder->scratch, struct step_stats, 1);

    *writer =
        (struct step_stats){.encoder = encoder, .profile = &encoder->profile, .names = op_names_for(encoder)};
    return writer;
}

Memprof__StepStats *step_stats_finish(struct step_stats *writer)
{
    add_host_time(writer);
    add_device_time(writer);
    return collect_lines(writer);
}
