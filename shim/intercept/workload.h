/* How an API runs the small workload of `memprof devices --verify`. It is linked into the tools alone. */
#ifndef MEMPROF_INTERCEPT_WORKLOAD_H
#define MEMPROF_INTERCEPT_WORKLOAD_H

#include "base/compiler.h"

#include <dlfcn.h>

/* Each returns false if the driver refused. A process runs one workload, on one device, with two blocks. */
struct workload {
    bool (*open)(uint32_t index);
    bool (*allocate)(unsigned block, size_t bytes);
    bool (*upload)(unsigned block, const void *data, size_t bytes);
    bool (*launch)(unsigned block); /* NULL if there is no kernel that every device would take */
    bool (*download)(unsigned block, void *data, size_t bytes); /* it waits; may be NULL */
    void (*release)(unsigned block);
    void (*close)(void); /* may be NULL */

    /* What the driver says is in use on the device. NULL, or false, if it does not say. */
    bool (*read_usage)(uint64_t *bytes);
    bool (*wait)(void); /* in place of a download */
};

static inline int workload_refuse(void)
{
    return 1;
}

/* A function of the library, or one that only returns an error. */
static inline void *function_or_refusal(void *library, const char *name)
{
    void *function = dlsym(library, name);

    return function ? function : (void *)workload_refuse;
}

/* Calls a function of a library by its name, as a program that opens the library itself does. It is true if
 * that returns 0. Each argument must have its parameter's width. */
#define CALL_BY_NAME(library, name, ...) \
    (((int (*)(uint64_t, ...))function_or_refusal((library), #name))((uint64_t)__VA_ARGS__) == 0)

#endif
