/* The three ways in: our exports, dlsym, and hipGetProcAddress. */
#include "apis/hip/hip.h"
#include "base/text.h"
#include "intercept/entries.h"

#define RUNTIME (&hip_runtime)
#define CURRENT_CONTEXT hip_context

static void each_entry(entry_visitor *visit, void *context);

struct entry_table hip_entries = {TEXTS("hip", "__hip", "_Z24hip"), &hip_library, each_entry, HIP_NO_DRIVER};

struct request {
    const char *name;
    void **function;
    struct entry named;
};

/* The runtime may answer with the name's twin, or with its form for some version. */
static void wrap_if_same(const struct entry *entry, void *context)
{
    struct request *request = context;

    if (strcmp(entry->name, request->name) == 0)
        request->named = *entry;
    else if (text_starts_with(entry->name, request->name) &&
             *request->function == real_function(&hip_library, entry->name))
        *request->function = entry_wrap(entry, *request->function);
}

static void wrap_answer(const char *name, void **function)
{
    struct request request = {name, function};

    if (!name || !function || !*function)
        return;
    each_entry(wrap_if_same, &request);
    if (request.named.name)
        *function = entry_wrap(&request.named, *function);
}

#define FORM(name, is_per_thread, ...) ENTRY_WRAPPERS(hip_entries, name, is_per_thread, __VA_ARGS__)
#include "apis/hip/hooks.def"
#undef FORM

static void each_entry(entry_visitor *visit, void *context)
{
#define FORM(name, ...) VISIT_ENTRY(name, NULL)
#include "apis/hip/hooks.def"
}
