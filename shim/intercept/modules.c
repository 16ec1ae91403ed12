#include "intercept/modules.h"

#include "base/next.h"
#include "base/text.h"
#include "ledger/store.h"

#include <gnu/libc-version.h>

const struct api *const *intercepted_apis = (const struct api *const[]){NULL};
bool allocator_is_glibc;

void intercept_start(const struct api *const *apis)
{
    next_resolve();
    allocator_is_glibc = loaded_same_module((const void *)next.malloc, (const void *)gnu_get_libc_version);
    PUBLISH(intercepted_apis, apis);
}

static bool is_driver_of(const struct api *api, const struct loaded *module, const char *file)
{
    for (const char *const *suffix = api->driver_suffixes; suffix && *suffix; suffix++)
        if (strstr(file, *suffix))
            return true;
    for (const char *const *symbol = api->driver_symbols; symbol && *symbol; symbol++)
        if (loaded_symbol(module, *symbol))
            return true;
    return api->driver_files && text_in_list(file, api->driver_files);
}

bool module_is_driver(const struct loaded *module)
{
    const char *file = text_file_name(module->link->l_name);

    /* We are a layer too, and so is any program that links us in. */
    if (!*file || loaded_symbol(module, "memprof_op_begin"))
        return false;
    EACH_API(api, intercepted_apis)
        if (is_driver_of(api, module, file))
            return true;
    return false;
}

static void list_unwatched(uint32_t title)
{
    uint32_t *list = store.header->process.unwatched_apis;
    size_t i = 0;

    ASSERT(lock_is_held(LOCK(STACKS)));
    while (i < UNWATCHED_API_LIMIT - 1 && list[i] && list[i] != title)
        i++;
    STORE(list[i], title);
}

static void note_if_unwatched(const struct loaded *module, void *unused)
{
    (void)unused;
    EACH_API(api, intercepted_apis)
        if (api->unwatched && text_in_list(text_file_name(module->link->l_name), api->libraries))
            list_unwatched(store_text(api->title));
}

bool module_met(const struct loaded *module)
{
    note_if_unwatched(module, NULL);
    return module_is_driver(module);
}

void modules_note_unwatched(void)
{
    HOLD(LOCK(STACKS));
    loaded_each(note_if_unwatched, NULL);
}

bool module_is_allocator(const void *address)
{
    return !allocator_is_glibc && loaded_same_module(address, (const void *)next.malloc);
}
