/* The environment: what this process adds for the loaders, and what its children get. */
#ifndef MEMPROF_PROCESS_ENVIRONMENT_H
#define MEMPROF_PROCESS_ENVIRONMENT_H

#include "base/compiler.h"

/* The value of RUN_VARIABLE in a process that is to record nothing. */
#define RUN_OFF "off"

/* Names the run, and offers our layers to the loaders. Call from the constructor.
 * Returns the Gap bits for those that will not find us. */
uint32_t environment_export(void);

/* Whether a program that is given this environment is told to load the shim. */
bool environment_has_preload(char *const *environment);

/* The most entries that environment_for_child can write. */
size_t environment_room(char *const *environment);

/* What a child should get instead of `environment`: that itself, or `room` filled with a
 * changed copy. Allocates nothing, so a vforked child may call it. Sets `watched` to whether
 * the child will load the shim, or need not. */
char *const *environment_for_child(char *const *environment, char **room, bool *watched);

/* These work before libc has been told of them, as it may not have been at the first malloc. */
char **arguments_from_kernel(void);
char **environment_from_kernel(void);

#endif
