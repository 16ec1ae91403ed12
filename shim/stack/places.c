#include "stack/places.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/sys.h"
#include "base/text.h"
#include "base/vector.h"
#include "encode/perf_map.h"
#include "ledger/store.h"

#include <fcntl.h>
#include <sys/auxv.h>

/* A sparse table nearly always answers at the first probe, but a large one must fit the cache. */
enum { FIRST_SLOTS = 1 << 8, LARGE_SLOTS = 1 << 16 };

enum { LOCATION_GENERATED = 1, PERF_MAP_INTERVAL_NANOS = 50000000 };

struct known_module {
    struct loaded loaded;
    uint64_t name_hash; /* a later module may get both the address and the link map */
    uint32_t row;
    uint32_t flags;
};

struct place_table *places;

static struct {
    module_test *flags_of;
    struct vector modules;
    /* So that a module which is loaded again gets the rows that it had. */
    struct map module_rows, location_rows;
    bool has_perf_map;
    uint64_t next_look_for_perf_map;
} known;

static struct place_table *new_table(size_t slots)
{
    struct place_table *table = sys_map_filled(sizeof *table + slots * sizeof *table->entries);

    if (table)
        table->mask = slots - 1;
    return table;
}

bool places_start(module_test *flags_of)
{
    HOLD(LOCK(STACKS));
    memset(&known, 0, sizeof known);
    known.flags_of = flags_of;
    cfi_forget();
    places = new_table(FIRST_SLOTS);
    return places && store_add(TABLE_LOCATION, &(struct ledger_location){0}) == LOCATION_GENERATED;
}

static void put(struct place_table *table, uintptr_t address, uint64_t word)
{
    size_t slot = places_home(table, address);

    while (table->entries[slot].address && table->entries[slot].address != address)
        slot = (slot + 1) & table->mask;
    table->count += !table->entries[slot].address;
    STORE(table->entries[slot].word, word);
    PUBLISH(table->entries[slot].address, address);
    ASSERT(table->count <= table->mask);
}

/* Other threads may be reading the old table, so it stays mapped. The zeros of its dropped pages say only
 * that an address has to be learned. */
static bool grow_table(void)
{
    struct place_table *old = places;
    struct place_table *grown = new_table((places->mask + 1) * (places->mask + 1 < LARGE_SLOTS ? 4 : 2));

    if (!grown)
        return false;
    for (size_t slot = 0; slot <= places->mask; slot++)
        if (places->entries[slot].address)
            put(grown, places->entries[slot].address, places->entries[slot].word);
    PUBLISH(places, grown);
    sys_drop_pages(old->entries, (old->mask + 1) * sizeof *old->entries);
    return true;
}

static uint32_t path_of(const struct link_map *link)
{
    static char path[TEXT_LIMIT];

    if (link->l_name[0] == '/')
        return store_text(link->l_name);
    if (!link->l_name[0]) {
        long length = SYS(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1);

        path[length > 0 ? length : 0] = '\0';
        /* A program that was started as "ld.so ./app" is not /proc/self/exe. */
        return store_text(length > 0 && getauxval(AT_BASE) ? path : (const char *)getauxval(AT_EXECFN));
    }
    if (SYS(getcwd, path, sizeof path) < 0 || !text_append(path, sizeof path, "/%s", link->l_name))
        return store_text(link->l_name);
    return store_text(path);
}

static uint32_t module_row_for(const struct loaded *loaded, bool driver)
{
    struct byte_span id = loaded_build_id(loaded);
    struct ledger_module row = {.path = path_of(loaded->link), .driver = driver};
    uint64_t key = hash_pair(row.path, loaded->end - loaded->start);

    row.build_id_size = (uint8_t)min_u64(id.size, sizeof row.build_id);
    memcpy(row.build_id, id.bytes, row.build_id_size);
    for (size_t i = 0; i < id.size; i++)
        key = hash_mix(key, id.bytes[i]);

    uint32_t index = (uint32_t)map_get(&known.module_rows, key);
    if (!index && (index = store_add(TABLE_MODULE, &row)))
        map_put(&known.module_rows, key, index);
    return index;
}

static uint32_t flags_of(const struct loaded *loaded)
{
    const char *file = text_file_name(loaded->link->l_name);

    if (loaded->start <= (uintptr_t)&known && (uintptr_t)&known < loaded->end && *file)
        return LOCATION_IN_SHIM;
    if (text_starts_with(file, "ld-linux"))
        return LOCATION_IN_LINKER;
    if (text_starts_with(file, "libc.so"))
        return LOCATION_IN_LIBC;
    return known.flags_of(loaded);
}

