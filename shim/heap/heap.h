/* Heap blocks: the path that every malloc and free takes. It holds no lock, makes no system
 * call and reads no clock, except through a rare call out of line.
 * All of it runs between guest_enter and guest_leave. */
#ifndef MEMPROF_HEAP_HEAP_H
#define MEMPROF_HEAP_HEAP_H

#include "account/enter.h"
#include "heap/heap_sites.h"
#include "heap/sampling.h"
#include "heap/shadow.h"

/* Adds the host's spaces to a new ledger. False if there is no memory. */
bool heap_start(void);

/* Records that `call` got no memory, for SPACE_HEAP or SPACE_MMAP. The caller has not entered. */
void heap_failed(uint32_t space, const char *call, size_t size);

/* Records a new block. `frame` is __builtin_frame_address(0) of the running hook, and `expected` is from
 * heap_site_expect. */
void heap_allocated(struct thread *thread, void *address, size_t size, const void *frame,
                    struct expectation expected);

/* Call before the block goes back to the allocator. An unknown address is ignored. */
void heap_freed(struct thread *thread, void *address);

/* A block that realloc may move. Its record is taken out first, because another thread
 * can be given the address as soon as the allocator has moved the block. */
struct heap_move {
    void *address;
    struct block block;
    bool known;
};

struct heap_move heap_begin_move(struct thread *thread, void *address);

/* `gone` says whether the old block was freed. Record any new block after this, and then
 * call heap_end_move. */
void heap_settle_move(struct thread *thread, const struct heap_move *move, bool gone);
void heap_end_move(struct thread *thread);

/* Says whether the allocator is glibc's, which keeps blocks at least 32 bytes apart. Call before the first
 * block. */
void heap_set_allocator(bool is_glibcs);

INLINE bool heap_is_glibcs(void)
{
    return !shadow.small_from;
}

/* Whether the program has asked how much of a block it may use, and so may keep pointers past the size that
 * it requested. */
extern bool heap_slack_is_used;

#endif
