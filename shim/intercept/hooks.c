#include "intercept/hooks.h"

#include "account/enter.h"
#include "base/loaded.h"
#include "base/next.h"
#include "base/text.h"
#include "intercept/modules.h"
#include "ledger/layout.h"

const struct hook *hook_named(const struct hook_table *table, const char *name)
{
    for (const struct hook *hook = table->hooks; hook < table->hooks + table->count; hook++)
        if (hook->wrapper && strcmp(hook->name, name) == 0)
            return hook;
    return NULL;
}

struct library_search {
    const char *landmark;
    char path[TEXT_LIMIT / 4];
};

static void note_if_real(const struct loaded *module, void *context)
{
    struct library_search *search = context;
    const ElfW(Sym) *symbol = *search->path ? NULL : loaded_symbol(module, search->landmark);

    if (symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
        !loaded_same_module(module->link->l_ld, &next))
        TEXT_SET(search->path, "%s", module->link->l_name);
}

static void *open_found(const struct library_search *search)
{
    return *search->path ? dlopen(search->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

/* A plugin may have loaded it privately, where RTLD_NEXT does not look. The handle is never closed, so the
 * library stays for as long as we hold its addresses. */
static void *open_library(const struct hook_table *table, void *wanted)
{
    struct library_search search = {table->landmark, ""};
    void *entry = wanted ? next_dlsym()(wanted, table->landmark) : NULL;
    struct loaded module;

    if (entry && loaded_find((uintptr_t)entry, &module))
        note_if_real(&module, &search);

    void *library = open_found(&search);
    if (!library && !(library = dlopen(table->soname, RTLD_LAZY | RTLD_NOLOAD)) &&
        loaded_each_while_running(note_if_real, &search))
        library = open_found(&search);
    return library;
}

COLD void hooks_find_library(const struct hook_table *table, void *wanted)
{
    UNRECORDED();
    void *library = open_library(table, wanted);

    for (const struct hook *hook = table->hooks; hook < table->hooks + table->count; hook++) {
        void *real = wanted ? NULL : next_dlsym()(RTLD_NEXT, hook->name);
        void **slot = hook_slot(hook, table->real->functions);

        if (!real && library)
            real = next_dlsym()(library, hook->name);
        /* Threads that race here find the same values, and one that is late must not write under those that
         * call. */
        for (void *seen = ACQUIRE(*slot); !seen || (seen == table->missing && real);)
            if (__atomic_compare_exchange_n(slot, &seen, real ? real : table->missing, false,
                                            __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
                break;
    }
    forget_dl_error();
    PUBLISH(table->real->found, library != NULL);
}

COLD void hooks_find_library_of(const struct hook_table *table, const void *caller)
{
    forget_dl_error();
    UNRECORDED();
    struct loaded module;
    bool is_private = !next_dlsym()(RTLD_NEXT, table->landmark) && loaded_find((uintptr_t)caller, &module) &&
                      *module.link->l_name;
    void *plugin = is_private ? dlopen(module.link->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    hooks_find_library(table, plugin);
    if (plugin)
        next.dlclose(plugin);
}

static bool is_in_private_library(const struct hook_table *table, const char *name)
{
    void *library = open_library(table, NULL);

    return library && next_dlsym()(library, name);
}

/* A loader that asks its drivers must get their own functions, under any name and whether or not we can walk
 * its stack. */
static bool is_loader_or_driver(const struct hook_table *table, const void *caller)
{
    struct loaded module;

    return loaded_find((uintptr_t)caller, &module) &&
           (module_is_driver(&module) || (*module.link->l_name && !loaded_same_module(caller, &next) &&
                                          loaded_symbol(&module, table->landmark)));
}

void *hooks_answer_lookup(const struct hook_table *table, void *library, const char *name, const void *caller,
                          bool *hidden)
{
    const struct hook *hook = hook_named(table, name);

    if (!hook || library == RTLD_NEXT || is_loader_or_driver(table, caller) || guest_is_driver())
        return NULL;
    /* Without us, such a lookup would find the real function, or none. */
    if (library == RTLD_DEFAULT || next_dlsym()(library, name) == hook->wrapper) {
        *hidden = !next_dlsym()(RTLD_NEXT, name) &&
                  (library != RTLD_DEFAULT || !is_in_private_library(table, name));
        return NULL;
    }

    void *real = next_dlsym()(library, name);

    if (real && !ACQUIRE(table->real->found))
        hooks_find_library(table, library);
    return real && *hook_slot(hook, table->real->functions) == real ? hook->wrapper : NULL;
}
