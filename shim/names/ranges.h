/* Ranges that a program or a library pushes and pops for a vendor's profiler. They only name, as a
 * framework's do. Any thread may call these, outside the account. */
#ifndef MEMPROF_NAMES_RANGES_H
#define MEMPROF_NAMES_RANGES_H

/* `domain` is any address. A pop ends the thread's innermost range of the same domain. */
void range_push(const void *domain, const char *name);
void range_pop(const void *domain);

#endif
