/* A heap shrinks from its top, so free pages are blamed on the first block above them. */
#include "heap/pins.h"

#include "account/singles.h"
#include "base/sys.h"
#include "heap/heap.h"
#include "heap/parts.h"

struct page {
    uint32_t site; /* the number of a block that starts in it, or 0 */
    uintptr_t end; /* of the last of those */
};

static struct search {
    const struct pages *resident;
    struct page pages[PAGES_SPAN / 4096];
    uintptr_t reached, used_up_to;
    uint64_t free_below;
    uint32_t slot_count;
    uint64_t pinned[]; /* by a site's slot */
} * search;

static void note_block(struct found_block found, void *unused)
{
    struct block block = slot_block(found.slot, found.level);
    struct page *page = &search->pages[(found.address - search->resident->start) / search->resident->size];

    (void)unused;
    *page = (struct page){block.site, max_u64(page->end, found.address + block.size)};
}

static void sweep(const struct pages *resident, uintptr_t start, uintptr_t end)
{
    const struct page *page = search->pages;

    search->resident = resident;
    search->free_below = start == search->reached ? search->free_below : 0;
    search->reached = end;
    memset(search->pages, 0, sizeof search->pages);
    for (enum shadow_level level = LEVEL_TINY; level < LEVELS; level++)
        shadow_each_between(level, start, end, note_block, NULL);

    for (uintptr_t at = resident->start; at < end; at += resident->size, page++) {
        uint32_t slot = page->site ? site_slot_of(page->site) : 0;

        if (slot && slot < search->slot_count)
            search->pinned[slot] += search->free_below;
        if (page->site)
            search->free_below = 0;
        else if (at >= search->used_up_to)
            search->free_below += pages_resident_bytes(resident, at, at + resident->size);
        search->used_up_to = max_u64(search->used_up_to, page->end);
    }
}

void pins_find(struct ledger_resident *resident)
{
    uint32_t count = site_slot_count();
    size_t size = sizeof *search + count * sizeof *search->pinned;

    if (sampling.active || !(search = sys_map(size)))
        return;
    search->slot_count = count;
    parts_read(&(struct ledger_parts){.nanos = 0}, 0, sweep);

    uint32_t most = 1;

    for (uint32_t slot = 2; slot < count; slot++)
        most = search->pinned[slot] > search->pinned[most] ? slot : most;
    if (search->pinned[most] > resident->pinned_bytes) {
        HOLD(LOCK(ACCOUNT));
        resident->pinning_site = site_row_in_slot(most);
        resident->pinned_bytes = search->pinned[most];
    }
    sys_unmap(search, size);
}
