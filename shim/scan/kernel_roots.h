/* The pointers that a program has given to the kernel to keep: the data of epoll events and of timers. */
#ifndef MEMPROF_SCAN_KERNEL_ROOTS_H
#define MEMPROF_SCAN_KERNEL_ROOTS_H

#include "scan/marking.h"

/* Follows them all. */
void kernel_roots_add(struct marking *marking);

#endif
