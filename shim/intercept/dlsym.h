/* The C halves of our dlsym, by which a program that opens a library itself gets our wrappers, and of dlopen.
 */
#ifndef MEMPROF_INTERCEPT_DLSYM_H
#define MEMPROF_INTERCEPT_DLSYM_H

#include "base/next.h"

/* Either the answer, or where dlsym_entry.S should jump to get one. */
struct lookup {
    void *answer;
    void *ask;
};

struct lookup intercept_dlsym(void *library, const char *name, const void *unused, const void *caller);
struct lookup intercept_dlopen(const char *file, int flags);
struct lookup intercept_dlmopen(Lmid_t namespace, const char *file, int flags);

/* Told of each look-up in a library that the program has opened, before it is answered. NULL for nobody. */
extern void (*lookup_listener)(void *library, const char *name);

/* Answers a look-up that no API has answered, as entries_answer_lookup does. NULL for nobody. */
extern void *(*lookup_answerer)(void *library, const char *name, bool *hidden);

#endif
