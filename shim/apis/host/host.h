/* The host back end: malloc, operator new, mmap and thread creation. */
#ifndef MEMPROF_APIS_HOST_HOST_H
#define MEMPROF_APIS_HOST_HOST_H

#include "base/compiler.h"

/* The descriptor's start. */
uint32_t host_start(void);

/* Spares the program's calls of malloc and its kin one jump, which is 2% of some runs. Call from the
 * constructor, when the linker is done with the program. */
void host_shorten_calls(void);

/* For the rest of host/: */

/* Sends malloc and its kin to the code for the host mode. Until then, the mode is exact. */
void host_route_calls(void);

void host_find_operators(void);

/* Says that the next aligned allocation on this thread is one of `size` bytes, which
 * libstdc++ has rounded up. */
void host_expect_rounded(size_t size);

/* Like aligned_alloc, or malloc if `alignment` is 0, on behalf of `call`. */
void *host_allocate(const char *call, size_t alignment, size_t size);

/* Records a block that came from the allocator by another way than its malloc. */
void *host_record(void *block, size_t size);

/* Records the free of a block that is about to go back to the allocator. */
void host_forget(void *block);

#endif
