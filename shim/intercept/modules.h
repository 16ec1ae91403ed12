/* Whose code a module is. */
#ifndef MEMPROF_INTERCEPT_MODULES_H
#define MEMPROF_INTERCEPT_MODULES_H

#include "base/loaded.h"
#include "intercept/api.h"

/* The APIs that the shim was built with. It is empty until intercept_start. */
extern const struct api *const *intercepted_apis;

/* Call once, before the first block is recorded. */
void intercept_start(const struct api *const *apis);

/* Whether the module is a loader, driver or layer of a GPU API. */
bool module_is_driver(const struct loaded *module);

/* The same for a module that is on a stack. If it serves an API that we do not watch, the ledger says so. */
bool module_met(const struct loaded *module);

/* Lists, in the ledger, the APIs that are loaded now and that we do not watch. */
void modules_note_unwatched(void);

/* Whether the allocator behind us is glibc's. */
extern bool allocator_is_glibc;

/* Whether an address is in the allocator behind us, unless that is glibc's. */
bool module_is_allocator(const void *address);

#endif
