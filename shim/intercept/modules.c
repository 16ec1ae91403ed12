#include "intercept/modules.h"

#include "account/enter.h"
#include "base/next.h"
#include "base/text.h"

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

static bool is_driver(const struct loaded *module, bool watched_only)
{
    const char *file = text_file_name(module->link->l_name);

    /* We are a layer too, and so is any program that links us in. */
    if (!*file || loaded_symbol(module, "memprof_op_begin"))
        return false;
    EACH_API(api, intercepted_apis)
        if (!(watched_only && api->unwatched) && is_driver_of(api, module, file))
            return true;
    return false;
}

bool module_is_driver(const struct loaded *module)
{
    return is_driver(module, false);
}

bool module_is_watched_driver(const struct loaded *module)
{
    return is_driver(module, true);
}

bool driver_globals_keep_nothing(const struct loaded *driver)
{
    const char *file = text_file_name(driver->link->l_name);

    /* One file may be a driver of several APIs. */
    EACH_API(api, intercepted_apis)
        if (!api->globals_keep_nothing && is_driver_of(api, driver, file))
            return false;
    return true;
}

bool caller_is_watched_driver(void)
{
    struct loaded module;

    return guest.driver_call || (outermost_driver(&module) && module_is_watched_driver(&module));
}

bool module_is_allocator(const void *address)
{
    return !allocator_is_glibc && loaded_same_module(address, (const void *)next.malloc);
}
