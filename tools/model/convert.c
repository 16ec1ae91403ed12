/* From the messages of a valid profile to the model's structs. */
#include "model/source.h"

struct converter {
    struct profile *profile;
    const Memprof__Profile *data;
    const char *const *strings;
    struct stack_table *stacks;
};

/* What a row of the file became. Row 0 means none, and becomes NULL. */
static void *item_at(const GPtrArray *list, uint32_t row)
{
    return row ? list->pdata[row - 1] : NULL;
}

static int64_t clamped(uint64_t value)
{
    return (int64_t)MIN(value, INT64_MAX);
}

/* For a column that an earlier format lacks. */
static uint64_t cell(const uint64_t *column, size_t rows, size_t row)
{
    return row < rows ? column[row] : 0;
}

static void add_texts(const struct converter *in, GPtrArray *texts, const uint32_t *indices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(texts, (void *)in->strings[indices[i]]);
}

static void convert_process(const struct converter *in, const Memprof__Process *data)
{
    struct process *process = &in->profile->process;

    *process = (struct process){
        .run_id = data->run_id,
        .pid = data->pid,
        .parent_pid = data->parent_pid,
        .rank = data->rank,
        .started = data->started,
        .argv = process->argv,
        .start_unix_nanos = data->start_unix_nanos,
        .wall_nanos = (int64_t)data->wall_nanos,
        .ending = data->ending,
        .end_code = data->end_code,
        .successor = in->strings[data->successor],
        .gaps = data->gaps,
        .sample_interval = data->sample_interval,
        .host_scanned = data->host_scanned,
        .timing = data->timing,
        .peak = {(int64_t)data->host_peak, (int64_t)data->accelerator_peak},
        .peak_if_software_is_host = {(int64_t)data->host_and_software_peak,
                                     (int64_t)data->hardware_accelerator_peak},
        .unwatched_apis = process->unwatched_apis,
        .unwatched_child = in->strings[data->unwatched_child],
        .lifetimes_dropped = (int64_t)data->lifetimes_dropped,
        .spans_dropped = (int64_t)data->spans_dropped,
        .launches = (int64_t)data->launches,
        .host_peak_error = clamped(data->host_peak_error),
        .resident_peak = clamped(data->resident_host_peak),
        .resident_peak_if_software_is_host = clamped(data->resident_host_and_software_peak),
        .plain_host_peak = clamped(data->plain_host_peak),
        .bypassing_library = in->strings[data->bypassing_library],
        .unknown_allocator = in->strings[data->unknown_allocator],
    };
    add_texts(in, process->argv, data->argv, data->n_argv);
    add_texts(in, process->unwatched_apis, data->unwatched_apis, data->n_unwatched_apis);
    in->profile->label = text_printf("%s (pid %u%s)", profile_program(in->profile), data->pid,
                                     data->rank < 0 ? "" : text_printf(", rank %d", data->rank));
}

static void convert_module(const struct converter *in, const Memprof__Module *data)
{
    add_texts(in, in->profile->modules, &data->path, 1);
}

static void convert_device(const struct converter *in, const Memprof__Device *data)
{
    PROFILE_ADD_INDEXED(
        in->profile->devices, struct device, .name = in->strings[data->name], .api = in->strings[data->api],
        .uuid = in->strings[data->uuid], .pci = in->strings[data->pci], .api_index = data->index,
        .type = data->type, .opened = data->opened, .peak = (int64_t)data->peak,
        .busy_nanos = (int64_t)data->busy_nanos, .moves = clamped(data->moves),
        .driver_used = clamped(data->driver_used), .live_at_driver_used = clamped(data->live_at_driver_used),
        .transfers = {(int64_t)data->upload_count, (int64_t)data->download_count, (int64_t)data->copy_count},
        .transfer_bytes = {(int64_t)data->upload_bytes, (int64_t)data->download_bytes,
                           (int64_t)data->copy_bytes});
}

static void convert_space(const struct converter *in, const Memprof__Space *data)
{
    PROFILE_ADD_INDEXED(in->profile->spaces, struct space, .name = in->strings[data->name],
                        .api = in->strings[data->api], .object = in->strings[data->object],
                        .placement = data->placement, .role = data->role,
                        .device = item_at(in->profile->devices, data->device), .peak = (int64_t)data->peak,
                        .capacity = clamped(data->capacity), .long_lived = data->long_lived,
                        .estimated = data->estimated, .reserved = clamped(data->reserved));
}

static void convert_thread(const struct converter *in, const Memprof__Thread *data)
{
    PROFILE_ADD_INDEXED(in->profile->threads, struct thread, .name = in->strings[data->name],
                        .tid = data->tid, .merged = (int64_t)data->merged);
}

