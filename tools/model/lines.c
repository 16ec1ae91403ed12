/* Source lines, from debug information. */

#include "base/text.h"
#include "model/source.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>

enum { INLINE_DEPTH_LIMIT = 63 };

struct position {
    const char *function, *file;
    uint32_t line;
};

/* Kept for the life of the process: the files of a run share their modules. */
struct debug_file {
    Dwfl *session;
    Dwarf *dwarf; /* NULL if there is no matching file with debug information */
    Dwarf_Addr bias;
    GArray *units;         /* struct range, by address */
    GHashTable *functions; /* the same, for each unit that was needed */
    GHashTable *positions; /* by address: a GArray, innermost first */
};

/* Addresses of one unit or function, and where its DWARF entry is. */
struct range {
    Dwarf_Addr start, end;
    Dwarf_Off entry;
};

static int list_ranges(Dwarf_Die *entry, void *ranges)
{
    struct range range = {.entry = dwarf_dieoffset(entry)};
    Dwarf_Addr base;

    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &range.start, &range.end)) > 0;)
        if (range.start)
            g_array_append_val((GArray *)ranges, range);
    return DWARF_CB_OK;
}

static int by_start(gconstpointer a, gconstpointer b)
{
    return -descending((int64_t)((const struct range *)a)->start, (int64_t)((const struct range *)b)->start);
}

/* libdw's own search needs .debug_aranges, which clang leaves out, and walks a whole unit for
 * each address. So units are listed by range, and a unit's functions once it is needed. */
static GArray *list_units(Dwarf *dwarf)
{
    GArray *units = g_array_new(false, false, sizeof(struct range));
    Dwarf_CU *unit = NULL;
    Dwarf_Die entry;

    while (dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &entry, NULL) == 0)
        if (entry.addr)
            list_ranges(&entry, units);
    g_array_sort(units, by_start);
    return units;
}

static bool find_entry(Dwarf *dwarf, GArray *ranges, Dwarf_Addr address, Dwarf_Die *entry)
{
    guint low = 0;
    guint high = ranges->len;

    while (low < high) {
        guint middle = (low + high) / 2;

        if (g_array_index(ranges, struct range, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low && address < g_array_index(ranges, struct range, low - 1).end &&
           dwarf_offdie(dwarf, g_array_index(ranges, struct range, low - 1).entry, entry);
}

static void open_debug_file(struct debug_file *file, const char *path, ProtobufCBinaryData wanted)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_standard_find_debuginfo};
    Dwfl *session = wanted.len && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? dwfl_begin(&callbacks) : NULL;
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, -1, 0, true) : NULL;
    const unsigned char *id;
    GElf_Addr unused;

    if (!module || dwfl_report_end(session, NULL, NULL) != 0 || !dwfl_module_getelf(module, &unused) ||
        dwfl_module_build_id(module, &id, &unused) < (int)wanted.len ||
        memcmp(id, wanted.data, wanted.len) != 0 ||
        !(file->dwarf = dwfl_module_getdwarf(module, &file->bias))) {
        dwfl_end(session);
        return;
    }
    file->session = session;
    file->units = list_units(file->dwarf);
    file->functions = g_hash_table_new(NULL, NULL);
    file->positions = g_hash_table_new(NULL, NULL);
}

static struct debug_file *debug_file_for(const Memprof__Profile *data, const Memprof__Module *module)
{
    static GHashTable *files;
    g_autofree char *path =
        g_strndup((const char *)data->strings[module->path].data, data->strings[module->path].len);
    g_autofree char *id = g_base64_encode(module->build_id.data, module->build_id.len);
    const char *key = text_printf("%s %s", id, path ? path : "");

    files = files ? files : g_hash_table_new(NULL, NULL);
    struct debug_file *file = g_hash_table_lookup(files, key);
    if (!file) {
        g_hash_table_insert(files, (void *)key, file = g_new0(struct debug_file, 1));
        /* Nobody acts on a line of libc's, and unpacking its debug file takes longer than all else. */
        if (path && !module->driver &&
            !text_in_list(text_file_name(path), (const char *const[]){"libc.so*", "ld-linux*", NULL}))
            open_debug_file(file, path, module->build_id);
    }
    return file;
}

static const char *function_name(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));

    return name ? name : dwarf_diename(entry);
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;

    dwarf_formudata(dwarf_attr(entry, name, &attribute), &value);
    return value;
}

static bool find_child_at(Dwarf_Die *entry, Dwarf_Addr address)
{
    Dwarf_Die child;

    for (int end = dwarf_child(entry, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_subprogram && dwarf_haspc(&child, address) > 0) {
            *entry = child;
            return true;
        }
    }
    return false;
}

