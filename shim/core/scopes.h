/* Scopes. Each thread has its own tree of them, so opening and closing one takes no lock.
 * The functions that take a thread run between guest_enter and guest_leave. */
#ifndef MEMPROF_CORE_SCOPES_H
#define MEMPROF_CORE_SCOPES_H

#include "core/guest.h"

void scope_begin(struct thread *thread, const char *name);

/* With no scope open, does nothing. */
void scope_end(struct thread *thread);

/* Stands for this execution of the innermost open scope; 0 if there is none. */
uint64_t scope_handle(const struct thread *thread);

/* Continues another thread's scope, until the matching scope_end. */
void scope_resume(struct thread *thread, uint64_t handle);

/* For the rest of core/: */

/* A new op under `parent`, or 0. The caller holds the store lock. */
uint32_t op_add(uint32_t parent, const char *name, unsigned kind, uint32_t thread);

/* Closes what a dead thread left open. */
void scopes_abandon(struct thread *thread);

/* A forked child goes on in the scopes that were open: they are remembered from the
 * parent's ledger, and opened again in the child's. `thread` may be NULL. */
void scopes_remember(const struct thread *thread);
void scopes_reopen(struct thread *thread);

#endif
