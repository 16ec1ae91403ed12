/* The seccomp filters that the program has installed, so that the shim makes no call that would get it
 * killed. A filter counts for every thread, whichever has it. Any thread may call these. */
#ifndef MEMPROF_BASE_SECCOMP_H
#define MEMPROF_BASE_SECCOMP_H

#include <stdbool.h>
#include <stdint.h>

struct sock_fprog;

enum { SYSTEM_CALL_ARGUMENTS = 6 };

/* Call before the kernel has the filter, which must be readable. Returns what seccomp_withdraw needs. */
unsigned seccomp_add(const struct sock_fprog *filter);

/* For a filter that the kernel then refused. */
void seccomp_withdraw(unsigned filter);

/* For strict mode, or a filter that cannot be known. */
void seccomp_refuse_all(void);

/* Whether every filter lets this call through. */
bool seccomp_allows(long number, const long arguments[SYSTEM_CALL_ARGUMENTS]);

#endif