static const char *path_of(const struct op *parent, const char *name, unsigned kind)
{
    if (!parent)
        return name;
    /* Past a length that nobody can read, an op counts as its parent. */
    return kind == OP_BORROWED || strlen(parent->path) >= TEXT_LIMIT
               ? parent->path
               : text_printf("%s/%s", parent->path, name);
}

static const char *plain_path_of(const struct op *parent, const char *name, unsigned kind)
{
    const char *outer = parent ? parent->plain_path : NULL;

    if (op_kind_is_frameworks(kind) || kind == OP_POOL || (kind == OP_BORROWED && parent))
        return outer;
    return outer ? path_of(&(struct op){.path = outer}, name, kind) : name;
}

static const char *kernel_name(const struct converter *in, uint32_t text)
{
    return in->profile->format > 1 ? readable_kernel_name(in->strings[text]) : in->strings[text];
}

static void convert_op(const struct converter *in, const Memprof__Op *data)
{
    const struct op *parent = item_at(in->profile->ops, data->parent);
    const char *plain_name = in->strings[data->plain_name ? data->plain_name : data->name];
    const char *name = data->kind == OP_KERNEL ? kernel_name(in, data->name) : in->strings[data->name];
    bool by_framework =
        op_kind_is_frameworks(data->kind) || (data->kind == OP_BORROWED && parent && parent->by_framework);

    in->profile->has_renamed_kernels |= name != plain_name;
    in->profile->has_framework_ops |= by_framework || data->kind == OP_POOL;
    PROFILE_ADD_INDEXED(in->profile->ops, struct op, .parent = parent, .name = name,
                        .path = path_of(parent, name, data->kind),
                        .plain_path = plain_path_of(parent, plain_name, data->kind),
                        .by_framework = by_framework, .type = in->strings[data->type], .kind = data->kind,
                        .thread = item_at(in->profile->threads, data->thread), .calls = (int64_t)data->calls,
                        .host_nanos = (int64_t)data->host_nanos,
                        .peak = {(int64_t)data->host_peak, (int64_t)data->accelerator_peak});
}

static struct site site_of(const struct converter *in, const Memprof__Sites *data, guint row)
{
    const struct profile *profile = in->profile;

    return (struct site){
        .index = row - 1,
        .stack = {in->stacks, {data->stack[row]}},
        .space = item_at(profile->spaces, data->space[row]),
        .op = item_at(profile->ops, data->op[row]),
        .thread = item_at(profile->threads, data->thread[row]),
        .name = in->strings[data->name[row]],
        .allocs = (int64_t)data->allocs[row],
        .bytes = (int64_t)data->bytes[row],
        .persistent_bytes = (int64_t)data->persistent_bytes[row],
        .live_allocs = (int64_t)data->live_allocs[row],
        .live_bytes = (int64_t)data->live_bytes[row],
        .peak_bytes = (int64_t)data->peak_bytes[row],
        .at_peak = (int64_t)data->at_peak[row],
        .at_device_peak = (int64_t)data->at_device_peak[row],
    };
}

static void convert_sites(const struct converter *in, const Memprof__Sites *data)
{
    struct profile *profile = in->profile;

    profile->site_block = g_new(struct site, data->n_stack);
    g_ptr_array_set_free_func(profile->sites, NULL);
    for (guint row = 1; row < data->n_stack; row++) {
        profile->site_block[row] = site_of(in, data, row);
        g_ptr_array_add(profile->sites, &profile->site_block[row]);
    }
}

static void convert_details(const struct converter *in, const Memprof__SiteDetails *data)
{
    for (size_t i = 0; data && i < data->n_site; i++) {
        struct site *site = item_at(in->profile->sites, data->site[i]);

        site->output_bytes = (int64_t)data->output_bytes[i];
        site->at_software_peak = clamped(cell(data->at_software_peak, data->n_at_software_peak, i));
        site->resident =
            i < data->n_resident_site ? item_at(in->profile->sites, data->resident_site[i]) : NULL;
        site->later = (struct later_sums){(int64_t)data->later_allocs[i], (int64_t)data->later_bytes[i],
                                          (int64_t)data->later_scratch_bytes[i]};
    }
}

static void convert_queue(const struct converter *in, const Memprof__Queue *data)
{
    PROFILE_ADD_INDEXED(in->profile->queues, struct queue,
                        .device = item_at(in->profile->devices, data->device), .kind = data->kind,
                        .name = in->strings[data->name], .launches = (int64_t)data->launches,
                        .submits = (int64_t)data->submits, .presents = (int64_t)data->presents,
                        .busy_nanos = (int64_t)data->busy_nanos);
}

