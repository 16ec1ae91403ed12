/* The doors to an API of many functions that each return an error code: our exports, dlsym, and a look-up of
 * the API's own. Each door has its own wrapper and its own real function, since a program may reach the
 * driver through stubs of its own by one of them.
 *
 * The list is code, not a table, so that a process which lacks the library relocates nothing. */
#ifndef MEMPROF_INTERCEPT_ENTRIES_H
#define MEMPROF_INTERCEPT_ENTRIES_H

#include "account/guest.h"

struct entry {
    const char *name;
    void *exported, *looked_up; /* our wrappers */
    void **behind_lookup;

    /* How the API's own look-up names it: it is the form that came with that version. */
    const char *family;
    int version;
    bool per_thread;
};

typedef void entry_visitor(const struct entry *entry, void *context);

/* An API's own library. */
struct api_library {
    const char *const *files; /* its names */
    void *handle;             /* once it is found; it is never closed */
};

struct entry_table {
    const char *const *prefixes; /* of the names */
    struct api_library *library;
    void (*each)(entry_visitor *visit, void *context);
    int refusal; /* the error of a function that no library has */
};

/* Our wrapper, if dlsym(library, name) would find the real function; else NULL. Sets `hidden` if it would
 * find our export although the process has no such function. */
void *entries_answer_lookup(struct entry_table *table, void *library, const char *name, bool *hidden);

/* Its `exported` is NULL if there is none. */
struct entry entry_named(const struct entry_table *table, const char *name);

/* The wrapper to hand out for a real function that a look-up has found. */
void *entry_wrap(const struct entry *entry, void *real);

/* A function of the real library, for our own use. If it has none, one that only returns an error. */
void *real_function(struct api_library *library, const char *name);

/* What an export must call, when it is first called from `caller`. NULL if there is nothing. */
void *entry_find_behind_export(struct entry_table *table, const char *name, const void *caller);

/* Whether a call comes from inside a driver, which is built on this API or calls its own exports. */
bool call_is_drivers(const void *caller);

/* Defines the wrappers of a function. `before` and `after` are statements around the call down. They see the
 * parameters, the name as `call`, and afterwards `result`. */
#define ENTRY_WRAPPERS(table, name, is_per_thread, parameters, arguments, before, after)            \
    static int(*behind_export_##name) parameters, (*behind_lookup_##name)parameters;                \
    static NOINLINE int hook_##name(int(*real) parameters, UNPACK parameters)                       \
    {                                                                                               \
        __attribute__((unused)) const char *const call = #name;                                     \
        __attribute__((unused)) const bool per_thread = (is_per_thread);                            \
        IN_DRIVER(#name);                                                                           \
        before;                                                                                     \
        int result = real arguments;                                                                \
        after;                                                                                      \
        return result;                                                                              \
    }                                                                                               \
    static int looked_up_##name parameters                                                          \
    {                                                                                               \
        int(*real) parameters = ACQUIRE(behind_lookup_##name);                                      \
                                                                                                    \
        return call_is_drivers(__builtin_return_address(0)) ? real arguments                        \
                                                            : hook_##name(real, UNPACK arguments);  \
    }                                                                                               \
    EXPORT int name parameters;                                                                     \
    int name parameters                                                                             \
    {                                                                                               \
        int(*real) parameters = ACQUIRE(behind_export_##name);                                      \
                                                                                                    \
        if (UNLIKELY(!real))                                                                        \
            PUBLISH(behind_export_##name,                                                           \
                    real = entry_find_behind_export(&(table), #name, __builtin_return_address(0))); \
        if (UNLIKELY(!real))                                                                        \
            return (table).refusal;                                                                 \
        return call_is_drivers(__builtin_return_address(0)) ? real arguments                        \
                                                            : hook_##name(real, UNPACK arguments);  \
    }

/* For the body of a table's `each`. The rest of the entry's fields follow. */
#define VISIT_ENTRY(name, ...)                                                                           \
    visit(&(struct entry){#name, (void *)name, (void *)looked_up_##name, (void **)&behind_lookup_##name, \
                          __VA_ARGS__},                                                                  \
          context);

#endif
