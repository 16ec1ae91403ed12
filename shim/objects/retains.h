/* Which of an object's retains its releases have left unmatched.
 *
 * An API does not say which reference a release gives back. We take it to be the one whose
 * stack shares the most outer frames with the release's, and of equals the oldest. The
 * count is exact either way; only the stacks that a report shows rest on this guess.
 * The caller holds the lock of objects. */
#ifndef MEMPROF_OBJECTS_RETAINS_H
#define MEMPROF_OBJECTS_RETAINS_H

#include "objects/table.h"

/* Call before the object's references rise. */
void retains_add(struct object *object, uint32_t stack);

/* Call before the object's references fall. */
void retains_match(struct object *object, uint32_t release_stack);

#endif
