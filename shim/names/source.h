/* The descriptor of a source of names: of ops, steps, frames or pool pieces. Each folder of names/ defines
 * one, and has one line in names/list.def. */
#ifndef MEMPROF_NAMES_SOURCE_H
#define MEMPROF_NAMES_SOURCE_H

#include "base/compiler.h"

/* Any function may be NULL. */
struct name_source {
    const bool *setting; /* that turns it on; NULL if it is always on */

    /* Looks for its framework, in a process that records. `library` is one in which the program is about to
     * look up `symbol`, as an interpreter does before it runs an extension; or both are NULL, at the start.
     * It is called by one thread at a time, and nothing that it allocates is recorded. */
    void (*look_in)(void *library, const char *symbol);

    /* In a forked child, before it records. */
    void (*forked)(void);

    /* Gives a wrapper in place of what dlsym would find, as entries_answer_lookup does. */
    void *(*answer)(void *library, const char *symbol, bool *hidden);

    /* The environment variable that must name the shim, unless the user has set it. */
    const char *variable;
};

/* Opens the scopes of a framework that a marker's should nest in, and that nothing has opened yet. NULL while
 * no framework has such scopes. */
extern void (*open_enclosing_scopes)(void);

#endif
