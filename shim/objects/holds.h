/* Storage that outlives its last handle, because work that is queued or a host mapping still holds it.
 * Unknown ids are ignored. */
#ifndef MEMPROF_OBJECTS_HOLDS_H
#define MEMPROF_OBJECTS_HOLDS_H

#include "objects/devices.h"

/* Holds the storage under these objects for a piece of work. Returns the work's ticket; a queue's tickets
 * rise from 1. */
uint64_t queue_holds(struct queue *queue, const uint64_t *ids, size_t count);

/* Says that all of a queue's work up to that ticket is over. UINT64_MAX stands for all. */
void queue_finished(struct queue *queue, uint64_t ticket);

/* Holds the storage under an object for a host mapping. Returns what mapping_lets_go needs, which works after
 * the object's last release too; NULL if nothing is held. */
struct hold *mapping_holds(uint64_t id);
void mapping_lets_go(struct hold *hold);

#endif
