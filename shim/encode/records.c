/* The tables that become one message a row. */
#include "encode/encoder.h"

static void fill_device(struct encoder *encoder, Memprof__Device *out, const struct ledger_device *row)
{
    out->name = encoder_text(encoder, row->name);
    out->api = encoder_text(encoder, row->api);
    out->index = row->index;
    out->type = row->type;
    out->uuid = encoder_text(encoder, row->uuid);
    out->pci = encoder_text(encoder, row->pci);
    out->opened = row->opened != 0;
    out->peak = (uint64_t)row->memory.peak;
    out->busy_nanos = row->busy_nanos;
    out->upload_count = row->transfers[UPLOAD];
    out->upload_bytes = row->transfer_bytes[UPLOAD];
    out->download_count = row->transfers[DOWNLOAD];
    out->download_bytes = row->transfer_bytes[DOWNLOAD];
    out->copy_count = row->transfers[DEVICE_COPY];
    out->copy_bytes = row->transfer_bytes[DEVICE_COPY];
    out->moves = row->moves;
    out->driver_used = row->driver_used;
    out->live_at_driver_used = row->live_at_driver_used;
}

static void fill_space(struct encoder *encoder, Memprof__Space *out, const struct ledger_space *row)
{
    out->name = encoder_text(encoder, row->name);
    out->api = encoder_text(encoder, row->api);
    out->object = encoder_text(encoder, row->object);
    out->placement = row->placement;
    out->role = row->role;
    out->device = row->device;
    out->peak = (uint64_t)row->gauge.peak;
    out->long_lived = row->long_lived != 0;
    out->estimated = row->estimated != 0;
    out->reserved = row->reserved;
    out->capacity = row->capacity;
}

static void fill_thread(struct encoder *encoder, Memprof__Thread *out, const struct ledger_thread *row)
{
    out->name = encoder_string(encoder, scratch_copy_text(&encoder->scratch, row->name, sizeof row->name));
    out->tid = row->tid;
    out->merged = row->merged;
}

static uint64_t op_nanos(const struct ledger_process *process, const struct ledger_op *op)
{
    uint64_t running =
        op->open ? minus_or_zero(process->start_ticks + process->latest_ticks, op->opened_at) : 0;
    double nanos = (double)(op->ticks + running) * (double)process->latest_nanos /
                   (double)max_u64(1, process->latest_ticks);

    return nanos < 0x1p62 ? (uint64_t)nanos : 0;
}

static void fill_op(struct encoder *encoder, Memprof__Op *out, const struct ledger_op *row)
{
    out->parent = row->parent;
    out->name = encoder_text(encoder, row->name);
    out->type = encoder_text(encoder, row->type);
    out->plain_name = encoder_text(encoder, row->plain_name);
    out->kind = row->kind;
    out->thread = row->thread;
    out->calls = row->calls;
    out->host_nanos = op_nanos(&encoder->ledger->header->process, row);
    out->host_peak = (uint64_t)row->held[PLACEMENT_HOST].peak;
    out->accelerator_peak = (uint64_t)row->held[PLACEMENT_ACCELERATOR].peak;
}

static void fill_queue(struct encoder *encoder, Memprof__Queue *out, const struct ledger_queue *row)
{
    out->device = row->device;
    out->kind = row->kind;
    out->name = encoder_text(encoder, row->name);
    out->launches = row->launches;
    out->submits = row->submits;
    out->presents = row->presents;
    out->busy_nanos = row->busy_nanos;
}

static void fill_work(struct encoder *encoder, Memprof__Work *out, const struct ledger_work *row)
{
    out->op = row->op;
    out->kernel = encoder_text(encoder, row->kernel);
    out->queue = row->queue;
    out->launches = row->launches;
    out->device_nanos = row->device_nanos;
}

static void fill_failure(struct encoder *encoder, Memprof__Failure *out, const struct ledger_failure *row)
{
    size_t holders = 0;

    out->site = row->site;
    out->call = encoder_text(encoder, row->call);
    out->count = row->count;
    out->bytes = row->bytes;
    out->error = row->error;
    out->nanos = row->nanos;
    out->launches_before = row->launches_before;
    out->live_bytes = row->live_bytes;
    out->budget = row->budget;

    while (holders < HOLDER_LIMIT && row->holder_site[holders])
        holders++;
    MAKE_COLUMN(encoder, out, holder_site, holders);
    MAKE_COLUMN(encoder, out, holder_bytes, holders);
    for (size_t i = 0; i < holders; i++) {
        out->holder_site[i] = encoder_reference(encoder, TABLE_SITE, row->holder_site[i]);
        out->holder_bytes[i] = row->holder_bytes[i];
    }
}

