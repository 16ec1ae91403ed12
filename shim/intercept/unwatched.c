#include "intercept/unwatched.h"

#include "account/enter.h"
#include "base/lock.h"
#include "base/text.h"
#include "intercept/modules.h"
#include "ledger/store.h"

/* Each has a bit for each API, by its place in the list. */
struct origins {
    uint32_t by_drivers, by_others;
};

static struct origins opened;
static bool met_watched_driver;

static bool is_library_of(const struct api *api, const char *path)
{
    return text_in_list(text_file_name(path), api->libraries);
}

static uint32_t apis_with_file(const char *path)
{
    uint32_t bits = 0;

    EACH_API(api, intercepted_apis)
        if (api->unwatched && is_library_of(api, path))
            bits |= 1U << (api_at - intercepted_apis);
    return bits;
}

static uint32_t apis_needed_by(const struct loaded *module)
{
    uint32_t bits = 0;

    EACH_API(api, intercepted_apis)
        if (api->unwatched && loaded_needs(module, api->libraries))
            bits |= 1U << (api_at - intercepted_apis);
    return bits;
}

static void list_title(uint32_t title)
{
    uint32_t *list = store.header->process.unwatched_apis;
    size_t i = 0;

    ASSERT(lock_is_held(LOCK(STACKS)));
    while (i < UNWATCHED_API_LIMIT - 1 && list[i] && list[i] != title)
        i++;
    STORE(list[i], title);
}

static void list_apis(uint32_t bits)
{
    EACH_API(api, intercepted_apis)
        if (bits & 1U << (api_at - intercepted_apis))
            list_title(store_text(api->title));
}

void unwatched_note_opening(const char *file)
{
    uint32_t bits = apis_with_file(file);

    if (bits)
        __atomic_fetch_or(caller_is_watched_driver() ? &opened.by_drivers : &opened.by_others, bits,
                          __ATOMIC_RELAXED);
}

void unwatched_note_met(const struct loaded *module)
{
    met_watched_driver |= module_is_watched_driver(module);
    if (!met_watched_driver)
        list_apis(apis_with_file(module->link->l_name));
}

static void add_if_loaded(const struct loaded *module, void *bits)
{
    *(uint32_t *)bits |= apis_with_file(module->link->l_name);
}

/* A driver's other parts, such as its compiler, say nothing either way. */
static void add_origins(const struct loaded *module, void *context)
{
    struct origins *origins = context;

    if (module_is_watched_driver(module))
        origins->by_drivers |= apis_needed_by(module) | apis_with_file(module->link->l_name);
    else if (!module_is_driver(module))
        origins->by_others |= apis_needed_by(module);
}

/* A loader's layers see the calls of any library, but our exports and our dlsym do not. */
static void note_if_reachable_unseen(const struct loaded *module, void *unused)
{
    (void)unused;
    EACH_API(api, intercepted_apis)
        if ((api->exports || api->entries) && is_library_of(api, module->link->l_name))
            store_note_gap(GAP_DEVICE_BYPASSED);
}

void unwatched_note_loaded(void)
{
    struct origins origins = {LOAD(opened.by_drivers), LOAD(opened.by_others)};
    uint32_t loaded = 0;

    if (LOAD(store.header->process.gaps) & 1U << GAP_BYPASSED)
        loaded_each_while_running(note_if_reachable_unseen, NULL);
    if (!loaded_each_while_running(add_if_loaded, &loaded) || !loaded)
        return;
    loaded_each_while_running(add_origins, &origins);
    HOLD(LOCK(STACKS));
    list_apis(loaded & (origins.by_others | ~origins.by_drivers));
}
