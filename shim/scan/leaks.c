#include "scan/leaks.h"

#include "account/singles.h"
#include "heap/sampling.h"
#include "objects/unreleased.h"
#include "scan/kernel_roots.h"
#include "scan/roots.h"

#include <stdio.h>

/* The program may have closed stdout, or pointed that name elsewhere. These stay. */
extern FILE _IO_2_1_stdin_, _IO_2_1_stdout_;

struct lost {
    uint64_t count, bytes;
};

/* Static: the stack is among the roots, and setjmp does not preserve locals. */
static struct {
    struct marking marking;
    uint32_t slot_count;    /* 0 if nothing is lost */
    struct lost (*lost)[2]; /* by a site's slot, direct and indirect */
    bool *has_lost;         /* the same: reading all of `lost` would fault in each of its pages */
    bool finished;
} scan;

/* It may stop once it has counted `enough`. */
static uint64_t count_losable_blocks(uint64_t enough)
{
    uint64_t count = 0;

    for (uint32_t i = 1; i < store_count(TABLE_SITE) && count < enough; i++) {
        const struct ledger_site *site = site_row(i);

        site_prefetch(site, SITES_AHEAD);
        count += site->space == SPACE_HEAP && can_be_lost(site) ? site_live_allocs(site) : 0;
    }
    for (uint32_t i = 1; i < store_count(TABLE_SINGLE) && count < enough; i++)
        count += single_is_live(single_in_turn(&store, i), UINT32_MAX);
    return count;
}

static void count_long_lived(struct object *object, void *count)
{
    *(uint64_t *)count += object->space->long_lived;
}

static void add_object(struct object *object, void *unused)
{
    (void)unused;
    if (object->space->long_lived && object->address)
        marking_want_handle(&scan.marking, object->address);
    /* The memory that a leaked alias wraps is reported with the alias, and only there. */
    else if (object->space->role == ROLE_ALIAS)
        marking_add_pointer(&scan.marking, object->address);
}

/* Live threads have been read by now, so the thread-locals that are left are those of dead ones. The linker
 * and the allocator keep their blocks where no scan looks, and a parent's may have been held by threads that
 * a forked child does not have. */
static void mark_if_kept_by_others(struct found_block found, void *unused)
{
    const struct ledger_site *site = site_kind_numbered(slot_block(found.slot, found.level).site);

    (void)unused;
    if (site && site->keeper == KEPT_BY_THREAD)
        slot_set_slice(found.slot, MARK_REACHABLE);
    else if (!site || site->keeper == KEPT_BY_RUNTIME)
        marking_add_pointer(&scan.marking, found.address);
}

/* In a lost cycle the first block leads and the others follow, so that there is always a
 * direct leak to start from. */
static void lead_if_lost(struct found_block found, void *unused)
{
    struct block block = slot_block(found.slot, found.level);

    (void)unused;
    if (block.slice >= MARK_DIRECT || !can_be_lost(site_kind_numbered(block.site)))
        return;
    slot_set_slice(found.slot, MARK_DIRECT);
    scan.marking.leader = found.slot;
    marking_add_block(&scan.marking, found);
    marking_run(&scan.marking);
}

static void count_if_lost(struct found_block found, void *unused)
{
    struct block block = slot_block(found.slot, found.level);

    (void)unused;
    if ((block.slice == MARK_DIRECT || block.slice == MARK_INDIRECT) &&
        can_be_lost(site_kind_numbered(block.site))) {
        uint32_t slot = site_slot_of(block.site);
        struct lost *lost = &scan.lost[slot][block.slice == MARK_INDIRECT];

        scan.has_lost[slot] = true;
        lost->count++;
        lost->bytes += block.size;
    }
}

/* Most of such a buffer is never written, and has whatever the heap had there. */
static void pass_over_stream_buffers(struct marking *marking)
{
    FILE *const streams[] = {&_IO_2_1_stdin_, &_IO_2_1_stdout_};

    for (size_t i = 0; i < COUNT_OF(streams); i++)
        marking_pass_over(marking, (uintptr_t)streams[i]->_IO_buf_base,
                          (size_t)(streams[i]->_IO_buf_end - streams[i]->_IO_buf_base));
}

