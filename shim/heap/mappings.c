#include "heap/mappings.h"

#include "account/progress.h"
#include "account/side_stack.h"
#include "account/sites.h"
#include "base/arena.h"
#include "heap/pieces.h"

#include <sys/auxv.h>
#include <sys/mman.h>

static uint64_t latest_serial;
static bool changing;

void mappings_start(void)
{
    /* Another thread of the parent was in mid-change when it forked. */
    if (changing) {
        pieces = (struct ranges){0};
        store_note_gap(GAP_NO_MEMORY);
    }
    changing = false;
}

/* The break moves by bytes, and all else by pages. */
static uintptr_t end_of(const void *start, size_t size, enum mapping_kind kind)
{
    return round_up((uintptr_t)start + size, kind == MAPPING_BREAK ? 1 : getauxval(AT_PAGESZ));
}

static uintptr_t page_end(const void *start, size_t size)
{
    return end_of(start, size, MAPPING_PRIVATE);
}

static struct mapping *mapping_of(const struct range *range)
{
    return piece_of(range)->mapping;
}

static void isolate(uintptr_t start, uintptr_t end)
{
    PUBLISH(changing, true);
    pieces_isolate(start, end);
    PUBLISH(changing, false);
}

/* Once the kernel has freed addresses, another thread can map them and record that before we get here. So
 * only what was recorded up to `serial` goes. */
static void forget_up_to(struct thread *thread, uintptr_t start, uintptr_t end, uint64_t serial)
{
    isolate(start, end);
    PUBLISH(changing, true);
    EACH_PIECE(range, start, end)
    if (mapping_of(range)->serial <= serial)
        piece_remove(thread, range);
    PUBLISH(changing, false);
}

/* For addresses that the kernel has just given to the calling thread. */
static void make_way(struct thread *thread, uintptr_t start, uintptr_t end)
{
    PUBLISH(changing, true);
    bool is_cut = pieces_cut_from_reservation(start, end);

    PUBLISH(changing, false);
    if (!is_cut)
        forget_up_to(thread, start, end, UINT64_MAX);
}

static uint32_t site_for(struct thread *thread, enum mapping_kind kind)
{
    static const char *const names[] = {[MAPPING_COMMITTED] = "committed",
                                        [MAPPING_BREAK] = "sbrk",
                                        [MAPPING_SHARED_FILE] = "memory file",
                                        [MAPPING_SEGMENT] = "System V"};
    struct site_key key = site_key_for_host(thread, SPACE_MMAP);

    if (key.space == SPACE_MMAP) {
        key.space = kind >= MAPPING_SHARED ? SPACE_SHARED : SPACE_MMAP;
        key.name = store_text(names[kind]);
    }
    return site_find(key);
}

/* For addresses that the kernel has just given to the calling thread, whose stack has been captured. */
static void remember(struct thread *thread, uintptr_t start, size_t size, enum mapping_kind kind)
{
    uintptr_t end = end_of((void *)start, size, kind);
    struct mapping *mapping = ARENA_NEW(struct mapping);

    make_way(thread, start, end);
    if (!mapping) {
        store_note_gap(GAP_NO_MEMORY);
        return;
    }

    uint32_t site = kind >= MAPPING_PRIVATE ? site_for(thread, kind) : 0;
    *mapping = (struct mapping){.end = start + size,
                                .serial = ADD_SHARED(latest_serial, 1),
                                .fork_depth = account.fork_depth,
                                .kind = kind,
                                .driver = guest.driver_call || stack_driver_depth(&thread->stack)};
    if (site)
        mapping->block = site_charge(thread, site, 1, size);
    PUBLISH(changing, true);
    if (!piece_add(start, end, mapping))
        ARENA_DELETE(mapping);
    PUBLISH(changing, false);
}

struct request {
    struct thread *thread;
    uintptr_t start;
    size_t size;
    enum mapping_kind kind;
    const void *frame;
};

/* A program that only maps would otherwise end its timed steps with no reading. */
static void begin(const struct request *request)
{
    progress_check(request->thread);
    if (!guest.driver_call)
        stack_capture(&request->thread->stack, request->frame);
}

static void add(void *context)
{
    const struct request *request = context;

    begin(request);
    HOLD(LOCK(MAPPINGS));
    remember(request->thread, request->start, request->size, request->kind);
}

void mapping_added(struct thread *thread, void *start, size_t size, enum mapping_kind kind, const void *frame)
{
    if (size)
        run_with_room(thread, frame, add, &(struct request){thread, (uintptr_t)start, size, kind, frame});
}

/* False for addresses that the kernel would refuse. */
static bool is_sound(const void *start, size_t size)
{
    return page_end(start, size) > (uintptr_t)start;
}

void mappings_read_before_loss(void *start, size_t size)
{
    if (!is_sound(start, size))
        return;
    HOLD(LOCK(MAPPINGS));
    isolate((uintptr_t)start, page_end(start, size));
    pieces_read((uintptr_t)start, page_end(start, size));
}

