/* Which GPU APIs the program uses without our watching. A library of one counts unless it is there only
 * because a driver of a watched API is that library, needs it or has opened it. */
#ifndef MEMPROF_INTERCEPT_UNWATCHED_H
#define MEMPROF_INTERCEPT_UNWATCHED_H

#include "base/loaded.h"

/* Call before a dlopen of this file. */
void unwatched_note_opening(const char *file);

/* Call for each module that is on a stack, with the lock of stacks held. This is all that a killed process
 * gets. */
void unwatched_note_met(const struct loaded *module);

/* Lists, in the ledger, those that are loaded now, and notes if a library may bypass a watched one. Call
 * between guest_enter and guest_leave, or while UNRECORDED. */
void unwatched_note_loaded(void);

#endif
