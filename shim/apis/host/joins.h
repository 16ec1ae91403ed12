/* Threads that someone has yet to join or detach. */
#ifndef MEMPROF_APIS_HOST_JOINS_H
#define MEMPROF_APIS_HOST_JOINS_H

#include "base/compiler.h"

/* Call from a new thread that is joinable, with the site that started it. */
void joins_expect(uint32_t site, size_t stack_size);

/* Adds a leak for each of those that has ended. The caller holds the locks of objects and of the account. */
void joins_report_missing(void);

#endif
