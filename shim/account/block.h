/* What must be remembered of a live allocation, to count its free. */
#ifndef MEMPROF_ACCOUNT_BLOCK_H
#define MEMPROF_ACCOUNT_BLOCK_H

#include "base/compiler.h"

enum { SITE_BITS = 22, BIRTH_BITS = 20, SLICE_BITS = 12 };

struct block {
    uint32_t site;      /* its row; in the heap, its number (see site_numbered). Never 0. */
    uint32_t birth;     /* see tags.h */
    uint32_t slice;     /* the timeline's slice_code at its birth */
    uint32_t execution; /* 1 more than that of its framework op; 0 if it has none */
    size_t size;
};

#endif
