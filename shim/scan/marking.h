/* Following pointers through memory, and marking the heap blocks that they reach.
 * Recording must be over: marks take the place of a part of each block's record.
 * Any of these functions may jump to scratch.no_memory. */
#ifndef MEMPROF_SCAN_MARKING_H
#define MEMPROF_SCAN_MARKING_H

#include "ledger/layout.h"
#include "scan/memory_map.h"
#include "scan/unmarked.h"

/* Above every slice code. */
enum mark { MARK_DIRECT = (1 << SLICE_BITS) - 3, MARK_INDIRECT, MARK_REACHABLE };

enum area_kind {
    AREA_PLAIN,
    AREA_LIBC,    /* holds malloc's own pointers to chunks, which overlap the blocks before them */
    AREA_DRIVERS, /* a block that only a driver points to */
    AREA_STALE,   /* a driver's memory in which any pointer to a block of the program's must be a stale one */
};

struct area {
    uintptr_t start, end;
    enum area_kind kind;
};

struct area_stack {
    struct area *areas;
    size_t count, capacity;
};

/* A word that may point to a block. It waits while that block and its record are fetched. */
struct lead {
    uintptr_t address;
    enum area_kind kind;
};

/* A page of the shadow that has been touched. */
struct shadow_page {
    struct shadow_table table;
    size_t first_word;
    bool is_done; /* it has no block left but reachable ones */
};

struct marking {
    struct scratch scratch;
    struct memory_map map;
    struct shadow_page *pages; /* at first, only those of large blocks */
    size_t page_count, page_capacity;
    bool has_all_pages;
    struct found_block *large; /* in address order */
    size_t large_count, large_capacity;
    uintptr_t lowest, span; /* all blocks are in this range */
    /* Made once fruitless look-ups have cost as much as making it will. */
    struct unmarked *unmarked;
    uint64_t look_ups_to_spare;

    /* The program's memory is read first, so that it is known who points to a handle. */
    struct area_stack program, driver;
    bool in_driver_memory;
    struct lead leads[16]; /* a ring */
    size_t leads_added, leads_followed;
    struct scratch_index handles; /* 1 if wanted, 2 once found */
    uintptr_t lowest_handle, handle_span;

    uint64_t wanted; /* blocks and handles not yet found; the marking stops at 0 */
    enum mark mark;
    const uint64_t *leader; /* the lost block whose followers are being marked */
    uint32_t *root_slots;   /* while there is one: by a site's slot, that of the latest leader to reach it */
};

/* Call once the memory map is read and `wanted` is set. */
void marking_start(struct marking *marking);

/* Adds a word to look for in the program's memory. `handles` then says whether it was found. */
void marking_want_handle(struct marking *marking, uintptr_t handle);

/* Queues an area to be read. It need not all be mapped. */
void marking_add_area(struct marking *marking, struct area area, bool driver);

/* Visits every live block that does not have MARK_REACHABLE. */
void marking_each_unreached(struct marking *marking, block_visitor *visit, void *context);

/* Marks the block that holds `address`, and queues its contents. */
void marking_add_pointer(struct marking *marking, uintptr_t address);

/* Marks the block of this size that starts at `address`, if there is one, as having no pointers in it. */
void marking_pass_over(struct marking *marking, uintptr_t address, size_t size);

/* Queues a block's contents. */
void marking_add_block(struct marking *marking, struct found_block block);

/* Reads all that is queued, and all that it leads to. */
void marking_run(struct marking *marking);

/* Whether a block of this site is the program's to lose. NULL stands for a parent process's site. */
static inline bool can_be_lost(const struct ledger_site *site)
{
    return site && !site->driver && site->keeper == KEPT_BY_PROGRAM;
}

#endif
