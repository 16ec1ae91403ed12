/* Whether a profile's messages are sound. */
#include "model/source.h"

enum { STACK_DEPTH_LIMIT = 1024, OP_DEPTH_LIMIT = 256, INLINE_DEPTH_LIMIT = 64 };

struct checker {
    const char *problem, *field; /* the first that was found */
};

static void require(struct checker *checker, bool holds, const char *problem, const char *field)
{
    if (!holds && !checker->problem) {
        checker->problem = problem;
        checker->field = field;
    }
}

static void all_below(struct checker *checker, const uint32_t *indices, size_t count, size_t limit,
                      const char *field)
{
    for (size_t i = 0; i < count; i++)
        require(checker, indices[i] < limit, "an index is out of range", field);
}

#define COLUMN(table, column, limit) \
    all_below(checker, (table)->column, (table)->n_##column, limit, #table "." #column)
#define ROWS(table, field, limit)                                                                           \
    for (size_t i = 0; i < data->n_##table; i++)                                                            \
    require(checker, (size_t)(uint32_t)data->table[i]->field < (size_t)(limit), "an index is out of range", \
            #table "." #field)
#define STRINGS(table, field) ROWS(table, field, data->n_strings)

/* Every repeated field of these messages is a column. Those from the number `first_new` on may be absent. */
static void check_old_and_new_columns(struct checker *checker, const void *table, size_t least_rows,
                                      uint32_t first_new, const char *name)
{
    const ProtobufCMessage *message = table;
    size_t rows = SIZE_MAX;

    require(checker, message != NULL, "a table is missing", name);
    for (unsigned i = 0; message && i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];

        if (field->label != PROTOBUF_C_LABEL_REPEATED)
            continue;

        size_t count = G_STRUCT_MEMBER(size_t, message, field->quantifier_offset);
        rows = rows == SIZE_MAX ? count : rows;
        require(checker, (count == rows && count >= least_rows) || (!count && field->id >= first_new),
                "its columns differ in length", name);
    }
}

static void check_columns(struct checker *checker, const void *table, size_t least_rows, const char *name)
{
    check_old_and_new_columns(checker, table, least_rows, UINT32_MAX, name);
}

static void check_shape(struct checker *checker, const Memprof__Profile *data)
{
    require(checker,
            data->process && data->n_strings && data->n_modules && data->n_devices && data->n_spaces &&
                data->n_threads && data->n_ops && data->n_queues && data->n_work,
            "a table is missing", "profile");
    require(checker,
            data->n_devices <= 256 && data->n_queues <= 1024 && data->n_failures <= 256 &&
                data->n_readings <= 256 && data->n_spaces <= 4096 && data->n_lifetimes <= 4096,
            "a table has a huge count of rows", "profile");
    check_columns(checker, data->locations, 1, "locations");
    require(checker, data->frames, "a table is missing", "frames");
    require(checker,
            !data->frames || (data->frames->n_parent && data->frames->n_parent == data->frames->n_location &&
                              !data->frames->n_parent_distance),
            "its columns differ in length", "frames");
    check_columns(checker, data->sites, 1, "sites");
    check_old_and_new_columns(checker, data->growth, 0, 5, "growth");
    check_old_and_new_columns(checker, data->steps, 0, 10, "steps");
    check_old_and_new_columns(checker, data->timeline, 0, 6, "timeline");
    if (data->lines)
        check_columns(checker, data->lines, 0, "lines");
    if (data->calls)
        check_columns(checker, data->calls, 1, "calls");
    if (data->site_details)
        check_old_and_new_columns(checker, data->site_details, 0, 6, "site_details");
    for (size_t i = 0; i < data->n_failures; i++)
        check_columns(checker, data->failures[i], 0, "failures");
    for (size_t i = 0; i < data->n_strings; i++)
        require(checker, data->strings[i].len < TEXT_LIMIT && (i || !data->strings[i].len),
                "a string is too long", "strings");
}

static void check_tree(struct checker *checker, const uint32_t *parents, size_t count, unsigned depth_limit,
                       const char *name)
{
    g_autofree uint32_t *depths = g_new0(uint32_t, count);

    for (size_t i = 1; i < count && !checker->problem; i++) {
        require(checker, parents[i] < count, "an index is out of range", name);
        require(checker, parents[i] < i, "there is a cycle", name);
        depths[i] = checker->problem ? 0 : depths[parents[i]] + 1;
        require(checker, depths[i] <= depth_limit, "the tree is too deep", name);
    }
}

static void check_calls(struct checker *checker, const Memprof__Profile *data)
{
    const Memprof__Frames *frames = data->frames;
    const Memprof__Calls *calls = data->calls;
    size_t locations = data->locations->n_module;

    COLUMN(frames, location, locations + (calls ? calls->n_parent : 0));
    for (size_t i = 0; i < frames->n_parent && !checker->problem; i++)
        require(checker,
                frames->location[i] != locations && frames->location[i ? frames->parent[i] : 0] < locations,
                "an index is out of range", "frames.location");
    if (!calls)
        return;
    COLUMN(calls, language, data->n_strings);
    COLUMN(calls, function, data->n_strings);
    COLUMN(calls, file, data->n_strings);
    check_tree(checker, calls->parent, calls->n_parent, STACK_DEPTH_LIMIT, "calls.parent");
}

static void check_stacks(struct checker *checker, const Memprof__Profile *data)
{
    const Memprof__Locations *locations = data->locations;
    const Memprof__Frames *frames = data->frames;
    const Memprof__Lines *lines = data->lines;

    STRINGS(modules, path);
    COLUMN(locations, module, data->n_modules);
    COLUMN(locations, function, data->n_strings);
    check_tree(checker, frames->parent, frames->n_parent, STACK_DEPTH_LIMIT + (data->calls != NULL),
               "frames.parent");
    check_calls(checker, data);
    if (!lines)
        return;
    COLUMN(lines, location, locations->n_module);
    COLUMN(lines, function, data->n_strings);
    COLUMN(lines, file, data->n_strings);
    for (size_t i = 1; i < lines->n_location; i++)
        require(checker,
                lines->location[i - 1] <= lines->location[i] &&
                    (i < INLINE_DEPTH_LIMIT || lines->location[i - INLINE_DEPTH_LIMIT] < lines->location[i]),
                "its rows are out of order", "lines");
}

static void check_descriptions(struct checker *checker, const Memprof__Profile *data)
{
    const Memprof__Process *process = data->process;
    uint32_t texts[] = {process->host_name,   process->successor,         process->unwatched_child,
                        data->steps->setting, process->bypassing_library, process->unknown_allocator};
    g_autofree uint32_t *parents = g_new(uint32_t, data->n_ops);

    all_below(checker, texts, G_N_ELEMENTS(texts), data->n_strings, "process");
    require(checker,
            (unsigned)process->ending <= ENDING_EXEC_UNSEEN && (unsigned)data->steps->rule <= STEP_MOVE_WAIT,
            "a value is unknown", "process");
    require(checker,
            process->n_argv <= ARGV_LIMIT && process->n_unwatched_apis <= UNWATCHED_API_LIMIT &&
                data->steps->count <= UINT32_MAX && data->steps->per_row <= UINT32_MAX &&
                data->steps->n_end_nanos <= STEP_ROWS && data->timeline->n_host <= SLICES,
            "there is a huge count", "process");
    COLUMN(process, argv, data->n_strings);
    COLUMN(process, unwatched_apis, data->n_strings);
    STRINGS(devices, name);
    STRINGS(devices, api);
    STRINGS(devices, uuid);
    STRINGS(devices, pci);
    ROWS(devices, type, DEVICE_SOFTWARE + 1);
    STRINGS(spaces, name);
    STRINGS(spaces, api);
    STRINGS(spaces, object);
    ROWS(spaces, placement, PLACEMENTS);
    ROWS(spaces, role, ROLE_RESIDENT + 1);
    ROWS(spaces, device, data->n_devices);
    STRINGS(threads, name);
    STRINGS(ops, name);
    STRINGS(ops, type);
    STRINGS(ops, plain_name);
    STRINGS(children, program);
    ROWS(ops, kind, OP_MODULE + 1);
    ROWS(ops, thread, data->n_threads);
    for (size_t i = 0; i < data->n_ops; i++)
        parents[i] = data->ops[i]->parent;
    check_tree(checker, parents, data->n_ops, OP_DEPTH_LIMIT, "ops.parent");
    STRINGS(queues, name);
    ROWS(queues, device, data->n_devices);
    ROWS(queues, kind, QUEUE_TRANSFER + 1);
    STRINGS(readings, pci);
    STRINGS(readings, driver);
    STRINGS(readings, name);
}

static void check_details(struct checker *checker, const Memprof__SiteDetails *details,
                          const Memprof__Sites *sites)
{
    if (details)
        COLUMN(details, resident_site, sites->n_stack);
    for (size_t i = 0; details && i < details->n_site && !checker->problem; i++) {
        uint32_t site = details->site[i];

        require(checker, site && site < sites->n_stack, "an index is out of range", "site_details.site");
        require(checker,
                checker->problem ||
                    (details->output_bytes[i] <= sites->bytes[site] - sites->persistent_bytes[site] &&
                     details->later_allocs[i] <= sites->allocs[site] &&
                     details->later_bytes[i] <= sites->bytes[site] &&
                     details->later_scratch_bytes[i] <= details->later_bytes[i]),
                "a count is impossible", "site_details");
    }
}

static void check_counters(struct checker *checker, const Memprof__Profile *data)
{
    const Memprof__Sites *sites = data->sites;
    size_t site_count = sites->n_stack;

    COLUMN(sites, stack, data->frames->n_parent);
    COLUMN(sites, space, data->n_spaces);
    COLUMN(sites, op, data->n_ops);
    COLUMN(sites, thread, data->n_threads);
    COLUMN(sites, name, data->n_strings);
    for (size_t i = 0; i < site_count; i++)
        require(checker,
                sites->persistent_bytes[i] <= sites->bytes[i] && sites->bytes[i] <= INT64_MAX &&
                    sites->allocs[i] <= INT64_MAX,
                "a count is impossible", "sites");
    for (size_t i = 1; i < site_count; i++)
        require(checker, sites->space[i], "an index is out of range", "sites.space");
    for (size_t i = 0; i < data->n_leaks; i++)
        require(checker, data->leaks[i]->site, "an index is out of range", "leaks.site");
    COLUMN(data->growth, site, site_count);
    STRINGS(work, kernel);
    ROWS(work, op, data->n_ops);
    ROWS(work, queue, data->n_queues);
    STRINGS(failures, call);
    ROWS(failures, site, site_count);
    for (size_t i = 0; i < data->n_failures; i++)
        COLUMN(data->failures[i], holder_site, site_count);
    ROWS(leaks, site, site_count);
    ROWS(leaks, kind, LEAK_THREAD + 1);
    ROWS(leaks, held_site, site_count);
    ROWS(leaks, owner_site, site_count);
    for (size_t i = 0; i < data->n_leaks; i++)
        COLUMN(data->leaks[i], retains, data->frames->n_parent);
    ROWS(lifetimes, site, site_count);
    ROWS(spans, op, data->n_ops);
    ROWS(spans, work, data->n_work);
}

static void check_holdings(struct checker *checker, const Memprof__Holdings *holdings, size_t rows)
{
    if (!holdings)
        return;
    check_columns(checker, holdings, 0, "inventories");
    require(checker, holdings->n_row <= 4096, "there is a huge count", "inventories");
    for (size_t i = 0; i < holdings->n_row; i++)
        require(checker, holdings->row[i] && holdings->row[i] < rows, "an index is out of range",
                "inventories");
}

static void check_moments(struct checker *checker, const Memprof__Profile *data)
{
    const Memprof__Resident *resident = data->resident;

    require(checker, data->n_inventories <= 128, "there is a huge count", "inventories");
    ROWS(inventories, placement, PLACEMENTS);
    for (size_t i = 0; i < data->n_inventories; i++) {
        check_holdings(checker, data->inventories[i]->sites, data->sites->n_stack);
        check_holdings(checker, data->inventories[i]->spaces, data->n_spaces);
        check_holdings(checker, data->inventories[i]->reserves, data->n_spaces);
    }
    if (!resident)
        return;
    require(checker, resident->pinning_site < data->sites->n_stack, "an index is out of range", "resident");
    require(checker,
            (!resident->at_peak || resident->at_peak->n_bytes == PARTS) &&
                (!resident->at_exit || resident->at_exit->n_bytes == PARTS),
            "a count is impossible", "resident");
}

bool profile_validate(const Memprof__Profile *data, GError **error)
{
    struct checker checker = {0};

    if (data->format > PROFILE_FORMAT)
        return FAIL(error, "it has format %u, and this memprof reads up to %d; use a newer memprof",
                    data->format, PROFILE_FORMAT);
    require(&checker, data->format > 0, "there is no format version", "profile");
    check_shape(&checker, data);
    if (!checker.problem) {
        check_stacks(&checker, data);
        check_descriptions(&checker, data);
        check_counters(&checker, data);
        check_details(&checker, data->site_details, data->sites);
        check_moments(&checker, data);
    }
    return !checker.problem || FAIL(error, "it is damaged (%s, in %s)", checker.problem, checker.field);
}
