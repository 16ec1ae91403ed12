/* Which pages are resident, as mincore says. */
#ifndef MEMPROF_HEAP_PAGES_H
#define MEMPROF_HEAP_PAGES_H

#include "base/compiler.h"

/* As much as one look at the kernel covers. */
enum { PAGES_SPAN = 1 << 24 };

struct pages {
    uintptr_t start, size; /* of the first page, and of each */
    uint8_t resident[PAGES_SPAN / 4096];
};

/* For addresses within one aligned PAGES_SPAN. If any is not mapped, none is resident. */
void pages_read(struct pages *pages, uintptr_t start, uintptr_t end);

/* How many bytes of a part of what was read are in resident pages. */
uint64_t pages_resident_bytes(const struct pages *pages, uintptr_t start, uintptr_t end);

/* Both, for any addresses. `pages` is only room to work in. */
uint64_t pages_count(struct pages *pages, uintptr_t start, uintptr_t end);

static inline uintptr_t pages_span_end(uintptr_t start, uintptr_t end)
{
    return min_u64(round_up(start + 1, PAGES_SPAN), end);
}

#endif
