/* What opencl.c and vulkan.c share: one workload, which each mode varies a little. */
#ifndef OPENCL_VULKAN_H
#define OPENCL_VULKAN_H

#include "testing.h"

/* Success is 0 in both APIs. Status 2 means that the run itself went wrong. */
#define CHECK(call) check((call), #call, __LINE__)

static const char *mode;

static inline void check(int result, const char *what, int line)
{
    if (result != 0) {
        fprintf(stderr, "line %d: %s: %d\n", line, what, result);
        exit(2);
    }
}

static inline int is(const char *name)
{
    return strcmp(mode, name) == 0;
}

/* Exits unless the one argument is in the NULL-ended `modes`. */
static inline void choose_mode(int argc, char **argv, const char *const *modes)
{
    for (int i = 0; argc == 2 && modes[i]; i++)
        if (strcmp(argv[1], modes[i]) == 0)
            mode = modes[i];
    if (mode)
        return;
    fprintf(stderr, "usage: %s MODE\n", argv[0]);
    for (int i = 0; modes[i]; i++)
        fprintf(stderr, "  %s\n", modes[i]);
    exit(2);
}

#endif
