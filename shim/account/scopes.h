/* Scopes. Each thread has its own tree of them, so opening and closing one takes no lock.
 * The functions that take a thread run between guest_enter and guest_leave. */
#ifndef MEMPROF_ACCOUNT_SCOPES_H
#define MEMPROF_ACCOUNT_SCOPES_H

#include "account/guest.h"
#include "account/ops.h"

void scope_begin(struct thread *thread, const char *name);

/* The same, with no calls, for the scope that was last opened here. False, with nothing changed, for any
 * other. */
bool scope_begin_again(struct thread *thread, const char *name);

/* With no scope open, does nothing. */
void scope_end(struct thread *thread);

/* Stands for this execution of the innermost open marker scope; 0 if there is none. */
uint64_t scope_handle(const struct thread *thread);

/* Continues another thread's scope, until the matching scope_end. */
void scope_resume(struct thread *thread, uint64_t handle);

/* A framework's scopes only name, and it may end them in any order. */

/* Opens one, for framework_scope_end with the same token. A module needs none: it ends with what is opened in
 * it. False if nothing was opened. */
bool framework_scope_begin(struct thread *thread, struct op_name name, const void *token);

/* An unknown token is ignored. */
void framework_scope_end(struct thread *thread, const void *token);

/* As scope_handle, for the innermost scope of any kind. */
uint64_t framework_scope_handle(const struct thread *thread);

/* Continues that on this thread, for framework_scope_end. */
void framework_scope_resume(struct thread *thread, uint64_t handle, const void *token);

/* Leaves the operators that are innermost, without ending them. Returns what
 * scopes_restore needs to go back. */
uint32_t scopes_set_aside(struct thread *thread);
void scopes_restore(struct thread *thread, uint32_t op);

/* For the rest of account/: */

/* Closes what a dead thread left open. */
void scopes_abandon(struct thread *thread);

/* A forked child goes on in the marker scopes that were open: they are remembered from the
 * parent's ledger, and opened again in the child's. `thread` may be NULL. */
void scopes_remember(const struct thread *thread);
void scopes_reopen(struct thread *thread);

#endif
