/* The objects that the program did not release, grouped into the ledger's leaks. The caller holds the lock of
 * objects. */
#ifndef MEMPROF_OBJECTS_UNRELEASED_H
#define MEMPROF_OBJECTS_UNRELEASED_H

#include "objects/table.h"

void unreleased_start(void);

/* Reports an object that the end of its owner is about to free. */
void unreleased_report_freed(struct object *object);

/* Reports all that are left at exit. `is_pointed_to` says whether the program still has a long-lived object's
 * handle. */
void unreleased_report_all(bool (*is_pointed_to)(uintptr_t handle));

/* Puts the lifetime of each allocation that is still live into the ledger. */
void unreleased_retire_storage(void);

#endif