static struct known_module module_for(const struct loaded *loaded)
{
    EACH(struct known_module, module, &known.modules)
        if (module->loaded.start == loaded->start && module->loaded.link == loaded->link)
            return *module;

    uint32_t flags = flags_of(loaded);
    struct known_module module = {
        *loaded, hash_text(0, loaded->link->l_name),
        flags == LOCATION_IN_SHIM ? 0 : module_row_for(loaded, flags == LOCATION_IN_DRIVER), flags};
    if (!VECTOR_PUSH(&known.modules, struct known_module, module.loaded, module.name_hash, module.row,
                     module.flags))
        store_note_gap(GAP_NO_MEMORY);
    return module;
}

static uint64_t location_key(const struct ledger_location *row)
{
    return row->address << 16 | row->module;
}

static uint32_t location_for(const struct loaded *loaded, uintptr_t return_address, uintptr_t function_start)
{
    struct known_module module = module_for(loaded);
    struct ledger_location row = {return_address - loaded->link->l_addr,
                                  function_start ? (uint32_t)(return_address - function_start) : 0,
                                  module.row};

    if (module.flags == LOCATION_IN_SHIM)
        return LOCATION_IN_SHIM;

    uint32_t index = (uint32_t)map_get(&known.location_rows, location_key(&row));
    if (!index)
        index = store_add(TABLE_LOCATION, &row);
    return (index ? index : LOCATION_GENERATED) | module.flags;
}

static bool has_perf_map(void)
{
    if (!LOAD(known.has_perf_map) && clock_nanos() >= LOAD(known.next_look_for_perf_map)) {
        STORE(known.next_look_for_perf_map, clock_nanos() + PERF_MAP_INTERVAL_NANOS);
        if (sys_exists(perf_map_path(store.header->process.pid).text))
            STORE(known.has_perf_map, true);
    }
    return LOAD(known.has_perf_map);
}

/* Addresses that nothing will name would only multiply the sites. */
static uint32_t generated_location(uintptr_t return_address)
{
    struct ledger_location row = {.address = return_address};

    if (!has_perf_map())
        return LOCATION_GENERATED;
    HOLD(LOCK(STACKS));

    uint32_t index = (uint32_t)map_get(&known.location_rows, location_key(&row));
    if (!index && (index = store_add(TABLE_LOCATION, &row)))
        map_put(&known.location_rows, location_key(&row), index);
    return index ? index : LOCATION_GENERATED;
}

union place places_learn(uintptr_t return_address)
{
    struct loaded loaded;

    /* Generated code comes and goes without notice, so it is never cached. */
    if (!loaded_find(return_address - 1, &loaded))
        return (union place){.location = generated_location(return_address), .rule.kind = RULE_GUESS};

    HOLD(LOCK(STACKS));
    union place place = places_peek(places, return_address);
    if (place.rule.kind != RULE_UNKNOWN)
        return place;

    struct cfi_answer answer = cfi_find(loaded.eh_frame_header, return_address);
    place = (union place){.location = location_for(&loaded, return_address, answer.function_start),
                          .rule = answer.rule};
    /* In glibc, only the bottom of a makecontext stack and the linker's entry point have no table. */
    if (place.rule.kind == RULE_GUESS && place.location & (LOCATION_IN_LIBC | LOCATION_IN_LINKER))
        place.rule.kind = RULE_OUTERMOST;
    if (places->count < places->mask / (places->mask + 1 < LARGE_SLOTS ? 3 : 2) || grow_table())
        put(places, return_address, place.word);
    return place;
}

static bool is_still_loaded(const struct known_module *module)
{
    struct loaded now;

    return loaded_find(module->loaded.start, &now) && now.link == module->loaded.link &&
           now.end == module->loaded.end && hash_text(0, now.link->l_name) == module->name_hash;
}

static void forget_addresses(const struct loaded *loaded)
{
    for (struct place_entry *entry = places->entries; entry <= places->entries + places->mask; entry++) {
        uint32_t row = (union place){.word = entry->word}.location & LOCATION_ROW_MASK;

        if (entry->address <= loaded->start || entry->address > loaded->end)
            continue;
        if (row)
            map_put(&known.location_rows, location_key(location_row(row)), row);
        STORE(entry->word, (union place){.rule.kind = RULE_UNKNOWN}.word);
    }
}

bool places_forget_unloaded(void)
{
    HOLD(LOCK(STACKS));
    size_t before = known.modules.count;

    for (size_t i = before; i-- > 0;) {
        const struct known_module *module = VECTOR_AT(&known.modules, struct known_module, i);

        if (!is_still_loaded(module)) {
            forget_addresses(&module->loaded);
            cfi_forget();
            vector_remove(&known.modules, i, sizeof *module);
        }
    }
    return known.modules.count != before;
}
