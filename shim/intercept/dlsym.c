#include "intercept/dlsym.h"

#include "account/enter.h"
#include "base/text.h"
#include "intercept/entries.h"
#include "intercept/hooks.h"
#include "intercept/modules.h"
#include "intercept/unwatched.h"
#include "ledger/store.h"

#include <errno.h>

void (*lookup_listener)(void *library, const char *name);
void *(*lookup_answerer)(void *library, const char *name, bool *hidden);

/* Fails as a lookup would with neither us nor the real library in the process. */
static void *look_past_us(void *library, const char *name)
{
    (void)library;
    void *found = next_dlsym()(RTLD_NEXT, name);

    BARRIER();
    return found;
}

static struct lookup answer(void *library, const char *name, const void *caller)
{
    void *wrapper = NULL;
    bool hidden = false;

    /* This may be the first hook to run. */
    if (!*ACQUIRE(intercepted_apis))
        guest_attach();
    forget_dl_error();
    if (lookup_listener && library != RTLD_DEFAULT)
        lookup_listener(library, name);
    EACH_API(api, intercepted_apis) {
        if (!wrapper && !hidden && api->exports && text_starts_with(name, api->exports->prefix))
            wrapper = hooks_answer_lookup(api->exports, library, name, caller, &hidden);
        if (!wrapper && !hidden && api->entries)
            wrapper = entries_answer_lookup(api->entries, library, name, &hidden);
    }
    if (!wrapper && !hidden && lookup_answerer)
        wrapper = lookup_answerer(library, name, &hidden);
    return (struct lookup){wrapper, hidden ? look_past_us : next_dlsym()};
}

__attribute__((used)) struct lookup intercept_dlsym(void *library, const char *name, const void *unused,
                                                    const void *caller)
{
    (void)unused;
    int saved_errno = errno;
    struct lookup lookup =
        name && library != RTLD_NEXT ? answer(library, name, caller) : (struct lookup){NULL, next_dlsym()};

    errno = saved_errno;
    return lookup;
}

/* Such a library finds libc's functions before ours, or has a libc of its own. What a driver allocates is
 * not the program's in any case. */
static void note_bypass(const char *file, bool in_own_namespace)
{
    if (guest_is_driver())
        return;
    ENTER(thread);
    if (!thread)
        return;
    STORE(store.header->process.bypassing_library, store_text(file));
    store_note_gap(GAP_BYPASSED);
    /* What another namespace loads is not listed to us. */
    if (in_own_namespace)
        store_note_gap(GAP_DEVICE_BYPASSED);
}

static void before_opening(const char *file, int flags, bool in_own_namespace)
{
    if (!file || flags & RTLD_NOLOAD || guest.busy)
        return;
    unwatched_note_opening(file);
    if (in_own_namespace || flags & RTLD_DEEPBIND)
        note_bypass(file, in_own_namespace);
}

__attribute__((used)) struct lookup intercept_dlopen(const char *file, int flags)
{
    before_opening(file, flags, false);
    return (struct lookup){NULL, NEXT(dlopen)};
}

__attribute__((used)) struct lookup intercept_dlmopen(Lmid_t namespace, const char *file, int flags)
{
    before_opening(file, flags, namespace != LM_ID_BASE);
    return (struct lookup){NULL, NEXT(dlmopen)};
}
