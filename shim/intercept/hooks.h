/* Tables of wrapped functions, and the real functions behind them. */
#ifndef MEMPROF_INTERCEPT_HOOKS_H
#define MEMPROF_INTERCEPT_HOOKS_H

#include "base/compiler.h"

struct hook {
    const char *name;
    size_t offset; /* of the real function's pointer, in a struct of them */
    void *wrapper; /* NULL for a function that the wrappers only call */
};

/* The real functions of a table whose wrappers the shim exports. */
struct real_library {
    void *functions; /* the struct */
    bool found;
};

struct hook_table {
    const struct hook *hooks;
    size_t count;

    /* Only for exported wrappers. */
    const char *prefix;   /* of every name */
    const char *soname;   /* the usual one of the real library */
    const char *landmark; /* a function that it has under any name */
    void *missing;        /* stands for a function that it lacks */
    struct real_library *real;
};

static inline void **hook_slot(const struct hook *hook, void *functions)
{
    return (void **)((char *)functions + hook->offset);
}

/* The hook of that name, or NULL if it has no wrapper. */
const struct hook *hook_named(const struct hook_table *table, const char *name);

/* Fills table->real, from the library `wanted`, or from the one that is loaded if that is NULL. */
void hooks_find_library(const struct hook_table *table, void *wanted);

/* The same, from the one that the module at `caller` was linked with. */
void hooks_find_library_of(const struct hook_table *table, const void *caller);

/* The struct of real functions, for an exported wrapper that was called from `caller`. */
INLINE const void *hooks_real(const struct hook_table *table, const void *caller)
{
    if (UNLIKELY(!ACQUIRE(table->real->found)))
        hooks_find_library_of(table, caller);
    return table->real->functions;
}

/* Our wrapper, if dlsym(library, name) would find the real function; else NULL. Sets `hidden` if it would
 * find our export although the process has no such function. */
void *hooks_answer_lookup(const struct hook_table *table, void *library, const char *name, const void *caller,
                          bool *hidden);

#endif