/* Each inlined call says where, in the function around it, the call stands. */
static void add_inlined_calls(GArray *positions, Dwarf_Die *unit, Dwarf_Die *entry, Dwarf_Addr address)
{
    Dwarf_Files *files = NULL;

    dwarf_getsrcfiles(unit, &files, NULL);
    g_array_index(positions, struct position, 0).function = function_name(entry);
    while (positions->len < INLINE_DEPTH_LIMIT && find_child_at(entry, address)) {
        if (dwarf_tag(entry) != DW_TAG_inlined_subroutine)
            continue;

        struct position *caller = &g_array_index(positions, struct position, 0);
        struct position inner = {function_name(entry), caller->file, caller->line};
        caller->file = dwarf_filesrc(files, number_of(entry, DW_AT_call_file), NULL, NULL);
        caller->line = (uint32_t)number_of(entry, DW_AT_call_line);
        g_array_prepend_val(positions, inner);
    }
}

static GArray *functions_of(struct debug_file *file, Dwarf_Die *unit)
{
    GArray *functions = g_hash_table_lookup(file->functions, unit->addr);

    if (!functions) {
        g_hash_table_insert(file->functions, unit->addr,
                            functions = g_array_new(false, false, sizeof(struct range)));
        dwarf_getfuncs(unit, list_ranges, functions, 0);
        g_array_sort(functions, by_start);
    }
    return functions;
}

static GArray *positions_at(struct debug_file *file, uint64_t return_address)
{
    GArray *positions = g_hash_table_lookup(file->positions, GSIZE_TO_POINTER(return_address));
    Dwarf_Addr address = return_address - 1 - file->bias;
    Dwarf_Die unit;
    Dwarf_Die function;
    int number = 0;

    if (positions)
        return positions;
    g_hash_table_insert(file->positions, GSIZE_TO_POINTER(return_address),
                        positions = g_array_new(false, false, sizeof(struct position)));

    Dwarf_Line *line =
        find_entry(file->dwarf, file->units, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    if (!line)
        return positions;
    dwarf_lineno(line, &number);
    g_array_append_vals(positions,
                        &(struct position){NULL, dwarf_linesrc(line, NULL, NULL), (uint32_t)number}, 1);
    if (find_entry(file->dwarf, functions_of(file, &unit), address, &function))
        add_inlined_calls(positions, &unit, &function, address);
    return positions;
}

struct table {
    GArray *strings;
    GHashTable *indices; /* by the address of a string of libdw's */
    GArray *columns[4];
};

static uint32_t string_index(struct table *table, const char *text)
{
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(table->indices, text));

    if (text && *text && !index) {
        size_t length = strnlen(text, TEXT_LIMIT - 1);

        index = table->strings->len;
        g_array_append_vals(table->strings, &(ProtobufCBinaryData){length, g_memdup2(text, length)}, 1);
        g_hash_table_insert(table->indices, (void *)text, GUINT_TO_POINTER(index));
    }
    return index;
}

static void add_rows(struct table *table, uint32_t location, uint32_t symbol, const GArray *positions)
{
    for (guint i = 0; i < positions->len; i++) {
        const struct position *position = &g_array_index(positions, struct position, i);
        /* The symbol has the full name of a static C++ function, which DWARF lacks. */
        uint32_t row[] = {
            location, i == positions->len - 1 && symbol ? symbol : string_index(table, position->function),
            string_index(table, position->file), position->line};

        for (size_t column = 0; column < G_N_ELEMENTS(row); column++)
            g_array_append_val(table->columns[column], row[column]);
    }
}

/* GLib's memory is malloc's, so protobuf-c can free it. */
static void store_table(Memprof__Profile *data, struct table *table)
{
    Memprof__Lines *lines = data->lines = g_new(Memprof__Lines, 1);

    memprof__lines__init(lines);
    lines->n_location = lines->n_function = lines->n_file = lines->n_line = table->columns[0]->len;
    lines->location = (void *)g_array_free(table->columns[0], false);
    lines->function = (void *)g_array_free(table->columns[1], false);
    lines->file = (void *)g_array_free(table->columns[2], false);
    lines->line = (void *)g_array_free(table->columns[3], false);
    free(data->strings);
    data->n_strings = table->strings->len;
    data->strings = (void *)g_array_free(table->strings, false);
}

void lines_add(Memprof__Profile *data)
{
    static GMutex mutex; /* for the debug files */

    HOLD_MUTEX(&mutex);
    const Memprof__Locations *locations = data->locations;
    g_autofree struct debug_file **files = g_new0(struct debug_file *, data->n_modules);
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    struct table table = {g_array_new(false, false, sizeof *data->strings), indices, {0}};

    g_array_append_vals(table.strings, data->strings, (guint)data->n_strings);
    for (size_t column = 0; column < G_N_ELEMENTS(table.columns); column++)
        table.columns[column] = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t i = 1; i < locations->n_module; i++) {
        struct debug_file **file = &files[locations->module[i]];

        *file = *file ? *file : debug_file_for(data, data->modules[locations->module[i]]);
        if ((*file)->dwarf)
            add_rows(&table, i, locations->function[i], positions_at(*file, locations->address[i]));
    }
    store_table(data, &table);
}
