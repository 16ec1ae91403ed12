/* The C half of our dlsym, by which a program that opens a library itself gets our wrappers. */
#ifndef MEMPROF_INTERCEPT_DLSYM_H
#define MEMPROF_INTERCEPT_DLSYM_H

#include "base/next.h"

/* Either the answer, or where dlsym_entry.S should jump to get one. */
struct lookup {
    void *answer;
    dlsym_function *ask;
};

struct lookup intercept_dlsym(void *library, const char *name);

/* Told of each look-up in a library that the program has opened, before it is answered. NULL for nobody. */
extern void (*lookup_listener)(void *library, const char *name);

#endif
