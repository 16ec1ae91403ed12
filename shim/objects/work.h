/* Work on devices. Ops and work are opaque numbers; 0 is none. */
#ifndef MEMPROF_OBJECTS_WORK_H
#define MEMPROF_OBJECTS_WORK_H

#include "objects/devices.h"

void work_start(void);

/* The op of a kernel that is launched outside any scope, and of memory that it first uses. */
uint32_t kernel_op(const char *kernel);

/* Counts one call of a labelled region inside `parent`, or inside the calling thread's scope
 * if that is 0. Returns its op. */
uint32_t label_op(uint32_t parent, const char *label);

/* A kernel's name, and the one that format 1 has for it if that is another. */
struct kernel_name {
    const char *name, *plain_name;
};

/* Counts `count` launches for the op `label`; if that is 0, for the calling thread's scope or
 * else the kernel's own op. With no launches, it only names where other device time belongs.
 * Returns the work, for work_timed. */
uint32_t work_launched(struct queue *queue, uint32_t label, struct kernel_name kernel, uint64_t count);

/* Counts a command that copies or fills. */
void work_moved(struct device *device);

/* Adds device time, on the device's own clock. `submitted` is clock_nanos() at submission. */
void work_timed(struct queue *queue, uint32_t work, uint64_t start, uint64_t end, uint64_t submitted);

void work_submitted(struct queue *queue);
void work_transferred(struct device *device, enum direction direction, uint64_t bytes);

/* The host has waited for a device. */
void work_waited(void);
void work_presented(struct queue *queue);

#endif
