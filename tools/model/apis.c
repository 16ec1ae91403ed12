#include "model/apis.h"

#include "base/text.h"
#include "model/common.h"

static bool is_watched_device_api(const struct api *api)
{
    return api->libraries && !api->unwatched;
}

const char *api_title(const char *name)
{
    EACH_API(api, apis)
        if (strcmp(api->name, name) == 0)
            return api->title;
    return name;
}

const char *watched_apis_text(void)
{
    g_autoptr(GPtrArray) titles = g_ptr_array_new();

    EACH_API(api, apis)
        if (is_watched_device_api(api))
            g_ptr_array_add(titles, (void *)api->title);

    const char *last = g_ptr_array_steal_index(titles, titles->len - 1);

    return titles->len ? text_printf("%s or %s", text_joined(titles, ", "), last) : last;
}

bool is_watched_loader(const char *path)
{
    EACH_API(api, apis)
        if (is_watched_device_api(api) && text_in_list(text_file_name(path), api->libraries))
            return true;
    return false;
}

const char *api_error_name(const char *name, int error)
{
    EACH_API(api, apis)
        if (api->error_name && strcmp(api->name, name) == 0)
            return api->error_name(error);
    return NULL;
}
