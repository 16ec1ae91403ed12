/* The life of one device allocation: its uses, and the resources bound into it.
 * Everything here needs the lock of objects. */
#ifndef MEMPROF_OBJECTS_STORAGE_H
#define MEMPROF_OBJECTS_STORAGE_H

#include "objects/table.h"
#include "objects/uses.h"

void storage_start(void);

/* NULL if there is no memory. */
struct storage *storage_new(bool unseen_use);

struct ledger_moment storage_now(void);

/* See struct use. */
void storage_used(struct storage *storage, enum access access, struct ledger_moment named);
void storage_show_to_host(struct storage *storage, bool shown);
void storage_expose(struct storage *storage);

/* The program has let go of it, and only a command holds it. Its lifetime ends here, since advice is about
 * the program. */
void storage_given_up(struct storage *storage);

void storage_bind(struct object *memory, const struct object *resource);
void storage_unbind(struct object *memory, const struct object *resource);

/* Adds a range to those that have memory behind them, or takes it away. Returns their bytes. */
uint64_t storage_commit(struct storage *storage, uint64_t start, uint64_t end, bool committed);

/* Puts the allocation's lifetime into the ledger, and detaches its storage. `freed` is false for one
 * that is live at exit. */
void storage_retire(struct object *memory, bool freed);

#endif
