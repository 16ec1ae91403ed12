/* The program's own mappings. Those that hold its memory are counted. Others are only remembered, because the
 * leak scan must look for pointers in them, and their resident bytes have an owner. */
#ifndef MEMPROF_HEAP_MAPPINGS_H
#define MEMPROF_HEAP_MAPPINGS_H

#include "account/guest.h"

enum mapping_kind {
    MAPPING_OF_DEVICE, /* never scanned */
    MAPPING_OF_FILE,
    MAPPING_RESERVED,
    /* These are counted. */
    MAPPING_PRIVATE,
    MAPPING_COMMITTED, /* a part of a reservation that was opened */
    MAPPING_BREAK,
    MAPPING_SHARED,
    MAPPING_SHARED_FILE, /* one that is only memory */
    MAPPING_SEGMENT,     /* of System V */
};

void mappings_start(void);

/* Call those up to mappings_give_back between guest_enter and guest_leave, and only if account_can_be_locked.
 * `frame` is __builtin_frame_address(0) of the running hook. */

/* Records a mapping, in place of whatever was there. */
void mapping_added(struct thread *thread, void *start, size_t size, enum mapping_kind kind,
                   const void *frame);

/* Reads what is resident there. Call before anything that may take those pages away. */
void mappings_read_before_loss(void *start, size_t size);

/* Unmaps, by way of `unmap`, and records it if that returns 0. Returns what `unmap` does.
 * No lock is held during the call, here or in mapping_move. */
int mapping_remove(struct thread *thread, void *start, size_t size, int (*unmap)(void *, size_t));

void mapping_break_lowered(struct thread *thread, uintptr_t before, uintptr_t after);

/* Whether any of these addresses is in a mapping that is counted. */
bool mappings_are_counted_in(const void *start, size_t size);

/* What is left, from `start` on, of a mapping of this kind or a later one; 0 if there is none. */
size_t mapping_size_at(const void *start, enum mapping_kind least_kind);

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

/* These addresses have been given access, or have lost all of it. That commits what was reserved, or makes a
 * reservation again of what was committed and has no resident page. */
void mappings_protected(struct thread *thread, void *start, size_t size, bool accessible, const void *frame);

/* Call just before madvise gives pages back, with MADV_FREE if `lazily`. */
void mappings_give_back(void *start, size_t size, bool lazily);

/* Whether the program has used MADV_FREE. It can take such pages back with no change in RSS. */
bool mappings_have_lazily_freed(void);

/* Of the pieces that unmapping and committing have left. */
size_t mappings_count(void);

/* The caller of the rest holds the lock of mappings. */

typedef void mapping_visitor(uintptr_t start, uintptr_t end, enum mapping_kind kind, bool driver,
                             void *context);

/* Visits each, in address order. */
void mappings_each(mapping_visitor *visit, void *context);

/* Whether no two ranges overlap, and each belongs to a mapping. */
bool mappings_are_valid(void);

#endif
