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

/* The same for the APIs that we watch alone. */
bool module_is_watched_driver(const struct loaded *module);

/* For a driver: whether its globals hold no block of the program's, though they may seem to. */
bool driver_globals_keep_nothing(const struct loaded *driver);

/* Whether the running code is such a module's, or was called by one. */
bool caller_is_watched_driver(void);

/* Whether the allocator behind us is glibc's. */
extern bool allocator_is_glibc;

/* Whether an address is in the allocator behind us, unless that is glibc's. */
bool module_is_allocator(const void *address);

#endif
