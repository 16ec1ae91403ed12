#include "heap/pages.h"

#include "base/sys.h"

#include <string.h>
#include <sys/auxv.h>

void pages_read(struct pages *pages, uintptr_t start, uintptr_t end)
{
    pages->size = getauxval(AT_PAGESZ);
    pages->start = start & -pages->size;
    if (SYS(mincore, pages->start, end - pages->start, pages->resident) != 0)
        memset(pages->resident, 0, sizeof pages->resident);
}

/* Only the lowest bit of each byte means anything. */
static uint64_t count_set(const uint8_t *flags, size_t count)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t sum = 0;

    for (uint64_t word; count >= sizeof word; count -= sizeof word, flags += sizeof word) {
        memcpy(&word, flags, sizeof word);
        sum += (word & ones) * ones >> 56;
    }
    while (count--)
        sum += *flags++ & 1;
    return sum;
}

uint64_t pages_resident_bytes(const struct pages *pages, uintptr_t start, uintptr_t end)
{
    if (start >= end)
        return 0;

    unsigned shift = (unsigned)__builtin_ctzll(pages->size);
    const uint8_t *first = &pages->resident[(start - pages->start) >> shift];
    const uint8_t *last = &pages->resident[(end - 1 - pages->start) >> shift];

    return (count_set(first, (size_t)(last - first) + 1) << shift) -
           (*first & 1) * (start & (pages->size - 1)) - (*last & 1) * (-end & (pages->size - 1));
}

uint64_t pages_count(struct pages *pages, uintptr_t start, uintptr_t end)
{
    uint64_t bytes = 0;

    for (; start < end; start = pages_span_end(start, end)) {
        pages_read(pages, start, pages_span_end(start, end));
        bytes += pages_resident_bytes(pages, start, pages_span_end(start, end));
    }
    return bytes;
}