static bool program_threads_run(void)
{
    EACH_THREAD(thread)
        if (thread != guest.thread && thread->tid && !thread->is_driver)
            return true;
    return false;
}

static void mark_all(const struct stack *own_stack, const struct stopped_world *world)
{
    struct marking *marking = &scan.marking;

    if (!memory_map_read(&marking->map, &marking->scratch))
        return;

    /* Running threads may be between a count and its record, so then the count is not trusted. */
    marking->wanted =
        count_losable_blocks(UINT64_MAX) + ((world->count || !world->whole) && program_threads_run());
    marking_start(marking);
    pass_over_stream_buffers(marking);
    objects_each(add_object, NULL);
    roots_add(marking, own_stack, world);
    marking_run(marking);

    if (marking->wanted) {
        marking->in_driver_memory = false;
        marking_each_unreached(marking, mark_if_kept_by_others, NULL);
        kernel_roots_add(marking);
        marking_run(marking);
    }
    if (marking->wanted) {
        scan.slot_count = site_slot_count();
        scan.lost = scratch_room(&marking->scratch, scan.slot_count * sizeof *scan.lost);
        scan.has_lost = scratch_room(&marking->scratch, scan.slot_count * sizeof *scan.has_lost);
        marking->root_slots = scratch_room(&marking->scratch, scan.slot_count * sizeof *marking->root_slots);
        marking->mark = MARK_INDIRECT;
        marking_each_unreached(marking, lead_if_lost, NULL);
        marking_each_unreached(marking, count_if_lost, NULL);
    }
    scan.finished = true;
}

static NOINLINE void mark_unless_out_of_memory(const struct stack *own_stack,
                                               const struct stopped_world *world)
{
    if (!setjmp(scan.marking.scratch.no_memory))
        mark_all(own_stack, world);
}

static void scan_host(const struct stack *own_stack)
{
    roots_prepare();

    struct stopped_world world = world_stop();

    if (!world.whole)
        store_note_gap(GAP_THREADS_UNSTOPPED);
    scan.marking.map.pagemap = -1;
    mark_unless_out_of_memory(own_stack, &world);
    memory_map_close(&scan.marking.map);
    world_resume();
}

/* A site with direct leaks from which this one's indirect ones hang; 0 if that is unknown. A leader may later
 * have become a follower itself. */
static uint32_t root_of(uint32_t slot)
{
    for (int hops = 0; slot && hops < 64; hops++) {
        slot = scan.marking.root_slots[slot];
        if (scan.lost[slot][LEAK_DIRECT].count)
            return site_row_in_slot(slot);
    }
    return 0;
}

static void report_lost_blocks(void)
{
    for (uint32_t slot = 1; slot < scan.slot_count; slot++)
        for (unsigned kind = LEAK_DIRECT; kind <= LEAK_INDIRECT && scan.has_lost[slot]; kind++)
            if (scan.lost[slot][kind].count && site_row_in_slot(slot))
                store_add(TABLE_LEAK,
                          &(struct ledger_leak){.site = site_row_in_slot(slot),
                                                .kind = kind,
                                                .owner_site = kind == LEAK_INDIRECT ? root_of(slot) : 0,
                                                .count = scan.lost[slot][kind].count,
                                                .bytes = scan.lost[slot][kind].bytes});
}

/* Without a scan, the program gets the benefit of the doubt. */
static bool is_pointed_to(uintptr_t handle)
{
    return !store.header->process.host_scanned || scratch_index_get(&scan.marking.handles, handle) == 2;
}

void leaks_find(const struct stack *own_stack)
{
    uint64_t long_lived = 0;

    objects_each(count_long_lived, &long_lived);
    if (!sampling.active &&
        !(store.header->process.gaps & (1U << GAP_OWN_MALLOC | 1U << GAP_NO_MEMORY | 1U << GAP_CONFINED))) {
        scan.finished = !long_lived && !count_losable_blocks(1);
        if (!scan.finished && own_stack)
            scan_host(own_stack);
    }
    store.header->process.host_scanned = scan.finished;
    if (scan.finished)
        report_lost_blocks();
    unreleased_report_all(is_pointed_to);
    scratch_free(&scan.marking.scratch);
}
