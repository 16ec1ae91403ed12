#include "core/mappings.h"

#include "base/arena.h"
#include "base/ranges.h"
#include "core/account.h"
#include "core/sites.h"

#include <sys/auxv.h>
#include <sys/mman.h>

/* Shared by the ranges that partial unmapping leaves of one call. */
struct mapping {
    struct block block; /* site 0 if it is not counted */
    uintptr_t end;      /* of the requested bytes, which need not fill the last page */
    uint32_t incarnation;
    uint32_t ranges;
    bool counted, driver;
};

static struct vector ranges;
static bool changing;

void mappings_start(void)
{
    /* Another thread of the parent was in mid-change when it forked. */
    if (changing) {
        ranges = (struct vector){0};
        store_note_gap(GAP_NO_MEMORY);
    }
    changing = false;
}

bool mappings_can_record(void)
{
    enum { PATIENCE_MILLIS = 1000, PATIENCE_ONCE_KNOWN_MILLIS = 10 };
    bool happened_before = LOAD(store.header->process.gaps) & 1U << GAP_MAPPING_MISSED;
    bool is_free =
        lock_acquire_within(&store_lock, happened_before ? PATIENCE_ONCE_KNOWN_MILLIS : PATIENCE_MILLIS);

    if (is_free)
        lock_release(&store_lock);
    else
        store_note_gap(GAP_MAPPING_MISSED);
    return is_free;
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

static void cut_range(struct thread *thread, size_t index, uintptr_t start, uintptr_t end)
{
    struct range range = *VECTOR_AT(&ranges, struct range, index);
    struct mapping *mapping = mapping_of(&range);
    struct block freed = mapping->block;

    vector_remove(&ranges, index, sizeof range);
    mapping->ranges--;
    keep_range(range.start, start, mapping);
    keep_range(end, range.end, mapping);

    freed.size = minus_or_zero(min_u64(min_u64(end, range.end), mapping->end), max_u64(start, range.start));
    if (freed.site && mapping->incarnation == account.incarnation)
        site_discharge(thread, freed, mapping->ranges == 0);
    if (!mapping->ranges)
        ARENA_DELETE(mapping);
}

static void forget(struct thread *thread, uintptr_t start, uintptr_t end)
{
    size_t index;

    PUBLISH(changing, true);
    while (start < end && (index = ranges_at_or_below(&ranges, end - 1)) < ranges.count &&
           VECTOR_AT(&ranges, struct range, index)->end > start)
        cut_range(thread, index, start, end);
    PUBLISH(changing, false);
}

static void remember(struct thread *thread, void *start, size_t size, bool counted)
{
    struct mapping *mapping = ARENA_NEW(struct mapping);

    forget(thread, (uintptr_t)start, page_end(start, size));
    if (!mapping) {
        store_note_gap(GAP_NO_MEMORY);
        return;
    }

    uint32_t site = counted ? site_find(site_key_for_host(thread, SPACE_MMAP)) : 0;
    *mapping = (struct mapping){.end = (uintptr_t)start + size,
                                .incarnation = account.incarnation,
                                .counted = counted,
                                .driver = guest.driver_call || stack_driver_depth(&thread->stack)};
    if (site)
        mapping->block = site_charge(thread, site, 1, size);
    PUBLISH(changing, true);
    keep_range((uintptr_t)start, page_end(start, size), mapping);
    PUBLISH(changing, false);
}

static void capture_unless_driver(struct thread *thread, const void *frame)
{
    if (!guest.driver_call)
        stack_capture(&thread->stack, frame);
}

void mapping_added(struct thread *thread, void *start, size_t size, enum mapping_use use, const void *frame)
{
    if (use != MAPPING_IGNORED)
        capture_unless_driver(thread, frame);

    HOLD(&store_lock);
    if (use == MAPPING_IGNORED)
        forget(thread, (uintptr_t)start, page_end(start, size));
    else
        remember(thread, start, size, use == MAPPING_COUNTED);
}

int mapping_remove(struct thread *thread, void *start, size_t size, int (*unmap)(void *, size_t))
{
    HOLD(&store_lock);
    int result = unmap(start, size);

    if (result == 0)
        forget(thread, (uintptr_t)start, page_end(start, size));
    return result;
}

void *mapping_move(struct thread *thread, const struct remapping *request, const void *frame)
{
    capture_unless_driver(thread, frame);

    HOLD(&store_lock);
    const struct range *old = ranges_find(&ranges, (uintptr_t)request->start);
    bool known = old != NULL;
    bool counted = known && mapping_of(old)->counted;
    void *moved = request->remap(request);

    if (moved == MAP_FAILED)
        return moved;
    if (!(request->flags & MREMAP_DONTUNMAP))
        forget(thread, (uintptr_t)request->start, page_end(request->start, request->old_size));
    if (known)
        remember(thread, moved, request->new_size, counted);
    else
        forget(thread, (uintptr_t)moved, page_end(moved, request->new_size));
    return moved;
}

void mappings_each(void (*visit)(uintptr_t start, uintptr_t end, bool driver, void *context), void *context)
{
    EACH(struct range, range, &ranges)
        visit(range->start, range->end, mapping_of(range)->driver, context);
}
