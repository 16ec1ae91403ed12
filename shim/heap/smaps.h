/* The kernel's own figures for resident memory. */
#ifndef MEMPROF_HEAP_SMAPS_H
#define MEMPROF_HEAP_SMAPS_H

#include "base/compiler.h"

struct smaps_area {
    uintptr_t start, end;
    uint64_t inode; /* 0 if it is anonymous */
    uint64_t rss, private_bytes;
    bool accessible, shared, not_dumped;
    char name[24]; /* the start of its path */
};

/* Only one thread at a time may call these two. */

/* Visits each area, in address order. False if the kernel will not say. */
bool smaps_each(void (*visit)(const struct smaps_area *area));

/* The highest that RSS has been; 0 if unknown. */
uint64_t smaps_high_water_mark(void);

/* The caller of the rest holds the lock of mappings. */

/* Widens `span` to the areas that it touches, and gives it their `rss`. False if the kernel will not say. */
bool smaps_around(struct smaps_area *span);

/* The bytes that were given back with MADV_FREE, and that the kernel has not yet taken. */
uint64_t smaps_lazily_free(void);

#endif