static void fill_leak(struct encoder *encoder, Memprof__Leak *out, const struct ledger_leak *row)
{
    (void)encoder;
    out->site = row->site;
    out->kind = row->kind;
    out->count = row->count;
    out->bytes = row->bytes;
    out->held_site = row->held_site;
    out->owner_site = row->owner_site;
    out->retains = (uint32_t *)row->retains;
    while (out->n_retains < RETAIN_LIMIT && row->retains[out->n_retains])
        out->n_retains++;
}

static void fill_lifetime(struct encoder *encoder, Memprof__Lifetime *out, const struct ledger_lifetime *row)
{
    out->site = encoder_reference(encoder, TABLE_SITE, row->site);
    out->bytes = row->bytes;
    out->born = row->born.order;
    out->born_nanos = row->born.nanos;
    out->first_use = row->first_use.order;
    out->first_use_nanos = row->first_use.nanos;
    out->last_use = row->last_use.order;
    out->last_use_nanos = row->last_use.nanos;
    out->died = row->died.order;
    out->died_nanos = row->died.nanos;
    out->unseen_use = row->unseen_use != 0;
    out->uploads = row->uploads;
    out->reads = row->reads;
    out->born_step = row->born_step;
    out->died_step = row->died_step;
    out->bound_peak = row->bound_peak;
    out->largest_free = row->largest_free;
}

static void fill_span(struct encoder *encoder, Memprof__Span *out, const struct ledger_span *row)
{
    out->op = encoder_reference(encoder, TABLE_OP, row->op);
    out->work = encoder_reference(encoder, TABLE_WORK, row->work);
    out->start_nanos = row->start_nanos;
    out->nanos = row->nanos;
}

static void fill_reading(struct encoder *encoder, Memprof__Reading *out, const struct ledger_reading *row)
{
    out->pci = encoder_text(encoder, row->pci);
    out->driver = encoder_text(encoder, row->driver);
    out->name = encoder_text(encoder, row->name);
    out->engine = row->engine != 0;
    out->value = row->value;
    out->capacity = row->capacity;
}

static void encode_children(struct encoder *encoder)
{
    Memprof__Profile *profile = &encoder->profile;

    profile->children = SCRATCH_ARRAY(&encoder->scratch, Memprof__Child *, encoder->counts[TABLE_CHILD]);
    for (uint32_t i = 1; i < encoder->counts[TABLE_CHILD]; i++) {
        const struct ledger_child *row = READ(encoder, CHILD, child, i);

        if (row->withdrawn)
            continue;

        Memprof__Child *out = profile->children[profile->n_children++] = NEW_MESSAGE(encoder, child);
        out->pid = row->pid;
        out->program = encoder_text(encoder, row->program);
        out->unwatched = row->unwatched != 0;
    }
}

/* Row 0 is kept only in the tables that are referred to by index. */
#define ENCODE_TABLE(id, row, field, first_row)                                                \
    MAKE_COLUMN(encoder, &encoder->profile, field, encoder->counts[TABLE_##id] - (first_row)); \
    for (uint32_t i = 0; i < encoder->profile.n_##field; i++)                                  \
    fill_##row(encoder, encoder->profile.field[i] = NEW_MESSAGE(encoder, row),                 \
               READ(encoder, id, row, i + (first_row)))

void encode_records(struct encoder *encoder)
{
    ENCODE_TABLE(DEVICE, device, devices, 0);
    ENCODE_TABLE(SPACE, space, spaces, 0);
    ENCODE_TABLE(THREAD, thread, threads, 0);
    ENCODE_TABLE(OP, op, ops, 0);
    ENCODE_TABLE(QUEUE, queue, queues, 0);
    ENCODE_TABLE(WORK, work, work, 0);
    ENCODE_TABLE(FAILURE, failure, failures, 1);
    ENCODE_TABLE(LEAK, leak, leaks, 1);
    ENCODE_TABLE(LIFETIME, lifetime, lifetimes, 1);
    ENCODE_TABLE(SPAN, span, spans, 1);
    ENCODE_TABLE(READING, reading, readings, 1);
    encode_children(encoder);
}
