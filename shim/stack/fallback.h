/* libunwind, for the frames that have no simple rule. It is loaded privately, because its
 * _Unwind_ symbols would displace libgcc's. */
#ifndef MEMPROF_STACK_FALLBACK_H
#define MEMPROF_STACK_FALLBACK_H

#include "base/compiler.h"

/* Call once, from a constructor. Until then, and if it fails, fallback_walk finds nothing. */
void fallback_load(void);

/* Call in the child of a process that had threads: one of them may have held a lock
 * that libunwind takes. */
void fallback_disable(void);

/* Call after a module was unloaded. */
void fallback_flush(void);

/* Returns false to end the walk. */
typedef bool frame_visitor(uintptr_t return_address, uintptr_t sp, void *context);

/* Visits the calling thread's frames from the innermost; none if the walk cannot start. */
void fallback_walk(frame_visitor *visit, void *context);

/* Whether that is libunwind's own code. If the program is using it too, it may hold its lock there. */
bool fallback_holds(uintptr_t return_address);

#endif
