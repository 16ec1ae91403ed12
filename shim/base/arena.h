/* The shim's private memory. It never comes from malloc, and the leak scan never reads it.
 * Any thread may call these. */
#ifndef MEMPROF_BASE_ARENA_H
#define MEMPROF_BASE_ARENA_H

#include "base/compiler.h"

/* Zeroed memory, aligned to 64 bytes if it is that large, or NULL. */
void *arena_alloc(size_t size);

/* `size` is the size that was asked for. NULL is ignored. */
void arena_free(void *memory, size_t size);

/* Moves the first `used` bytes to a larger allocation. NULL, with nothing changed, if there is no memory. */
void *arena_grow(void *memory, size_t size, size_t used, size_t new_size);

#define ARENA_NEW(type) ((type *)arena_alloc(sizeof(type)))
#define ARENA_DELETE(pointer) arena_free((pointer), sizeof *(pointer))

/* A copy of `text`, or NULL if there is no memory or no text. */
char *arena_copy_text(const char *text);
void arena_free_text(char *text);

/* The bytes that small allocations have made resident so far. They are never given back. */
uint64_t arena_bytes_carved(void);

/* Call in a forked child: the free lists may have been in mid-change. */
void arena_restart(void);

/* Told whenever there is no memory, so that no caller's loss goes unreported. NULL for nobody. */
extern void (*arena_failure_listener)(void);

#endif