void mapping_break_lowered(struct thread *thread, uintptr_t before, uintptr_t after)
{
    HOLD(LOCK(MAPPINGS));
    forget_up_to(thread, after, before, UINT64_MAX);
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

bool mappings_are_counted_in(const void *start, size_t size)
{
    HOLD(LOCK(MAPPINGS));
    EACH_PIECE(range, (uintptr_t)start, page_end(start, size))
    if (mapping_of(range)->kind >= MAPPING_PRIVATE)
        return true;
    return false;
}

size_t mapping_size_at(const void *start, enum mapping_kind least_kind)
{
    HOLD(LOCK(MAPPINGS));
    const struct range *range = ranges_find(&pieces, (uintptr_t)start);

    return range && mapping_of(range)->kind >= least_kind
               ? minus_or_zero(mapping_of(range)->end, (uintptr_t)start)
               : 0;
}

static enum mapping_kind kind_at(const void *address)
{
    HOLD(LOCK(MAPPINGS));
    const struct range *range = ranges_find(&pieces, (uintptr_t)address);

    return range ? mapping_of(range)->kind : MAPPING_OF_DEVICE;
}

/* Returns the resident bytes that have moved. To read them again would make a mapping that grows by a page at
 * a time cost the square of its size. */
static uint64_t leave_source(struct thread *thread, const struct remapping *request, uint64_t serial)
{
    uintptr_t start = (uintptr_t)request->start;
    uintptr_t kept_end = page_end(request->start, min_u64(request->old_size, request->new_size));
    uint64_t resident = 0;

    HOLD(LOCK(MAPPINGS));
    isolate(start, kept_end);
    EACH_PIECE(range, start, kept_end)
    if (mapping_of(range)->serial <= serial)
        resident += piece_hand_over(range);
    if (!(request->flags & MREMAP_DONTUNMAP))
        forget_up_to(thread, start, page_end(request->start, request->old_size), serial);
    return resident;
}

void *mapping_move(struct thread *thread, const struct remapping *request, const void *frame)
{
    enum mapping_kind kind = kind_at(request->start);
    uint64_t serial = LOAD(latest_serial);

    STORE(thread->moving, true);
    void *moved = request->remap(request);

    if (moved != MAP_FAILED) {
        uint64_t resident = leave_source(thread, request, serial);

        mapping_added(thread, moved, request->new_size, kind, frame);
        HOLD(LOCK(MAPPINGS));
        piece_receive((uintptr_t)moved, resident);
    }
    PUBLISH(thread->moving, false);
    return moved;
}

static void commit(void *context)
{
    const struct request *request = context;
    uintptr_t end = request->start + request->size;

    begin(request);
    HOLD(LOCK(MAPPINGS));
    EACH_PIECE(range, request->start, end)
    {
        uintptr_t start = max_u64(range->start, request->start);

        if (mapping_of(range)->kind == MAPPING_RESERVED)
            remember(request->thread, start, min_u64(range->end, end) - start, MAPPING_COMMITTED);
    }
}

static void uncommit(void *context)
{
    const struct request *request = context;
    uintptr_t end = request->start + request->size;

    begin(request);
    HOLD(LOCK(MAPPINGS));
    isolate(request->start, end);
    pieces_read(request->start, end);
    EACH_PIECE(range, request->start, end)
    if (mapping_of(range)->kind == MAPPING_COMMITTED && !piece_of(range)->resident)
        remember(request->thread, range->start, range->end - range->start, MAPPING_RESERVED);
}

static bool has_kind(uintptr_t start, uintptr_t end, enum mapping_kind kind)
{
    HOLD(LOCK(MAPPINGS));
    EACH_PIECE(range, start, end)
    if (mapping_of(range)->kind == kind)
        return true;
    return false;
}

void mappings_protected(struct thread *thread, void *start, size_t size, bool accessible, const void *frame)
{
    uintptr_t end = page_end(start, size);

    /* Programs commit pages in their handlers of SIGSEGV, whose stacks are small. */
    if (has_kind((uintptr_t)start, end, accessible ? MAPPING_RESERVED : MAPPING_COMMITTED))
        run_with_room(thread, frame, accessible ? commit : uncommit,
                      &(struct request){thread, (uintptr_t)start, end - (uintptr_t)start, .frame = frame});
}

void mappings_give_back(void *start, size_t size, bool lazily)
{
    HOLD(LOCK(MAPPINGS));
    pieces_give_back((uintptr_t)start, page_end(start, size), lazily);
}

bool mappings_have_lazily_freed(void)
{
    return LOAD(pieces_were_lazily_freed);
}

size_t mappings_count(void)
{
    return LOAD(pieces.count);
}

void mappings_each(mapping_visitor *visit, void *context)
{
    EACH_RANGE(range, &pieces)
        visit(range->start, range->end, mapping_of(range)->kind, mapping_of(range)->driver, context);
}

bool mappings_are_valid(void)
{
    EACH_RANGE(range, &pieces)
        if (!mapping_of(range)->pieces || mapping_of(range)->serial > latest_serial ||
            piece_of(range)->resident > range->end - range->start)
            return false;
    return ranges_are_valid(&pieces);
}