static void convert_work(const struct converter *in, const Memprof__Work *data)
{
    PROFILE_ADD(in->profile->work, struct work, .op = item_at(in->profile->ops, data->op),
                .queue = item_at(in->profile->queues, data->queue), .kernel = kernel_name(in, data->kernel),
                .launches = (int64_t)data->launches, .device_nanos = (int64_t)data->device_nanos);
}

/* In a snapshot, a row that is rewritten in place may have a site that came too late. Such rows are left out.
 */
static void convert_failure(const struct converter *in, const Memprof__Failure *data)
{
    const GPtrArray *sites = in->profile->sites;

    if (!data->site)
        return;

    struct failed_calls *failed =
        PROFILE_ADD(in->profile->failures, struct failed_calls, .site = item_at(sites, data->site),
                    .call = in->strings[data->call], .error = data->error, .count = clamped(data->count),
                    .bytes = clamped(data->bytes), .launches_before = (int64_t)data->launches_before,
                    .live_bytes = clamped(data->live_bytes), .budget = clamped(data->budget));

    for (size_t i = 0; i < MIN(data->n_holder_site, HOLDER_LIMIT); i++)
        failed->holders[i] =
            (struct holding){item_at(sites, data->holder_site[i]), clamped(data->holder_bytes[i])};
}

static void convert_leak(const struct converter *in, const Memprof__Leak *data)
{
    const GPtrArray *sites = in->profile->sites;
    struct leak *leak =
        PROFILE_ADD(in->profile->leaks, struct leak, .site = item_at(sites, data->site),
                    .held = item_at(sites, data->held_site), .owner = item_at(sites, data->owner_site),
                    .kind = data->kind, .count = (int64_t)data->count, .bytes = (int64_t)data->bytes);

    for (size_t i = 0; i < MIN(data->n_retains, RETAIN_LIMIT); i++)
        leak->retains[i] = stack_resolve((struct stack_ref){in->stacks, {data->retains[i]}});
}

static void convert_lifetime(const struct converter *in, const Memprof__Lifetime *data)
{
    if (data->site)
        PROFILE_ADD(in->profile->lifetimes, struct lifetime, .site = item_at(in->profile->sites, data->site),
                    .bytes = (int64_t)data->bytes, .born = {data->born, clamped(data->born_nanos)},
                    .first_use = {data->first_use, clamped(data->first_use_nanos)},
                    .last_use = {data->last_use, clamped(data->last_use_nanos)},
                    .died = {data->died, clamped(data->died_nanos)}, .unseen_use = data->unseen_use,
                    .uploads = data->uploads, .reads = data->reads, .born_step = data->born_step,
                    .died_step = data->died_step, .bound_peak = (int64_t)data->bound_peak,
                    .largest_free = (int64_t)data->largest_free);
}

static void convert_span(const struct converter *in, const Memprof__Span *data)
{
    PROFILE_ADD(in->profile->spans, struct span, .op = item_at(in->profile->ops, data->op),
                .work = item_at(in->profile->work, data->work), .start_nanos = clamped(data->start_nanos),
                .nanos = clamped(data->nanos));
}

static void convert_reading(const struct converter *in, const Memprof__Reading *data)
{
    PROFILE_ADD(in->profile->readings, struct reading, .pci = in->strings[data->pci],
                .driver = in->strings[data->driver], .name = in->strings[data->name], .engine = data->engine,
                .value = (int64_t)data->value, .capacity = (int64_t)data->capacity);
}

static void convert_child(const struct converter *in, const Memprof__Child *data)
{
    PROFILE_ADD(in->profile->children, struct child, data->pid, in->strings[data->program], data->unwatched);
}

static void convert_growth(const struct converter *in, const Memprof__Growth *data)
{
    for (size_t i = 0; i < data->n_site; i++) {
        struct growth_row row = {
            item_at(in->profile->sites, data->site[i]),
            data->first_step[i],
            (int64_t)data->bytes[i],
            (int64_t)data->objects[i],
            (int64_t)cell(data->bytes_above, data->n_bytes_above, i),
            (int64_t)cell(data->objects_above, data->n_objects_above, i),
            (int64_t)(data->bytes[i] + cell(data->last_bytes_above, data->n_last_bytes_above, i)),
            (int64_t)(data->objects[i] + cell(data->last_objects_above, data->n_last_objects_above, i))};

        if (row.site)
            g_array_append_val(in->profile->growth, row);
        if (row.site && !row.first_step)
            ((struct site *)row.site)->later.first_step_live = clamped(data->bytes[i]);
    }
}

