#include "model/profile.h"

#include "base/text.h"
#include "ledger/encode.h"
#include "model/lines.h"
#include "model/validate.h"
#include "run_metadata.pb-c.h"

enum { FIELD_PROFILE = 50001, STACK_NODE_LIMIT = 1 << 25 };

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

static bool unpack(struct profile *profile, GError **error)
{
    struct byte_span rest = span_of(profile->file);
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
    if (!own.bytes)
        return (profile->tf_ops = tensorflow_read(span_of(profile->file), error)) != NULL;
    return tables_occur_once(own, error) &&
           (profile->data = wire_unpack(&memprof__profile__descriptor, own, error)) &&
           profile_validate(profile->data, error);
}

/* The frames of each location, outermost first. Those of location i start at first[i]. */
static const struct frame **resolve_locations(const struct profile *profile, uint32_t *first)
{
    const Memprof__Locations *locations = profile->data->locations;
    const Memprof__Lines *lines = profile->data->lines;
    size_t line_count = lines ? lines->n_location : 0;
    const struct frame **frames = g_new(const struct frame *, locations->n_module + line_count);
    size_t row = 0;

    for (uint32_t i = 0; i < locations->n_module; i++) {
        const Memprof__Module *module = profile->data->modules[locations->module[i]];
        struct frame frame = {
            .symbol = profile->strings[locations->function[i]],
            .module = profile->strings[module->path],
            .file = profile->strings[0],
            .function_start =
                locations->function_start[i] ? locations->function_start[i] : locations->address[i],
            .address = locations->address[i],
            .driver = module->driver,
        };
        size_t start = row;

        while (row < line_count && lines->location[row] == i)
            row++;
        first[i + 1] = first[i];
        if (row == start)
            frames[first[i + 1]++] = frame_intern(frame);
        for (size_t at = row; at-- > start; frame.inlined = true) {
            frame.symbol = profile->strings[lines->function[at]];
            frame.file = profile->strings[lines->file[at]];
            frame.line = lines->line[at];
            frames[first[i + 1]++] = frame_intern(frame);
        }
    }
    return frames;
}

static bool resolve_stacks(struct profile *profile, GError **error)
{
    const Memprof__Frames *tree = profile->data->frames;
    g_autofree uint32_t *first = g_new0(uint32_t, profile->data->locations->n_module + 1);
    g_autofree const struct frame **frames = resolve_locations(profile, first);
    size_t nodes = 0;

    for (size_t i = 1; i < tree->n_parent; i++)
        nodes += first[tree->location[i] + 1] - first[tree->location[i]];
    if (nodes > MIN(STACK_NODE_LIMIT, 16 * tree->n_parent + 65536))
        return FAIL(error, "it is damaged (its stacks have a huge count of frames)");

    profile->stacks = g_new0(const struct stack *, tree->n_parent);
    for (size_t i = 1; i < tree->n_parent; i++) {
        profile->stacks[i] = profile->stacks[tree->parent[i]];
        for (uint32_t at = first[tree->location[i]]; at < first[tree->location[i] + 1]; at++)
            profile->stacks[i] = stack_push(profile->stacks[i], frames[at]);
    }
    return true;
}

static void resolve_ops(struct profile *profile)
{
    profile->op_paths = g_new(const char *, profile->data->n_ops);
    profile->op_paths[0] = profile->strings[0];
    for (size_t i = 1; i < profile->data->n_ops; i++) {
        const Memprof__Op *op = profile->data->ops[i];
        const char *parent = profile->op_paths[op->parent];

        /* Past a length that nobody can read, an op counts as its parent. */
        if (op->parent && (op->kind == OP_BORROWED || strlen(parent) >= TEXT_LIMIT))
            profile->op_paths[i] = parent;
        else
            profile->op_paths[i] = op->parent ? text_printf("%s/%s", parent, profile->strings[op->name])
                                              : profile->strings[op->name];
    }
}

static bool resolve(struct profile *profile, bool lines, GError **error)
{
    const Memprof__Profile *data = profile->data;

    profile->lines_are_new = lines && !data->lines;
    if (profile->lines_are_new)
        lines_add(profile->data);
    profile->strings = g_new(const char *, data->n_strings);
    for (size_t i = 0; i < data->n_strings; i++)
        profile->strings[i] = text_from_bytes(data->strings[i].data, data->strings[i].len);
    profile->label =
        text_printf("%s (pid %u%s)", profile_program(profile), data->process->pid,
                    data->process->rank < 0 ? "" : text_printf(", rank %d", data->process->rank));
    resolve_ops(profile);
    return resolve_stacks(profile, error);
}

struct profile *profile_parse(const char *path, GBytes *bytes, bool running, bool lines, GError **error)
{
    g_autoptr(Profile) profile = g_rc_box_new0(struct profile);
    struct byte_span file = span_of(bytes);

