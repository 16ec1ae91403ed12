/* The pieces that unmapping and committing leave of the program's mappings, and how much of each is resident.
 * The caller holds the lock of mappings. */
#ifndef MEMPROF_HEAP_PIECES_H
#define MEMPROF_HEAP_PIECES_H

#include "account/block.h"
#include "base/ranges.h"
#include "heap/mappings.h"

/* What one call made. */
struct mapping {
    struct block block; /* site 0 if it is not counted */
    uintptr_t end;      /* of the requested bytes, which need not fill the last page */
    uint64_t serial;    /* in the order of recording */
    uint32_t fork_depth;
    uint32_t pieces;
    enum mapping_kind kind;
    bool driver;
};

struct piece {
    struct mapping *mapping;
    uint64_t resident;   /* when it was last read, less what has been given back since */
    uint64_t given_back; /* since then */
    uint64_t lazily_freed;
};

/* Each range's value is its piece. */
extern struct ranges pieces;

extern bool pieces_were_lazily_freed;

static inline struct piece *piece_of(const struct range *range)
{
    return (struct piece *)(uintptr_t)range->value;
}

/* Loops over the ranges that have any of these addresses. The loop may remove the one that it is at. */
#define EACH_PIECE(range, first, last)                                                                 \
    for (uintptr_t range##_next = (first), range##_ended = 0; !range##_ended; range##_ended = 1)       \
        for (const struct range *range; range##_next < (last) &&                                       \
                                        (range = ranges_overlapping(&pieces, range##_next, (last))) && \
                                        (range##_next = range->end);)

/* Whether it is the program's, and is in this process's account. */
bool mapping_has_resident_bytes(const struct mapping *mapping);

/* The addresses must be in no other. False if there is no memory. */
bool piece_add(uintptr_t start, uintptr_t end, struct mapping *mapping);

/* Counts it as freed, and frees its mapping with the last one. */
void piece_remove(struct thread *thread, const struct range *range);

/* Its pages have moved elsewhere. Returns how many of their bytes were known to be resident. */
uint64_t piece_hand_over(const struct range *range);

/* Such pages have arrived in the new piece at `start`. */
void piece_receive(uintptr_t start, uint64_t resident);

/* Splits the pieces that reach past either end. */
void pieces_isolate(uintptr_t start, uintptr_t end);

/* Forgets addresses that lie in one reserved piece, short of its end, for less than it costs to isolate and
 * remove them. False, with nothing changed, for any others. */
bool pieces_cut_from_reservation(uintptr_t start, uintptr_t end);

/* Brings the resident bytes of those that have any of these addresses up to date. */
void pieces_read(uintptr_t start, uintptr_t end);
void pieces_read_all(void);

/* Call just before the program gives pages back, with MADV_FREE if `lazily`. */
void pieces_give_back(uintptr_t start, uintptr_t end, bool lazily);

#endif