static int64_t rise_at(const uint64_t *column, size_t row)
{
    return (int64_t)(column[row] - (row ? column[row - 1] : 0));
}

static void convert_steps(const struct converter *in, const Memprof__Steps *data)
{
    struct steps *steps = &in->profile->steps;

    *steps = (struct steps){data->rule, in->strings[data->setting], data->count, steps->rows};
    for (size_t row = 0; row < data->n_end_nanos; row++)
        PROFILE_ADD(steps->rows, struct step_row, .first = (int64_t)(row * data->per_row + 1),
                    .last = (int64_t)MIN((row + 1) * data->per_row, data->count),
                    .start_nanos = row ? clamped(data->end_nanos[row - 1]) : 0,
                    .end_nanos = clamped(data->end_nanos[row]),
                    .allocated = {rise_at(data->host_bytes, row), rise_at(data->accelerator_bytes, row),
                                  data->n_software_bytes ? rise_at(data->software_bytes, row) : 0},
                    .live = {(int64_t)data->host_live[row], (int64_t)data->accelerator_live[row],
                             (int64_t)cell(data->software_live, data->n_software_live, row)});
}

static void convert_timeline(struct timeline *timeline, const Memprof__Timeline *data)
{
    timeline->count = data->n_host;
    for (size_t i = 0; i < timeline->count; i++) {
        timeline->high[PLACEMENT_HOST][i] = data->host[i];
        timeline->high[PLACEMENT_ACCELERATOR][i] = data->accelerator[i];
        timeline->persistent[PLACEMENT_HOST][i] = data->host_persistent[i];
        timeline->persistent[PLACEMENT_ACCELERATOR][i] = data->accelerator_persistent[i];
        timeline->rss[i] = data->rss[i];
        timeline->high_if_software_is_host[PLACEMENT_HOST][i] =
            data->n_host_and_software ? data->host_and_software[i] : data->host[i];
        timeline->high_if_software_is_host[PLACEMENT_ACCELERATOR][i] =
            data->n_hardware ? data->hardware[i] : data->accelerator[i];
    }
}

static bool missed_vulkan(const struct converter *in)
{
    const Memprof__Profile *data = in->data;
    const char *creates = text_intern("vkCreateDevice");

    EACH_POINTER(struct space, space, in->profile->spaces)
        if (strcmp(space->api, "vulkan") == 0)
            return false;
    /* The loader allocates in that call, and a driver's site ends at its entry point. */
    for (uint32_t i = 1; i < data->sites->n_stack; i++) {
        uint32_t location = data->frames->location[data->sites->stack[i]];

        if (location > data->locations->n_module)
            location = data->frames->location[data->frames->parent[data->sites->stack[i]]];

        if (location < data->locations->n_module &&
            in->strings[data->locations->function[location]] == creates)
            return true;
    }
    return false;
}

#define CONVERT_ROWS(table, item, first_row)               \
    for (size_t i = (first_row); i < data->n_##table; i++) \
    convert_##item(&in, data->table[i])

void profile_convert(struct profile *profile, const Memprof__Profile *data, const char *const *strings,
                     struct stack_table *stacks)
{
    struct converter in = {profile, data, strings, stacks};

    profile->is_run = true;
    profile->format = data->format;
    convert_process(&in, data->process);
    CONVERT_ROWS(modules, module, 1);
    CONVERT_ROWS(devices, device, 1);
    CONVERT_ROWS(spaces, space, 1);
    CONVERT_ROWS(threads, thread, 1);
    CONVERT_ROWS(ops, op, 1);
    convert_sites(&in, data->sites);
    convert_details(&in, data->site_details);
    CONVERT_ROWS(queues, queue, 1);
    CONVERT_ROWS(work, work, 1);
    CONVERT_ROWS(failures, failure, 0);
    CONVERT_ROWS(leaks, leak, 0);
    CONVERT_ROWS(lifetimes, lifetime, 0);
    CONVERT_ROWS(spans, span, 0);
    CONVERT_ROWS(readings, reading, 0);
    CONVERT_ROWS(children, child, 0);
    convert_growth(&in, data->growth);
    convert_steps(&in, data->steps);
    convert_timeline(&profile->timeline, data->timeline);
    profile_convert_moments(profile, data);
    profile->missed_vulkan = missed_vulkan(&in);
    profile->has_calls = data->calls && data->calls->n_parent > 1;
    profile_complete_frameworks(profile);
}
