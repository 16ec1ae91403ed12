#include "model/source.h"

#include "encode/naming.h"

enum { STACK_NODE_LIMIT = 1 << 25 };

struct stack_table {
    const Memprof__Profile *data;
    const char *const *strings;
    /* The frames of each location, outermost first. Those of location i start at first[i]. */
    const struct frame **frames;
    uint32_t *first;
    const struct stack **made;       /* by row of Frames */
    const struct stack **made_calls; /* by row of Calls */
    uint64_t *hashes, *call_hashes;  /* by the same rows; NULL until one is asked for */
    GHashTable *merged;              /* by a row of Frames and one of Calls */
};

static void resolve_locations(struct stack_table *table)
{
    const Memprof__Locations *locations = table->data->locations;
    const Memprof__Lines *lines = table->data->lines;
    const char *const *strings = table->strings;
    size_t line_count = lines ? lines->n_location : 0;
    uint32_t *first = table->first = g_new0(uint32_t, locations->n_module + 1);
    size_t row = 0;

    table->frames = g_new(const struct frame *, locations->n_module + line_count);
    for (uint32_t i = 0; i < locations->n_module; i++) {
        const Memprof__Module *module = table->data->modules[locations->module[i]];
        struct frame frame = {
            .symbol = strings[locations->function[i]],
            .module = strings[module->path],
            .file = strings[0],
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
            table->frames[first[i + 1]++] = frame_intern(frame);
        for (size_t at = row; at-- > start; frame.inlined = true) {
            frame.symbol = strings[lines->function[at]];
            frame.file = strings[lines->file[at]];
            frame.line = lines->line[at];
            table->frames[first[i + 1]++] = frame_intern(frame);
        }
    }
}

/* The row of Calls that a frame joins to its parent, or 0. */
static uint32_t call_of(const struct stack_table *table, uint32_t row)
{
    return row ? (uint32_t)minus_or_zero(table->data->frames->location[row], table->data->locations->n_module)
               : 0;
}

/* GLib's own hash of a pointer looks only at its low half. */
static guint hash_both_halves(gconstpointer key)
{
    return (guint)hash_mix(0, (uintptr_t)key);
}

struct stack_table *stack_table_new(const Memprof__Profile *data, const char *const *strings, GError **error)
{
    const Memprof__Frames *tree = data->frames;
    struct stack_table *table = g_new(struct stack_table, 1);
    size_t nodes = 0;

    *table = (struct stack_table){data, strings, .made = g_new0(const struct stack *, tree->n_parent),
                                  .made_calls =
                                      g_new0(const struct stack *, data->calls ? data->calls->n_parent : 1),
                                  .merged = g_hash_table_new(hash_both_halves, NULL)};
    resolve_locations(table);
    for (uint32_t i = 1; i < tree->n_parent; i++)
        nodes +=
            call_of(table, i) ? 1 : table->first[tree->location[i] + 1] - table->first[tree->location[i]];
    if (nodes <= MIN(STACK_NODE_LIMIT, 16 * tree->n_parent + 65536))
        return table;
    (void)FAIL(error, "it is damaged (its stacks have a huge count of frames)");
    stack_table_free(table);
    return NULL;
}

void stack_table_free(struct stack_table *table)
{
    g_hash_table_unref(table->merged);
    g_free(table->hashes);
    g_free(table->call_hashes);
    g_free(table->made);
    g_free(table->made_calls);
    g_free(table->first);
    g_free(table->frames);
    g_free(table);
}

static const struct stack *push_location(const struct stack_table *table, const struct stack *stack,
                                         uint32_t row)
{
    uint32_t location = table->data->frames->location[row];

    for (uint32_t at = table->first[location]; at < table->first[location + 1]; at++)
        stack = stack_push(stack, table->frames[at]);
    return stack;
}

static const struct frame *call_frame(const struct stack_table *table, uint32_t call)
{
    const Memprof__Calls *calls = table->data->calls;

    return frame_intern((struct frame){.symbol = table->strings[calls->function[call]],
                                       .module = table->strings[0],
                                       .file = table->strings[calls->file[call]],
                                       .language = table->strings[calls->language[call]],
                                       .line = calls->line[call]});
}

static const struct stack *calls_stack(struct stack_table *table, uint32_t call)
{
    if (call && !table->made_calls[call])
        table->made_calls[call] =
            stack_push(calls_stack(table, table->data->calls->parent[call]), call_frame(table, call));
    return table->made_calls[call];
}

static const struct stack *machine_stack(struct stack_table *table, uint32_t row)
{
    if (row && !table->made[row])
        table->made[row] = push_location(table, machine_stack(table, table->data->frames->parent[row]), row);
    return table->made[row];
}

/* `depth` is that of the machine frame `row`. Past the limit, which only a damaged file reaches, calls are
 * left out. */
static const struct stack *merge(struct stack_table *table, uint32_t row, uint32_t depth, uint32_t call)
{
    const Memprof__Calls *calls = table->data->calls;
    void *key = GSIZE_TO_POINTER((gsize)row << 32 | call);
    const struct stack *stack = call ? g_hash_table_lookup(table->merged, key) : NULL;

    if (stack)
        return stack;
    if (!call || g_hash_table_size(table->merged) >= STACK_NODE_LIMIT)
        return machine_stack(table, row);
    if (calls->depth[call] >= depth)
        stack = stack_push(merge(table, row, depth, calls->parent[call]), calls_stack(table, call)->frame);
    else
        stack = push_location(table, merge(table, table->data->frames->parent[row], depth - 1, call), row);
    g_hash_table_insert(table->merged, key, (void *)stack);
    return stack;
}

const struct stack *stack_resolve(struct stack_ref ref)
{
    struct stack_table *table = ref.table;

    if (!table)
        return ref.stack;
    if (!call_of(table, ref.row))
        return machine_stack(table, ref.row);
    if (!table->made[ref.row]) {
        const uint32_t *parents = table->data->frames->parent;
        uint32_t depth = 0;

        for (uint32_t row = parents[ref.row]; row; row = parents[row])
            depth++;
        table->made[ref.row] = merge(table, parents[ref.row], depth, call_of(table, ref.row));
    }
    return table->made[ref.row];
}

const struct stack *stack_resolve_calls(struct stack_ref ref)
{
    return ref.table ? calls_stack(ref.table, call_of(ref.table, ref.row)) : NULL;
}

const struct stack *stack_resolve_machine(struct stack_ref ref)
{
    if (!ref.table)
        return ref.stack;
    return machine_stack(ref.table,
                         call_of(ref.table, ref.row) ? ref.table->data->frames->parent[ref.row] : ref.row);
}

const struct frame *stack_resolve_allocator(struct stack_ref ref)
{
    const struct stack_table *table = ref.table;
    struct op_picker picker = {0};

    if (!table)
        return stack_allocator(ref.stack);

    const Memprof__Frames *tree = table->data->frames;

    for (uint32_t row = call_of(table, ref.row) ? tree->parent[ref.row] : ref.row; row;
         row = tree->parent[row]) {
        uint32_t first = table->first[tree->location[row]];

        for (uint32_t at = table->first[tree->location[row] + 1]; at-- > first;)
            if (frame_offer(&picker, table->frames[at], at > first || tree->parent[row]))
                return (const struct frame *)picker.frame;
    }
    return (const struct frame *)picker.frame;
}

static void hash_machine_stacks(struct stack_table *table)
{
    const Memprof__Frames *tree = table->data->frames;
    size_t frame_count = table->first[table->data->locations->n_module];
    g_autofree uint64_t *of_frame = g_new(uint64_t, frame_count);

    for (size_t i = 0; i < frame_count; i++)
        of_frame[i] = (uintptr_t)frame_by_name(table->frames[i]);
    table->hashes = g_new0(uint64_t, tree->n_parent);
    for (uint32_t row = 1; row < tree->n_parent; row++) {
        uint32_t location = tree->location[row];

        table->hashes[row] = table->hashes[tree->parent[row]];
        if (call_of(table, row))
            continue;
        for (uint32_t at = table->first[location]; at < table->first[location + 1]; at++)
            table->hashes[row] = hash_pair(table->hashes[row], of_frame[at]);
    }
}

static void hash_calls(struct stack_table *table)
{
    const Memprof__Calls *calls = table->data->calls;

    table->call_hashes = g_new0(uint64_t, calls ? calls->n_parent : 1);
    for (uint32_t call = 1; calls && call < calls->n_parent; call++)
        table->call_hashes[call] = hash_pair(table->call_hashes[calls->parent[call]],
                                             (uintptr_t)table->strings[calls->function[call]]);
}

uint64_t stack_hash_by_name(struct stack_ref ref, bool with_calls)
{
    if (!ref.table)
        return (uintptr_t)stack_by_name(ref.stack);
    if (!ref.table->hashes) {
        hash_machine_stacks(ref.table);
        hash_calls(ref.table);
    }
    return ref.table->hashes[ref.row] +
           (with_calls ? ref.table->call_hashes[call_of(ref.table, ref.row)] : 0);
}
