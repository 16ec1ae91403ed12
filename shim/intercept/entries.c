#include "intercept/entries.h"

#include "account/enter.h"
#include "base/next.h"
#include "base/text.h"
#include "intercept/modules.h"
#include "ledger/store.h"
#include "objects/objects.h"

enum { CALLER_SLOTS = 64, PAGE_SHIFT = 12, ANY_ERROR = 801 };

struct library_search {
    const char *const *files;
    char path[TEXT_LIMIT / 4];
};

static bool is_one_of(const struct loaded *module, const char *const *files)
{
    return text_in_list(text_file_name(module->link->l_name), files);
}

static void note_if_real(const struct loaded *module, void *context)
{
    struct library_search *search = context;

    if (!*search->path && is_one_of(module, search->files))
        TEXT_SET(search->path, "%s", module->link->l_name);
}

/* A library that we hold an address of must stay. Returns its handle, or NULL if that is the program. */
static void *keep_loaded(const void *address)
{
    struct loaded module;

    return loaded_find((uintptr_t)address, &module) && *module.link->l_name
               ? dlopen(module.link->l_name, RTLD_LAZY | RTLD_NOLOAD)
               : NULL;
}

/* A plugin may have loaded it privately, where RTLD_NEXT does not look. */
static void *handle_of(struct api_library *library)
{
    struct library_search search = {library->files, ""};

    if (!ACQUIRE(library->handle) && loaded_each_while_running(note_if_real, &search) && *search.path)
        PUBLISH(library->handle, dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD));
    return ACQUIRE(library->handle);
}

static void *find_in(void *library, const char *name)
{
    void *found = library ? next_dlsym()(library, name) : NULL;

    return found && !loaded_same_module(found, &next) ? found : NULL;
}

static int refuse(void)
{
    return ANY_ERROR;
}

void *real_function(struct api_library *library, const char *name)
{
    forget_dl_error();
    UNRECORDED();
    void *found = find_in(handle_of(library) ? library->handle : RTLD_NEXT, name);

    forget_dl_error();
    return found ? found : (void *)refuse;
}

COLD void *entry_find_behind_export(struct entry_table *table, const char *name, const void *caller)
{
    guest_attach();
    forget_dl_error();
    UNRECORDED();
    void *real = find_in(RTLD_NEXT, name);
    void *plugin = real ? NULL : keep_loaded(caller);

    if (!real && !(real = find_in(plugin, name)))
        real = find_in(handle_of(table->library), name);

    void *library = real ? keep_loaded(real) : NULL;

    if (library && !handle_of(table->library))
        PUBLISH(table->library->handle, library);
    if (plugin)
        next.dlclose(plugin);
    forget_dl_error();
    return real;
}

void *entry_wrap(const struct entry *entry, void *real)
{
    void *first = NULL;

    /* A library that answers with its own exported symbols is given ours by the linker. */
    if (loaded_same_module(real, &next))
        return real;
    /* One library may give one function at several addresses. */
    if (__atomic_compare_exchange_n(entry->behind_lookup, &first, real, false, __ATOMIC_ACQ_REL,
                                    __ATOMIC_ACQUIRE) ||
        first == real || loaded_same_module(first, real))
        return entry->looked_up;
    allocator_is_unknown(entry->name);
    account_note_gap(GAP_UNKNOWN_ALLOCATOR);
    return real;
}

static void keep_if_named(const struct entry *entry, void *wanted)
{
    if (strcmp(entry->name, ((struct entry *)wanted)->name) == 0)
        *(struct entry *)wanted = *entry;
}

/* Whatever else has the function is a stub, which will itself ask the real library. */
static bool adopt_library_of(struct entry_table *table, void *real)
{
    UNRECORDED();
    struct loaded module;

    if (!loaded_find((uintptr_t)real, &module) || !is_one_of(&module, table->library->files))
        return false;

    void *library = keep_loaded(real);

    if (!ACQUIRE(table->library->handle))
        PUBLISH(table->library->handle, library);
    return library != NULL;
}

static bool has_prefix_of(const struct entry_table *table, const char *name)
{
    for (const char *const *prefix = table->prefixes; *prefix; prefix++)
        if (text_starts_with(name, *prefix))
            return true;
    return false;
}

static bool would_be_found(struct entry_table *table, void *library, const char *name)
{
    UNRECORDED();
    bool found =
        find_in(RTLD_NEXT, name) || (library == RTLD_DEFAULT && find_in(handle_of(table->library), name));

    forget_dl_error();
    return found;
}

struct entry entry_named(const struct entry_table *table, const char *name)
{
    struct entry entry = {name};

    if (has_prefix_of(table, name))
        table->each(keep_if_named, &entry);
    return entry;
}

void *entries_answer_lookup(struct entry_table *table, void *library, const char *name, bool *hidden)
{
    struct entry entry = entry_named(table, name);
    if (!entry.exported)
        return NULL;

    void *real = next_dlsym()(library, name);

    forget_dl_error();
    if (real == entry.exported)
        *hidden = !would_be_found(table, library, name);
    return real && real != entry.exported && adopt_library_of(table, real) ? entry_wrap(&entry, real) : NULL;
}

/* Each slot has a page's number, above a bit that says whether it is a driver's. */
static bool is_in_driver(uintptr_t address)
{
    static uintptr_t known[CALLER_SLOTS];
    uintptr_t page = address >> PAGE_SHIFT;
    uintptr_t slot = LOAD(known[page % CALLER_SLOTS]);
    struct loaded module;

    if (slot >> 1 != page) {
        slot = page << 1 | (loaded_find(address, &module) && module_is_watched_driver(&module));
        STORE(known[page % CALLER_SLOTS], slot);
    }
    return slot & 1;
}

bool call_is_drivers(const void *caller)
{
    return guest.driver_call || is_in_driver((uintptr_t)caller);
}
