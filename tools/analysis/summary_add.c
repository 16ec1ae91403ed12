/* Adds one profile into the rows of a summary. */
#include "analysis/notes.h"
#include "analysis/summary.h"

/* A name of nothing but slashes must not make a tree that is too deep to walk. */
enum { TF_SCOPE_LENGTH_LIMIT = 1024 };

/* What is known while one profile is added. */
struct adding {
    struct summary *summary;
    struct profile *profile;
    struct process_row *process;
    struct row **ops, **spaces, **threads;
};

static void add_threads(struct adding *adding)
{
    for (size_t i = 0; i < adding->profile->data->n_threads; i++) {
        const Memprof__Thread *thread = adding->profile->data->threads[i];
        const char *name = adding->profile->strings[thread->name];

        adding->threads[i] = rows_place(&adding->summary->threads, name, name, NULL);
        adding->threads[i]->calls += (int64_t)thread->merged;
    }
}

static void add_scope_peaks(struct row *row, const struct process_row *process, const Memprof__Op *op)
{
    int64_t peaks[PLACEMENTS] = {(int64_t)op->host_peak, (int64_t)op->accelerator_peak};

    for (unsigned p = 0; p < PLACEMENTS; p++) {
        row->thread_peaks[p] = (row->process == process ? row->thread_peaks[p] : 0) + peaks[p];
        row->scope_least[p] = MAX(row->scope_least[p], peaks[p]);
        row->scope_most[p] = MAX(row->scope_most[p], row->thread_peaks[p]);
    }
    row->process = process;
}

static void add_ops(struct adding *adding)
{
    const struct profile *profile = adding->profile;
    g_autofree int64_t *thread_nanos = g_new0(int64_t, profile->data->n_threads);
    int64_t busiest = 0;

    adding->ops[0] = &adding->summary->root;
    for (size_t i = 1; i < profile->data->n_ops; i++) {
        const Memprof__Op *op = profile->data->ops[i];
        struct row *row = adding->ops[i] = rows_place_op(&adding->summary->ops, adding->ops[op->parent],
                                                         profile->strings[op->name], profile->op_paths[i]);

        row->is_scope = true;
        row->nanos[PLACEMENT_HOST] += (int64_t)op->host_nanos;
        adding->summary->has_scopes |= op->kind == OP_SCOPE;
        if (op->kind == OP_SCOPE && op->parent)
            adding->ops[op->parent]->nanos[PLACEMENT_HOST] -= (int64_t)op->host_nanos;
        else
            thread_nanos[op->thread] += (int64_t)op->host_nanos;
        busiest = MAX(busiest, thread_nanos[op->thread]);
        if (op->kind != OP_BORROWED) {
            row->calls += (int64_t)op->calls;
            add_scope_peaks(row, adding->process, op);
        }
    }
    adding->summary->scoped_nanos += busiest;
    if (busiest)
        adding->summary->wall_nanos += adding->process->wall_nanos;
}

static void add_work(struct adding *adding)
{
    for (size_t i = 1; i < adding->profile->data->n_work; i++) {
        const Memprof__Work *work = adding->profile->data->work[i];
        const char *name = adding->profile->strings[work->kernel];
        struct row *rows[] = {adding->ops[work->op],
                              *name ? rows_place(&adding->summary->kernels, name, name, NULL) : NULL};

        for (size_t j = 0; j < G_N_ELEMENTS(rows) && rows[j]; j++) {
            rows[j]->launches += (int64_t)work->launches;
            rows[j]->nanos[PLACEMENT_ACCELERATOR] += (int64_t)work->device_nanos;
        }
    }
}

static void add_spaces(struct adding *adding)
{
    const struct profile *profile = adding->profile;
    int64_t driver_peak = 0;

    for (size_t i = 0; i < profile->data->n_spaces; i++) {
        const Memprof__Space *space = profile->data->spaces[i];
        const Memprof__Device *device = profile->data->devices[space->device];
        const char *name = profile->strings[space->name];
        const void *where = space->device ? adding->summary->devices.by_index[space->device]
                                          : GUINT_TO_POINTER(space->placement + 2 * space->role);
        struct row *row = adding->spaces[i] = rows_place(&adding->summary->spaces, name, name, where);

        row->api = profile->strings[space->api];
        row->object = profile->strings[space->object];
        row->device = profile->strings[device->name];
        row->role = space->role;
        row->placement = space_placement(profile, space, adding->summary->software_is_host);
        row->scope_most[row->placement] = MAX(row->scope_most[row->placement], (int64_t)space->peak);
        driver_peak += space->role == ROLE_DRIVER ? (int64_t)space->peak : 0;
    }
    adding->summary->driver_peak = MAX(adding->summary->driver_peak, driver_peak);
}

