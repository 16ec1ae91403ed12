/* Wrapping a library's functions by rewriting the tables through which modules call them. Unlike an export,
 * this offers no function that would be absent without us, and leaves other copies of the library alone. */
#ifndef MEMPROF_INTERCEPT_PATCH_H
#define MEMPROF_INTERCEPT_PATCH_H

#include "base/map.h"

struct patch {
    const char *symbol;
    void *wrapper;

    void *real;     /* NULL until it is found */
    bool is_global; /* the program started with it */
};

struct patches {
    struct patch *all;
    size_t count;

    struct map done;     /* the modules that have been patched */
    uint32_t unloadings; /* loaded_unloadings(), for which that holds */
};

/* Finds the real functions that are still unknown in `library`, and patches it and what it depends on;
 * with no library, every module. Call while UNRECORDED, and from one thread at a time. */
void patches_apply(struct patches *patches, void *library);

/* Sends the program's own calls of these exports of ours straight to the wrappers, which must do just what
 * the exports do. The addresses that it has of them stay, and so do calls that go elsewhere. Call from the
 * constructor. */
void patches_shorten_programs_calls(struct patches *patches);

/* A symbol of `library` or of what it depends on, or NULL. The module that has it is never unloaded. With no
 * library, it is looked for in the modules that the program started with, so call that only at the start. */
void *library_symbol(void *library, const char *symbol);

#endif
