/* The three ways in: our exports, dlsym, and a driver's look-up of its extensions. */
#include "apis/level_zero/level_zero.h"
#include "base/text.h"
#include "intercept/entries.h"
#include "objects/gpu/hooks.h"

#define RUNTIME (&zero_runtime)

static void each_entry(entry_visitor *visit, void *context);

struct entry_table zero_entries = {TEXTS("ze"), &zero_library, each_entry, ZERO_UNINITIALIZED};

/* Any other is the driver's own, which takes handles that the loader has translated. */
static void wrap_extension(const char *name, void **function)
{
    struct entry entry = name && function && *function && text_starts_with(name, "zex")
                             ? entry_named(&zero_entries, name)
                             : (struct entry){0};

    if (entry.exported)
        *function = entry_wrap(&entry, *function);
}

#define HOOK(name, ...) ENTRY_WRAPPERS(zero_entries, name, false, __VA_ARGS__)
#include "apis/level_zero/hooks.def"
#undef HOOK

static void each_entry(entry_visitor *visit, void *context)
{
#define HOOK(name, ...) VISIT_ENTRY(name, NULL)
#include "apis/level_zero/hooks.def"
}
