#include "names/list.h"

#include "account/guest.h"
#include "intercept/dlsym.h"
#include "names/source.h"

#define NAME_SOURCE(name) extern const struct name_source name##_source;
#include "names/list.def"
#undef NAME_SOURCE

#define NAME_SOURCE(name) &name##_source,
static const struct name_source *const sources[] = {
#include "names/list.def"
};

static void pass_on_lookup(void *library, const char *symbol)
{
    if (guest.busy)
        return;
    UNRECORDED();
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->library_used)
            sources[i]->library_used(library, symbol);
}

void name_sources_start(void)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->start)
            sources[i]->start();
    lookup_listener = pass_on_lookup;
}

void name_sources_forked(void)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->forked)
            sources[i]->forked();
}
