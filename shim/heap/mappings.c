#include "heap/mappings.h"

#include "account/sites.h"
#include "base/arena.h"
#include "base/ranges.h"
#include "stack/intern.h"

#include <sys/auxv.h>
#include <sys/mman.h>

/* Shared by the ranges that partial unmapping leaves of one call. */
struct mapping {
    struct block block; /* site 0 if it is not counted */
    uintptr_t end;      /* of the requested bytes, which need not fill the last page */
    uint64_t serial;    /* in the order of recording */
    uint32_t fork_depth;
    uint32_t ranges;
    bool counted, driver;
};

static struct ranges ranges, taken_by_break;
static uint64_t latest_serial;
static bool changing;

void mappings_start(void)
{
    /* Another thread of the parent was in mid-change when it forked. */
    if (changing) {
        ranges = taken_by_break = (struct ranges){0};
        store_note_gap(GAP_NO_MEMORY);
    }
    changing = false;
}

static uintptr_t page_end(const void *start, size_t size)
{
    return round_up((uintptr_t)start + size, getauxval(AT_PAGESZ));
}

static struct mapping *mapping_of(const struct range *range)
{
    return (struct mapping *)(uintptr_t)range->value;
}

static void keep_range(uintptr_t start, uintptr_t end, struct mapping *mapping)
{
    if (start < end && ranges_add(&ranges, (struct range){start, end, (uintptr_t)mapping}))
        mapping->ranges++;
    else if (start < end)
        store_note_gap(GAP_NO_MEMORY);
}

static void cut_range(struct thread *thread, const struct range *found, uintptr_t start, uintptr_t end)
{
    struct range range = ranges_take(&ranges, found);
    struct mapping *mapping = mapping_of(&range);
    struct block freed = mapping->block;

    mapping->ranges--;
    keep_range(range.start, start, mapping);
    keep_range(end, range.end, mapping);

    freed.size = minus_or_zero(min_u64(min_u64(end, range.end), mapping->end), max_u64(start, range.start));
    if (freed.site && mapping->fork_depth == account.fork_depth)
        site_discharge(thread, freed, mapping->ranges == 0);
    if (!mapping->ranges)
        ARENA_DELETE(mapping);
}

/* Once the kernel has freed addresses, another thread can map them and record that before we get here. So
 * only what was recorded up to `serial` goes. */
static void forget_up_to(struct thread *thread, uintptr_t start, uintptr_t end, uint64_t serial)
{
    PUBLISH(changing, true);
    for (const struct range *range; (range = ranges_overlapping(&ranges, start, end));) {
        uintptr_t next = range->end;

        if (mapping_of(range)->serial <= serial)
            cut_range(thread, range, start, end);
        start = next;
    }
    PUBLISH(changing, false);
}

/* For addresses that the kernel has just given to the calling thread. */
static void forget(struct thread *thread, uintptr_t start, uintptr_t end)
{
    forget_up_to(thread, start, end, UINT64_MAX);
}

static void remember(struct thread *thread, void *start, size_t size, bool counted)
{
    struct mapping *mapping = ARENA_NEW(struct mapping);

    forget(thread, (uintptr_t)start, page_end(start, size));
    if (!mapping) {
        store_note_gap(GAP_NO_MEMORY);
        return;
    }

    uint32_t site = counted ? site_find(site_key_for_host(thread, SPACE_MMAP, stack_intern)) : 0;
    *mapping = (struct mapping){.end = (uintptr_t)start + size,
                                .serial = ADD_SHARED(latest_serial, 1),
                                .fork_depth = account.fork_depth,
                                .counted = counted,
                                .driver = guest.driver_call || stack_driver_depth(&thread->stack)};
    if (site)
        mapping->block = site_charge(thread, site, 1, size);
    PUBLISH(changing, true);
    keep_range((uintptr_t)start, page_end(start, size), mapping);
    PUBLISH(changing, false);
}

void mapping_added(struct thread *thread, void *start, size_t size, enum mapping_use use, const void *frame)
{
    if (use != MAPPING_IGNORED && !guest.driver_call)
        stack_capture(&thread->stack, frame);

    HOLD(LOCK(MAPPINGS));
    if (use == MAPPING_IGNORED)
        forget(thread, (uintptr_t)start, page_end(start, size));
    else
        remember(thread, start, size, use == MAPPING_COUNTED);
}

int mapping_remove(struct thread *thread, void *start, size_t size, int (*unmap)(void *, size_t))
{
    uint64_t serial = LOAD(latest_serial);
    int result = unmap(start, size);

    HOLD(LOCK(MAPPINGS));
    if (result == 0)
        forget_up_to(thread, (uintptr_t)start, page_end(start, size), serial);
    return result;
}

static enum mapping_use use_at(const void *address)
{
    HOLD(LOCK(MAPPINGS));
    const struct range *range = ranges_find(&ranges, (uintptr_t)address);

    return !range ? MAPPING_IGNORED : mapping_of(range)->counted ? MAPPING_COUNTED : MAPPING_SCANNED;
}

void *mapping_move(struct thread *thread, const struct remapping *request, const void *frame)
{
    enum mapping_use use = use_at(request->start);
    uint64_t serial = LOAD(latest_serial);

    STORE(thread->moving, true);
    void *moved = request->remap(request);

    if (moved != MAP_FAILED && !(request->flags & MREMAP_DONTUNMAP)) {
        HOLD(LOCK(MAPPINGS));
        forget_up_to(thread, (uintptr_t)request->start, page_end(request->start, request->old_size), serial);
    }
    if (moved != MAP_FAILED)
        mapping_added(thread, moved, request->new_size, use, frame);
    PUBLISH(thread->moving, false);
    return moved;
}

void mapping_break_moved(uintptr_t before, uintptr_t after)
{
    HOLD(LOCK(MAPPINGS));
    PUBLISH(changing, true);
    if (after > before)
        ranges_include(&taken_by_break, before, after);
    else
        ranges_exclude(&taken_by_break, after, before);
    PUBLISH(changing, false);
}

void mappings_each(void (*visit)(uintptr_t start, uintptr_t end, bool driver, void *context), void *context)
{
    EACH_RANGE(range, &ranges)
        visit(range->start, range->end, mapping_of(range)->driver, context);
    EACH_RANGE(range, &taken_by_break)
        visit(range->start, range->end, false, context);
}

bool mappings_are_valid(void)
{
    EACH_RANGE(range, &ranges)
        if (!mapping_of(range)->ranges || mapping_of(range)->serial > latest_serial)
            return false;
    return ranges_are_valid(&ranges);
}
