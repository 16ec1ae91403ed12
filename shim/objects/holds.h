/* Objects that outlive their last handle, because a queued command or a host mapping still holds them.
 * Unknown ids are ignored. */
#ifndef MEMPROF_OBJECTS_HOLDS_H
#define MEMPROF_OBJECTS_HOLDS_H

#include "objects/devices.h"

#include <stdint.h>

/* Says that the event stands for the latest command that objects_used was told of on this queue. */
void event_follows(uint64_t event, struct queue *queue);

/* Says that the event's command is over, and on a queue that keeps its order those before it too. */
void event_finished(uint64_t event);

/* The ticket of the queue's latest command, for queue_finished. */
uint64_t queue_ticket(struct queue *queue);

/* Says that all of a queue's commands up to that ticket are over. */
void queue_finished(struct queue *queue, uint64_t ticket);

/* A host mapping of the object begins, or ends. That works after its last release too. */
void object_mapped(uint64_t id);
void object_unmapped(uint64_t id);

/* Call before a release. If it is the last, and a command that has not been seen to end uses the object,
 * makes that hold it. Returns whether a command or a mapping will keep the object alive. */
bool object_outlives_release(uint64_t id);

/* The driver says that it has freed a released object, whatever we took to hold it. */
void object_deleted(uint64_t id);

/* For the rest of objects/, with its lock: the queue's latest command uses the object. */
struct object;
void holds_note_use(struct object *object, struct queue *queue);

#endif