static struct row *site_row_for(struct adding *adding, uint32_t site, const char *op)
{
    const struct profile *profile = adding->profile;
    const struct row *space = adding->spaces[profile->data->sites->space[site]];
    const struct stack *stack = site_stack(profile, site);
    struct row *row = rows_place(&adding->summary->sites, site_name(profile, site), stack, space);

    row->has_other_ops |= row->space && row->path != op;
    if (!row->space || (int64_t)profile->data->sites->bytes[site] > row->op_bytes) {
        row->op_bytes = (int64_t)profile->data->sites->bytes[site];
        row->name = site_name(profile, site);
        row->path = op;
    }
    row->space = space;
    row->stack = stack;
    return row;
}

static void add_site(struct adding *adding, uint32_t site)
{
    struct summary *summary = adding->summary;
    const struct profile *profile = adding->profile;
    const Memprof__Sites *sites = profile->data->sites;
    struct row *space = adding->spaces[sites->space[site]];
    const char *op = site_op(profile, site);
    struct row *rows[5] = {space};
    size_t count = 1;

    if (space->role == ROLE_OWNED) {
        rows[count++] = sites->op[site] ? adding->ops[sites->op[site]]
                                        : rows_place_op(&summary->ops, &summary->root, op, op);
        rows[count++] = adding->threads[sites->thread[site]];
        adding->process->bytes[space->placement] += (int64_t)sites->bytes[site];
        adding->process->live[space->placement] += (int64_t)sites->live_bytes[site];
    } else if (space->role == ROLE_DRIVER) {
        rows[count++] = rows_place(&summary->driver_calls, op, op, NULL);
    } else if (space->role == ROLE_PIECE) {
        rows[count] = rows_place(&summary->pieces, op, op, space);
        rows[count++]->space = space;
    }
    if (summary->with_sites && (space->role == ROLE_OWNED || space->role == ROLE_ALIAS))
        rows[count++] = site_row_for(adding, site, op);
    for (size_t i = 0; i < count; i++)
        tally_add_site(&rows[i]->self, profile, adding->process, site, space->placement);
}

static void add_leaks(struct adding *adding)
{
    struct summary *summary = adding->summary;

    for (size_t i = 0; i < adding->profile->data->n_leaks; i++) {
        const Memprof__Leak *leak = adding->profile->data->leaks[i];
        uint32_t site = leak->held_site ? leak->held_site : leak->site;
        struct row *row = rows_find(&summary->sites, site_stack(adding->profile, site),
                                    adding->spaces[adding->profile->data->sites->space[site]]);

        if (leak->kind == LEAK_UNRELEASED) {
            summary->unreleased_objects += (int64_t)leak->count;
        } else if (leak->kind != LEAK_KEPT) {
            summary->lost_blocks += (int64_t)leak->count;
            summary->lost_bytes += (int64_t)leak->bytes;
        }
        if (row)
            row->leaked_bytes += (int64_t)leak->bytes;
    }
}

static void keep_profile(struct profile **place, struct profile *profile)
{
    g_clear_pointer(place, profile_unref);
    *place = profile_ref(profile);
}

/* Device work outranks any amount of host memory: the rest is often a shell or a server. */
static bool outranks(const struct profile *a, const struct profile *b)
{
    if (!b || profile_used_device_api(a) != profile_used_device_api(b))
        return !b || profile_used_device_api(a);
    return a->data->process->host_peak + a->data->process->accelerator_peak >
           b->data->process->host_peak + b->data->process->accelerator_peak;
}

static struct process_row *process_row_new(const struct profile *profile, bool software_is_host)
{
    const Memprof__Process *data = profile->data->process;
    struct process_row *process = g_new(struct process_row, 1);

