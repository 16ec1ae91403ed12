/* The descriptor of a source of names: of ops, steps, frames or pool pieces. Each folder of names/ defines
 * one, and has one line in names/list.def. */
#ifndef MEMPROF_NAMES_SOURCE_H
#define MEMPROF_NAMES_SOURCE_H

#include "base/compiler.h"

/* Any function may be NULL. */
struct name_source {
    /* From the shim's constructor, in a process that records. Nothing that it allocates is recorded. */
    void (*start)(void);
    /* In a forked child, before it records. */
    void (*forked)(void);
    /* The program is about to look `symbol` up in a library that it has opened, as an interpreter does before
     * it runs an extension. Nothing that this allocates is recorded. */
    void (*library_used)(void *library, const char *symbol);
};

#endif
