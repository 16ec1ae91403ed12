#include "ledger/encode.h"

#include "ledger/encoder.h"

#include <errno.h>

void *encoder_new_message(struct encoder *encoder, const ProtobufCMessageDescriptor *descriptor)
{
    void *message = scratch_array(&encoder->scratch, 1, descriptor->sizeof_message);

    protobuf_c_message_init(descriptor, message);
    return message;
}

static uint32_t append_string(struct encoder *encoder, const char *text)
{
    Memprof__Profile *profile = &encoder->profile;
    size_t length = strnlen(text, TEXT_LIMIT - 1);

    if (profile->n_strings == encoder->string_capacity)
        profile->strings = scratch_enlarge(&encoder->scratch, profile->strings, &encoder->string_capacity,
                                           sizeof *profile->strings);
    profile->strings[profile->n_strings] =
        (ProtobufCBinaryData){length, (uint8_t *)scratch_copy_text(&encoder->scratch, text, length)};
    return (uint32_t)profile->n_strings++;
}

uint32_t encoder_string(struct encoder *encoder, const char *text)
{
    if (!*text)
        return 0;

    uint32_t *index = scratch_index_slot(&encoder->scratch, &encoder->strings, hash_text(0, text) | 1);
    if (!*index)
        *index = append_string(encoder, text);
    return *index;
}

uint32_t encoder_text(struct encoder *encoder, uint32_t ledger_text)
{
    return ledger_text ? encoder_string(encoder, ledger_read_text(encoder->ledger, ledger_text)) : 0;
}

uint32_t encoder_reference(const struct encoder *encoder, enum ledger_table table, uint32_t index)
{
    return index < encoder->counts[table] ? index : 0;
}

static void encode_lists(struct encoder *encoder, Memprof__Process *out, const struct ledger_process *process)
{
    MAKE_COLUMN(encoder, out, argv, min_u64(process->argc, ARGV_LIMIT));
    for (size_t i = 0; i < out->n_argv; i++)
        out->argv[i] = encoder_text(encoder, process->argv[i]);

    out->unwatched_apis = SCRATCH_ARRAY(&encoder->scratch, uint32_t, UNWATCHED_API_LIMIT);
    for (size_t i = 0; i < UNWATCHED_API_LIMIT && process->unwatched_apis[i]; i++)
        out->unwatched_apis[out->n_unwatched_apis++] = encoder_text(encoder, process->unwatched_apis[i]);
}

static void encode_process(struct encoder *encoder)
{
    const struct ledger_header *header = encoder->ledger->header;
    const struct ledger_process *process = &header->process;
    Memprof__Process *out = encoder->profile.process = NEW_MESSAGE(encoder, process);

    out->run_id = process->run_id;
    out->pid = process->pid;
    out->parent_pid = process->parent_pid;
    out->started = process->started != 0;
    out->host_name = encoder_text(encoder, process->host_name);
    out->rank = process->rank;
    out->start_unix_nanos = process->start_unix_nanos;
    out->wall_nanos = process->latest_nanos;
    out->ending = process->ending;
    out->end_code = process->end_code;
    out->successor = encoder_text(encoder, process->successor);
    out->gaps = process->gaps;
    out->sample_interval = process->sample_interval;
    out->host_scanned = process->host_scanned != 0;
    out->timing = process->timing != 0;
    out->host_peak = (uint64_t)header->levels.peak[PLACEMENT_HOST];
    out->accelerator_peak = (uint64_t)header->levels.peak[PLACEMENT_ACCELERATOR];
    out->host_and_software_peak = (uint64_t)header->levels.host_and_software_peak;
    out->hardware_accelerator_peak = (uint64_t)header->hardware.peak;
    out->unwatched_child = encoder_text(encoder, process->unwatched_child);
    out->lifetimes_dropped = minus_or_zero(process->lifetimes_seen + 1, encoder->counts[TABLE_LIFETIME]);
    out->spans_dropped = minus_or_zero(process->spans_seen + 1, encoder->counts[TABLE_SPAN]);
    out->launches = process->launches;
    encode_lists(encoder, out, process);
}

static int encode_and_sink(struct encoder *encoder, profile_sink *sink, void *context)
{
    Memprof__RunMetadata *message = NEW_MESSAGE(encoder, run_metadata);

    /* From the last table to the first, so that whatever a row refers to is counted too. */
    for (int table = TABLE_COUNT - 1; table >= 0; table--)
        encoder->counts[table] = (uint32_t)max_u64(1, ACQUIRE(encoder->ledger->header->counts[table]));

    encoder->profile.format = PROFILE_FORMAT;
    append_string(encoder, "");
    encode_process(encoder);
    encode_stacks(encoder);
    encode_records(encoder);
    encode_sites(encoder);
    encode_history(encoder);
    message->profile = &encoder->profile;
    message->step_stats = encode_step_stats(encoder);

    uint8_t *bytes = scratch_array(&encoder->scratch, memprof__run_metadata__get_packed_size(message), 1);
    return sink(bytes, memprof__run_metadata__pack(message, bytes), context);
}

static NOINLINE int encode_or_fail(struct encoder *encoder, profile_sink *sink, void *context)
{
    if (setjmp(encoder->scratch.no_memory))
        return -ENOMEM;
    return encode_and_sink(encoder, sink, context);
}

int ledger_encode(const struct ledger *ledger, profile_sink *sink, void *context)
{
    struct encoder encoder = {.ledger = ledger, .profile = MEMPROF__PROFILE__INIT};
    int result = encode_or_fail(&encoder, sink, context);

    scratch_free(&encoder.scratch);
    return result;
}