    *process = (struct process_row){
        .label = profile->label,
        .path = text_from_bytes(profile->path, strlen(profile->path)),
        .argv = g_new0(const char *, data->n_argv + 1),
        .pid = data->pid,
        .rank = data->rank,
        .started = data->started,
        .complete = profile_is_complete(profile),
        .wall_nanos = (int64_t)data->wall_nanos,
        .peak = {(int64_t)(software_is_host ? data->host_and_software_peak : data->host_peak),
                 (int64_t)(software_is_host ? data->hardware_accelerator_peak : data->accelerator_peak)},
    };
    for (size_t i = 0; i < data->n_argv; i++)
        process->argv[i] = profile->strings[data->argv[i]];
    return process;
}

static struct process_row *add_process(struct summary *summary, struct profile *profile)
{
    const Memprof__Process *data = profile->data->process;
    struct process_row *process = process_row_new(profile, summary->software_is_host);

    g_ptr_array_add(summary->processes, process);
    if (!summary->started || (process->started && !summary->started->started))
        summary->started = process;
    if (outranks(profile, summary->main))
        keep_profile(&summary->main, profile);
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        if (!summary->highest[p] || process->peak[p] > summary->highest[p]->peak[p]) {
            summary->highest[p] = process;
            keep_profile(&summary->at_highest[p], profile);
        }
    }
    summary->complete &= process->complete;
    summary->any_running |= data->ending == ENDING_RUNNING;
    summary->format = MAX(summary->format, profile->data->format);
    summary->sample_interval = MAX(summary->sample_interval, data->sample_interval);
    summary->has_timing |= data->timing;
    summary->host_unseen |=
        profile_has_gap(profile, GAP_HOST_OFF) || profile_has_gap(profile, GAP_OWN_MALLOC);
    return process;
}

static struct row *tf_op_for(struct summary *summary, const struct tf_op *op)
{
    struct row *parent = &summary->root;
    const char *name = summary->tf_grouping == TF_BY_TYPE ? op->type : op->name;
    const char *part = name;

    for (const char *slash; summary->tf_grouping == TF_BY_SCOPE && (slash = strchr(part, '/')) &&
                            slash - name < TF_SCOPE_LENGTH_LIMIT;
         part = slash + 1)
        parent = rows_place_op(&summary->ops, parent, text_printf("%.*s", (int)(slash - part), part),
                               text_printf("%.*s", (int)(slash - name), name));
    return rows_place_op(&summary->ops, parent, text_intern(part), name);
}

static void add_tensorflow(struct summary *summary, const struct profile *profile)
{
    summary->has_tensorflow = true;
    EACH_POINTER(struct tf_op, op, profile->tf_ops) {
        struct row *row = tf_op_for(summary, op);
        struct tally tally = {0};

        memcpy(tally.bytes, op->bytes, sizeof tally.bytes);
        tally_add(&row->self, &tally);
        row->calls += op->records;
        row->object = op->type;
        for (unsigned p = 0; p < PLACEMENTS; p++)
            row->nanos[p] += op->micros[p] * 1000;
        for (unsigned i = 0; i < TF_SUMS; i++)
            row->tf[i] += op->sums[i];
    }
}

void summary_add(struct profile *profile, void *context)
{
    struct summary *summary = context;
    const Memprof__Profile *data = profile->data;

    notes_add(summary->notes, profile);
    if (!data) {
        add_tensorflow(summary, profile);
        return;
    }

    g_autofree struct row **ops = g_new(struct row *, data->n_ops);
    g_autofree struct row **spaces = g_new(struct row *, data->n_spaces);
    g_autofree struct row **threads = g_new(struct row *, data->n_threads);
    struct adding adding = {summary, profile, add_process(summary, profile), ops, spaces, threads};

    add_threads(&adding);
    device_list_add(&summary->devices, profile);
    add_ops(&adding);
    add_work(&adding);
    add_spaces(&adding);
    for (uint32_t site = 1; site < data->sites->n_stack; site++)
        if (data->sites->allocs[site])
            add_site(&adding, site);
    add_leaks(&adding);
}
