/* Where the leak scan starts: globals, stacks, registers, TLS and the program's mappings. */
#ifndef MEMPROF_SCAN_ROOTS_H
#define MEMPROF_SCAN_ROOTS_H

#include "scan/marking.h"
#include "scan/stop.h"
#include "stack/unwind.h"

/* Written by exit_entry.S: the stack pointer of exit's caller, then its registers. */
extern uintptr_t exit_caller[12];

/* Call before other threads are stopped. */
void roots_prepare(void);

/* Queues them all. `own_stack` is that of the calling thread, which is in exit. */
void roots_add(struct marking *marking, const struct stack *own_stack, const struct stopped_world *world);

#endif
