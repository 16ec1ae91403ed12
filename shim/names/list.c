#include "names/list.h"

#include "account/guest.h"
#include "base/loaded.h"
#include "base/lock.h"
#include "base/text.h"
#include "intercept/dlsym.h"
#include "names/source.h"

#define NAME_SOURCE(name) extern const struct name_source name##_source;
#include "names/list.def"
#undef NAME_SOURCE

#define NAME_SOURCE(name) &name##_source,
static const struct name_source *const sources[] = {
#include "names/list.def"
};

static bool is_on(const struct name_source *source)
{
    return !source->setting || *source->setting;
}

static void look_in(void *library, const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->look_in && is_on(sources[i]))
            sources[i]->look_in(library, symbol);
}

/* The lock is only tried: its holder calls the linker, whose own lock the caller may hold, in a constructor.
 */
static void pass_on_lookup(void *library, const char *symbol)
{
    static struct lock lock;
    static uint64_t last_library;
    /* A handle may come again for a library that is loaded anew. */
    uint64_t key = hash_pair((uintptr_t)library, loaded_unloadings());

    /* A loader looks up hundreds of functions in one driver. */
    if (guest.busy || guest.driver_call || (key == LOAD(last_library) && !text_starts_with(symbol, "Py")) ||
        !lock_try(&lock))
        return;
    UNRECORDED();
    STORE(last_library, key);
    look_in(library, symbol);
    lock_release(&lock);
}

static void *answer_lookup(void *library, const char *symbol, bool *hidden)
{
    void *wrapper = NULL;

    for (size_t i = 0; !wrapper && i < COUNT_OF(sources); i++)
        if (sources[i]->answer && is_on(sources[i]))
            wrapper = sources[i]->answer(library, symbol, hidden);
    return wrapper;
}

void name_sources_each_variable(void (*visit)(const char *variable, void *context), void *context)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->variable && is_on(sources[i]))
            visit(sources[i]->variable, context);
}

void name_sources_start(void)
{
    look_in(NULL, NULL);
    lookup_listener = pass_on_lookup;
}

void name_sources_offer_answers(void)
{
    lookup_answerer = answer_lookup;
}

void name_sources_forked(void)
{
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        if (sources[i]->forked)
            sources[i]->forked();
}
