/* A program that confines itself with seccomp. */
#ifndef MEMPROF_PROCESS_CONFINEMENT_H
#define MEMPROF_PROCESS_CONFINEMENT_H

#include <stdbool.h>

/* Whether it has a filter that refuses a call without which there can be no whole profile. */
bool confinement_hinders_us(void);

/* Call before the system call that sets a mode: `filter` is its struct sock_fprog, unless the mode is strict.
 * Returns what confinement_decided needs. */
unsigned confinement_requested(bool strict, const void *filter);

/* Call after it. */
void confinement_decided(unsigned request, bool granted);

#endif