    profile->path = text_intern(path);
    profile->label = text_from_bytes(path, strlen(path));
    profile->from_ledger =
        file.size >= sizeof LEDGER_MAGIC && memcmp(file.bytes, LEDGER_MAGIC, sizeof LEDGER_MAGIC - 1) == 0;
    if (!file.size)
        (void)FAIL(error, "it is empty");
    else
        profile->file = profile->from_ledger ? encode_ledger(bytes, running, error) : g_bytes_ref(bytes);
    if (!profile->file || !unpack(profile, error) || (profile->data && !resolve(profile, lines, error)))
        return NULL;
    return g_steal_pointer(&profile);
}

struct profile *profile_ref(struct profile *profile)
{
    return g_rc_box_acquire(profile);
}

static void clear_profile(void *box)
{
    struct profile *profile = box;

    g_clear_pointer(&profile->file, g_bytes_unref);
    g_clear_pointer(&profile->tf_ops, g_ptr_array_unref);
    wire_free(profile->data);
    g_free(profile->strings);
    g_free(profile->stacks);
    g_free(profile->op_paths);
}

void profile_unref(struct profile *profile)
{
    g_rc_box_release_full(profile, clear_profile);
}

GBytes *profile_serialize(const struct profile *profile)
{
    Memprof__RunMetadata tail = MEMPROF__RUN_METADATA__INIT;
    struct byte_span rest = span_of(profile->file);
    GByteArray *out = g_byte_array_new();
    struct wire_field field;

    while (wire_next(&rest, &field, NULL))
        if (field.number != FIELD_PROFILE)
            g_byte_array_append(out, field.whole.bytes, (guint)field.whole.size);

    guint head = out->len;
    tail.profile = profile->data;
    g_byte_array_set_size(out, head + (guint)memprof__run_metadata__get_packed_size(&tail));
    memprof__run_metadata__pack(&tail, out->data + head);
    return g_byte_array_free_to_bytes(out);
}

bool profile_is_complete(const struct profile *profile)
{
    unsigned ending = profile->data ? profile->data->process->ending : ENDING_EXIT;

    if (profile->from_ledger && profile_has_gap(profile, GAP_LEDGER_DETACHED))
        return false;
    return ending == ENDING_EXIT || ending == ENDING_RAW_EXIT || ending == ENDING_EXEC ||
           (ending == ENDING_EXEC_UNSEEN && !profile->data->process->started);
}

bool profile_used_device_api(const struct profile *profile)
{
    for (size_t i = 1; i < profile->data->n_spaces; i++)
        if (!text_in_list(profile->strings[profile->data->spaces[i]->api],
                          (const char *const[]){"host", "pool", NULL}))
            return true;
    return false;
}

bool profile_missed_vulkan(const struct profile *profile)
{
    const Memprof__Locations *locations = profile->data->locations;
    const Memprof__Sites *sites = profile->data->sites;
    const char *creates = text_intern("vkCreateDevice");

    for (size_t i = 1; i < profile->data->n_spaces; i++)
        if (strcmp(profile->strings[profile->data->spaces[i]->api], "vulkan") == 0)
            return false;
    /* The loader allocates in that call, and a driver's site ends at its entry point. */
    for (uint32_t i = 1; i < sites->n_stack; i++)
        if (profile->strings[locations->function[profile->data->frames->location[sites->stack[i]]]] ==
            creates)
            return true;
    return false;
}

const char *profile_program(const struct profile *profile)
{
    const Memprof__Process *process = profile->data->process;
    return process->n_argv && process->argv[0] ? text_file_name(profile->strings[process->argv[0]])
                                               : "process";
}

const char *profile_command(const struct profile *profile)
{
    g_autoptr(GString) command = g_string_new("");

    for (size_t i = 0; i < profile->data->process->n_argv; i++)
        g_string_append_printf(command, i ? " %s" : "%s", profile->strings[profile->data->process->argv[i]]);
    return text_intern(command->str);
}

/* Without libstdc++'s operator new, so that a stack is the same under any allocator. */
const struct stack *site_stack(const struct profile *profile, uint32_t site)
{
    const struct stack *stack = profile->stacks[profile->data->sites->stack[site]];

    while (stack && stack->caller &&
           (text_starts_with(stack->frame->symbol, "_Znw") || text_starts_with(stack->frame->symbol, "_Zna")))
        stack = stack->caller;
    return stack;
}

const char *site_op(const struct profile *profile, uint32_t site)
{
    const struct stack *stack = site_stack(profile, site);

    if (site_space(profile, site)->role == ROLE_DRIVER)
        return stack ? frame_short_function(stack->frame) : site_name(profile, site);
    if (profile->data->sites->op[site])
        return profile->op_paths[profile->data->sites->op[site]];
    return stack ? frame_short_function(stack_allocator(stack)) : text_intern("(unknown)");
}
