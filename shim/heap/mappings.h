/* The program's own mmap calls. Anonymous memory is counted; reservations and private file
 * mappings are only remembered, because the leak scan must look for pointers in them. */
#ifndef MEMPROF_HEAP_MAPPINGS_H
#define MEMPROF_HEAP_MAPPINGS_H

#include "account/guest.h"

enum mapping_use { MAPPING_IGNORED, MAPPING_SCANNED, MAPPING_COUNTED };

void mappings_start(void);

/* Call none of these unless account_can_be_locked. */

/* Records a mapping, in place of whatever was there. `frame` is __builtin_frame_address(0)
 * of the running hook. Call between guest_enter and guest_leave, like the next two. */
void mapping_added(struct thread *thread, void *start, size_t size, enum mapping_use use, const void *frame);

/* Unmaps, by way of `unmap`, and records it if that returns 0. Returns what `unmap` does.
 * No lock is held during the call, here or in mapping_move. */
int mapping_remove(struct thread *thread, void *start, size_t size, int (*unmap)(void *, size_t));

struct remapping {
    void *start;
    size_t old_size, new_size;
    int flags;
    void *target;
    void *(*remap)(const struct remapping *request);
};

/* Runs `remap`, which returns the new address or MAP_FAILED, and records the result as a
 * free and an allocation. Returns what `remap` does. */
void *mapping_move(struct thread *thread, const struct remapping *request, const void *frame);

/* The program has moved its break. What it took is only remembered. */
void mapping_break_moved(uintptr_t before, uintptr_t after);

/* Visits each mapping. The caller holds the lock of mappings. */
void mappings_each(void (*visit)(uintptr_t start, uintptr_t end, bool driver, void *context), void *context);

/* Whether no two ranges overlap, and each belongs to a mapping. The caller holds the lock of mappings. */
bool mappings_are_valid(void);

#endif
