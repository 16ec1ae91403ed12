#include "model/apis.h"

#include "base/text.h"
#include "model/common.h"

static bool is_watched_device_api(const struct api *api, unsigned format)
{
    return api->libraries && !api->unwatched && api->first_format <= format;
}

static const struct api *api_named(const char *name)
{
    EACH_API(api, apis)
        if (strcmp(api->name, name) == 0)
            return api;
    return NULL;
}

const char *api_title(const char *name)
{
    return api_named(name) ? api_named(name)->title : name;
}

bool api_is_new_since_format_1(const char *name)
{
    return api_named(name) && api_named(name)->first_format > 1;
}

const char *api_error_name(const char *name, int error)
{
    return api_named(name) && api_named(name)->error_name ? api_named(name)->error_name(error) : NULL;
}

const char *watched_apis_text(unsigned format)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();

    EACH_API(api, apis)
        if (is_watched_device_api(api, format))
            g_ptr_array_add(titles, (void *)api->title);

    const char *last = g_ptr_array_steal_index(titles, titles->len - 1);

    return titles->len ? text_printf("%s or %s", text_joined(titles, ", "), last) : last;
}

bool is_watched_loader(const char *path, unsigned format)
{
    EACH_API(api, apis)
        if (is_watched_device_api(api, format) && text_in_list(text_file_name(path), api->libraries))
            return true;
    return false;
}
