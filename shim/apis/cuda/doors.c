/* The three ways in: our exports, dlsym, and cuGetProcAddress. */
#include "apis/cuda/cuda.h"
#include "base/text.h"
#include "intercept/entries.h"

#define RUNTIME (&cuda_runtime)
#define CURRENT_CONTEXT cuda_context

static void each_entry(entry_visitor *visit, void *context);

struct entry_table cuda_entries = {TEXTS("cu"), &cuda_library, each_entry, CUDA_NO_DRIVER};

struct request {
    const char *family;
    int version;
    bool per_thread;
    struct entry best;
};

/* The driver gives the newest form that is no later than the version, and its twin if there is one. */
static void keep_if_better(const struct entry *entry, void *context)
{
    struct request *request = context;

    if (entry->version <= request->version && (request->per_thread || !entry->per_thread) &&
        entry->version >= request->best.version && strcmp(entry->family, request->family) == 0)
        request->best = *entry;
}

typedef int lookup_function(const char *family, void **function, int version, uint64_t flags, int *status);

/* A later version may have a form that we do not know, which must be handed back untouched. */
static bool is_known_form(lookup_function *look_up, const struct request *request, uint64_t flags,
                          const void *function)
{
    void *known = NULL;

    if (request->version <= CUDA_KNOWN_VERSION ||
        (look_up(request->family, &known, CUDA_KNOWN_VERSION, flags, &(int){0}) == 0 && known == function))
        return true;
    allocator_is_unknown(request->family);
    account_note_gap(GAP_UNKNOWN_ALLOCATOR);
    return false;
}

/* The older form has no status, and ignores that argument. */
static void wrap_answer(void *look_up, const char *family, void **function, int version, uint64_t flags)
{
    struct request request = {family, version, flags & CUDA_LOOKUP_PER_THREAD};

    if (!family || !function || !*function)
        return;
    each_entry(keep_if_better, &request);
    if (request.best.name && is_known_form((lookup_function *)look_up, &request, flags, *function))
        *function = entry_wrap(&request.best, *function);
}

#define FORM(family, suffix, version, is_per_thread, ...) \
    ENTRY_WRAPPERS(cuda_entries, family##suffix, is_per_thread, __VA_ARGS__)
#include "apis/cuda/hooks.def"
#undef FORM

static void each_entry(entry_visitor *visit, void *context)
{
#define FORM(family, suffix, version, is_per_thread, ...) \
    VISIT_ENTRY(family##suffix, #family, version, is_per_thread)
#include "apis/cuda/hooks.def"
}
