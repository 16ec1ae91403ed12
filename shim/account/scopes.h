/* Scopes. Each thread has its own tree of them, so opening and closing one takes no lock.
 * The functions that take a thread run between guest_enter and guest_leave. */
#ifndef MEMPROF_ACCOUNT_SCOPES_H
#define MEMPROF_ACCOUNT_SCOPES_H

#include "account/guest.h"

void scope_begin(struct thread *thread, const char *name);

/* With no scope open, does nothing. */
void scope_end(struct thread *thread);

/* Stands for this execution of the innermost open scope; 0 if there is none. */
uint64_t scope_handle(const struct thread *thread);

/* Continues another thread's scope, until the matching scope_end. */
void scope_resume(struct thread *thread, uint64_t handle);

/* For the rest of account/: */

/* Closes what a dead thread left open. */
void scopes_abandon(struct thread *thread);

/* A forked child goes on in the scopes that were open: they are remembered from the
 * parent's ledger, and opened again in the child's. `thread` may be NULL. */
void scopes_remember(const struct thread *thread);
void scopes_reopen(struct thread *thread);

#endif
