/* The life of one device allocation: its uses, and the resources bound into it.
 * Everything here needs the store lock. */
#ifndef MEMPROF_CORE_STORAGE_H
#define MEMPROF_CORE_STORAGE_H

#include "core/objects.h"

void storage_start(void);

/* NULL if there is no memory. */
struct storage *storage_new(bool unseen_use);

void storage_used(struct storage *storage, enum access access);
void storage_expose(struct storage *storage);

void storage_bind(struct object *memory, const struct object *resource);
void storage_unbind(struct object *memory, const struct object *resource);

/* Puts the allocation's lifetime into the ledger, and detaches its storage. `freed` is false for one
 * that is live at exit. */
void storage_retire(struct object *memory, bool freed);

/* Does that for all that are still live. */
void storage_retire_live(void);

#endif
