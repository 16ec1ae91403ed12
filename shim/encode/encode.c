#include "encode/encode.h"

#include "base/sys.h"
#include "encode/encoder.h"
#include "encode/shortened.h"

#include <errno.h>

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
    out->host_peak = (uint64_t)header->totals.peak[PLACEMENT_HOST];
    out->accelerator_peak = (uint64_t)header->totals.peak[PLACEMENT_ACCELERATOR];
    out->host_and_software_peak = (uint64_t)header->totals.host_and_software_peak;
    out->hardware_accelerator_peak = (uint64_t)header->hardware.peak;
    out->unwatched_child = encoder_text(encoder, process->unwatched_child);
    out->lifetimes_dropped = minus_or_zero(process->lifetimes_seen + 1, encoder->counts[TABLE_LIFETIME]);
    out->spans_dropped = minus_or_zero(process->spans_seen + 1, encoder->counts[TABLE_SPAN]);
    out->launches = process->launches;
    out->host_peak_error = process->allocating_threads > 1 ? (uint64_t)process->most_pending : 0;
    out->bypassing_library = encoder_text(encoder, process->bypassing_library);
    out->unknown_allocator = encoder_text(encoder, process->unknown_allocator);
    out->resident_host_peak = (uint64_t)header->totals.resident_peak;
    out->resident_host_and_software_peak =
        max_u64(out->resident_host_peak, (uint64_t)header->totals.resident_and_software_peak);
    out->plain_host_peak = (uint64_t)header->totals.plain_peak;
    encode_lists(encoder, out, process);
}

struct output {
    ProtobufCBuffer buffer;
    uint8_t *end;
};

/* Only a packed column is so large, and it is read only here. Giving its pages back halves what encoding
 * needs. */
static void move_to_output(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    enum { COLUMN = 256 << 10 };
    struct output *output = (struct output *)buffer;

    output->end = mempcpy(output->end, bytes, size);
    if (size >= COLUMN)
        sys_drop_pages(bytes, size);
}

static int encode_and_sink(struct encoder *encoder, profile_sink *sink, void *context)
{
    Memprof__RunMetadata *message = NEW_MESSAGE(encoder, run_metadata);

    encoder_start(encoder);
    encoder->profile.shortened = encoder_most_sites(encoder) > SHORTENED_ABOVE_SITES;
    encode_process(encoder);
    encode_stacks(encoder);
    encode_records(encoder);
    encode_steps(encoder);

    struct step_stats *stats = step_stats_begin(encoder);

    encode_sites(encoder, stats);
    encode_timeline(encoder);
    encode_inventories(encoder);
    encode_resident(encoder);
    message->profile = &encoder->profile;
    message->step_stats = step_stats_finish(stats);

    uint8_t *bytes = scratch_array(&encoder->scratch, memprof__run_metadata__get_packed_size(message), 1);
    struct output output = {{move_to_output}, bytes};

    return sink(bytes, memprof__run_metadata__pack_to_buffer(message, &output.buffer), context);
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
