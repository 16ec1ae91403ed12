/* The host back end: malloc, operator new, mmap and thread creation. */
#ifndef MEMPROF_HOST_HOST_H
#define MEMPROF_HOST_HOST_H

#include "base/options.h"

/* Finds the allocator behind us. Call once, before the first block is recorded.
 * Returns false if the program's calls to malloc do not reach us. */
bool host_start(void);

/* Call once, after host_start and before there are threads. Until then, the mode is exact. */
void host_set_mode(enum host_mode mode);

/* Whether an address is in the allocator behind us, unless that is glibc's. */
bool host_is_allocator_code(const void *address);

/* For the rest of host/: */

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
