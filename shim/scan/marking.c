#include "scan/marking.h"

#include "account/singles.h"
#include "base/next.h"
#include "base/sys.h"
#include "base/text.h"
#include "heap/heap.h"
#include "intercept/modules.h"
#include "ledger/store.h"

/* An area is read a page at a time, so that a large array does not queue all its targets. */
enum { STRIDE = 4096 };

/* A driver has what the program gave it: a block, perhaps past a header. What points deeper is stale. */
enum { LONGEST_HEADER = 64 };

/* A program may keep a tag in the bits above. */
static const uintptr_t ADDRESS_MASK = ((uintptr_t)1 << ADDRESS_BITS) - 1;

/* Listing the blocks of a modest heap takes as long as this many look-ups. */
enum { LEAST_LOOK_UPS_TO_SPARE = 1 << 15 };

/* Most of a table's pages were never touched, and reading them would fault each one in. */
static void list_pages(struct marking *marking, enum shadow_level level)
{
    for (struct shadow_table table = {.level = level}; shadow_next_table(&table);) {
        uintptr_t start = (uintptr_t)table.slots;
        uintptr_t end = (uintptr_t)(table.slots + table.words);

        for (uintptr_t at = start; (at = memory_map_skip_untouched(&marking->map, at, end)) < end;
             at += STRIDE) {
            if (marking->page_count == marking->page_capacity)
                marking->pages = scratch_enlarge(&marking->scratch, marking->pages, &marking->page_capacity,
                                                 sizeof *marking->pages);
            marking->pages[marking->page_count++] =
                (struct shadow_page){table, (at - start) / sizeof *table.slots};
        }
    }
}

struct pass {
    block_visitor *visit;
    void *context;
    bool met_any;
};

static void visit_if_unreached(struct found_block block, void *context)
{
    struct pass *pass = context;

    if (slot_block(block.slot, block.level).slice == MARK_REACHABLE)
        return;
    pass->met_any = true;
    pass->visit(block, pass->context);
}

/* Once all pages are listed, a visit may start another pass. */
static FLATTEN void visit_pages(struct marking *marking, block_visitor *visit, void *context)
{
    for (struct shadow_page *page = marking->pages; page < marking->pages + marking->page_count; page++) {
        struct pass pass = {visit, context, false};

        if (!page->is_done)
            shadow_each_in(&page->table, page->first_word, page->first_word + STRIDE / sizeof(uint64_t),
                           visit_if_unreached, &pass);
        page->is_done = !pass.met_any;
    }
}

void marking_each_unreached(struct marking *marking, block_visitor *visit, void *context)
{
    if (!marking->has_all_pages) {
        marking->has_all_pages = true;
        marking->page_count = 0;
        for (enum shadow_level level = 0; level < LEVELS; level++)
            list_pages(marking, level);
    }
    visit_pages(marking, visit, context);
}

static void count_large(struct found_block block, void *context)
{
    (void)block;
    ((struct marking *)context)->large_count++;
}

static void list_large(struct found_block block, void *context)
{
    struct marking *marking = context;

    if (marking->large_count < marking->large_capacity)
        marking->large[marking->large_count++] = block;
}

void marking_start(struct marking *marking)
{
    uintptr_t end = 0;

    list_pages(marking, LEVEL_LARGE);
    visit_pages(marking, count_large, marking);
    marking->large_capacity = marking->large_count;
    marking->large = SCRATCH_ARRAY(&marking->scratch, struct found_block, marking->large_capacity);
    marking->large_count = 0;
    visit_pages(marking, list_large, marking);

    shadow_bounds(&marking->lowest, &end);
    for (size_t i = 0; i < marking->large_count; i++)
        end = max_u64(end, marking->large[i].address + slot_block(marking->large[i].slot, LEVEL_LARGE).size);
    marking->span = minus_or_zero(end + STRIDE, marking->lowest);
    marking->mark = MARK_REACHABLE;
    marking->look_ups_to_spare = LEAST_LOOK_UPS_TO_SPARE + marking->wanted;
}

void marking_want_handle(struct marking *marking, uintptr_t handle)
{
    uint32_t *state = scratch_index_slot(&marking->scratch, &marking->handles, handle);
    uintptr_t end = max_u64(marking->lowest_handle + marking->handle_span, handle + 1);

    marking->wanted += !*state;
    *state = 1;
    marking->lowest_handle = marking->handle_span ? min_u64(marking->lowest_handle, handle) : handle;
    marking->handle_span = end - marking->lowest_handle;
}

void marking_add_area(struct marking *marking, struct area area, bool driver)
{
    struct area_stack *stack = driver || marking->in_driver_memory ? &marking->driver : &marking->program;

    if (area.end < area.start + sizeof(uintptr_t))
        return;
    if (UNLIKELY(stack->count == stack->capacity))
        stack->areas = scratch_enlarge(&marking->scratch, stack->areas, &stack->capacity, sizeof area);
    stack->areas[stack->count++] = area;
}

static struct found_block find_large(const struct marking *marking, uintptr_t address)
{
    size_t low = 0;
    size_t high = marking->large_count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (marking->large[middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low && address - marking->large[low - 1].address <
                   slot_block(marking->large[low - 1].slot, LEVEL_LARGE).size)
        return marking->large[low - 1];
    return (struct found_block){0};
}

/* A block whose free we missed may be unmapped by now, or have anything in front of it. */
static size_t usable_size(struct marking *marking, uintptr_t address, size_t size)
{
    const struct extent *extent = memory_map_from(&marking->map, address);

    if (store.header->process.gaps & 1U << GAP_BYPASSED || !extent || extent->start > address)
        return size;
    return max_u64(size, next.malloc_usable_size((void *)address));
}

/* A block that the program itself points into may be part of a pool of its own, which a driver happened to
 * enlarge. */
static enum area_kind kind_of(const struct marking *marking, const struct ledger_site *site)
{
    if (!site || !site->driver || !marking->in_driver_memory)
        return AREA_PLAIN;
    EACH_API(api, intercepted_apis)
        if (api->calls_that_keep_nothing &&
            text_in_list(store_text_at(site->name), api->calls_that_keep_nothing))
            return AREA_STALE;
    return strcmp(store_text_at(site->name), DRIVER_THREAD) == 0 ? AREA_STALE : AREA_DRIVERS;
}

void marking_add_block(struct marking *marking, struct found_block found)
{
    struct block block = slot_block(found.slot, found.level);
    const struct ledger_site *site = site_kind_numbered(block.site);

    size_t size = LOAD(heap_slack_is_used) && can_be_lost(site)
                      ? usable_size(marking, found.address, block.size)
                      : block.size;

    marking_add_area(marking, (struct area){found.address, found.address + size, kind_of(marking, site)},
                     site && site->driver);
}

static void count_if_unmarked(struct found_block found, void *unmarked)
{
    if (slot_block(found.slot, found.level).slice < MARK_INDIRECT)
        unmarked_count(unmarked, found, 1);
}

static void note_fruitless_look_up(struct marking *marking)
{
    if (marking->unmarked || --marking->look_ups_to_spare)
        return;
    marking->unmarked = SCRATCH_ARRAY(&marking->scratch, struct unmarked, 1);
    marking_each_unreached(marking, count_if_unmarked, marking->unmarked);
}

static void set_mark(struct marking *marking, struct found_block found)
{
    slot_set_slice(found.slot, marking->mark);
    if (marking->unmarked)
        unmarked_count(marking->unmarked, found, -1);
    if (marking->mark == MARK_REACHABLE &&
        can_be_lost(site_kind_numbered(slot_block(found.slot, found.level).site)))
        marking->wanted--;
}

static struct found_block find_holder(const struct marking *marking, uintptr_t address)
{
    struct found_block found = shadow_find_holder(address);

    return found.slot ? found : find_large(marking, address);
}

void marking_pass_over(struct marking *marking, uintptr_t address, size_t size)
{
    struct found_block found = find_holder(marking, address);
    struct block block = found.slot ? slot_block(found.slot, found.level) : (struct block){0};

    if (found.slot && found.address == address && block.size == size && block.slice < MARK_DIRECT)
        set_mark(marking, found);
}

static NOINLINE void follow(struct marking *marking, uintptr_t address, enum area_kind kind)
{
    struct found_block found = find_holder(marking, address);
    if (!found.slot || slot_block(found.slot, found.level).slice >= MARK_INDIRECT ||
        found.slot == marking->leader) {
        note_fruitless_look_up(marking);
        return;
    }

    struct block block = slot_block(found.slot, found.level);
    /* A chunk's header starts in the last eight bytes of the block before it. */
    if (kind == AREA_LIBC && address != found.address && address % 16 == 0 &&
        found.address + block.size - address <= 8)
        return;
    if ((kind == AREA_STALE || (kind == AREA_DRIVERS && address - found.address > LONGEST_HEADER)) &&
        can_be_lost(site_kind_numbered(block.site)))
        return;
    set_mark(marking, found);
    if (marking->leader)
        marking->root_slots[site_slot_of(block.site)] =
            site_slot_of(slot_block(marking->leader, LEVEL_SMALL).site);
    /* An earlier leader's followers are marked already. */
    if (block.slice != MARK_DIRECT)
        marking_add_block(marking, found);
}

void marking_add_pointer(struct marking *marking, uintptr_t address)
{
    follow(marking, address, AREA_PLAIN);
}

static void follow_oldest_lead(struct marking *marking)
{
    struct lead lead = marking->leads[marking->leads_followed++ % COUNT_OF(marking->leads)];

    follow(marking, lead.address, lead.kind);
}

INLINE void add_lead(struct marking *marking, struct lead lead)
{
    PREFETCH(shadow_slot_of(LEVEL_SMALL, lead.address));
    PREFETCH(lead.address);
    if (marking->leads_added - marking->leads_followed == COUNT_OF(marking->leads))
        follow_oldest_lead(marking);
    marking->leads[marking->leads_added++ % COUNT_OF(marking->leads)] = lead;
}

static void note_handle(struct marking *marking, uintptr_t word)
{
    if (!marking->in_driver_memory && scratch_index_get(&marking->handles, word) == 1) {
        *scratch_index_slot(&marking->scratch, &marking->handles, word) = 2;
        marking->wanted--;
    }
}

__attribute__((no_sanitize("address", "thread"))) static void read_words(struct marking *marking,
                                                                         struct area area)
{
    const struct unmarked *unmarked = marking->unmarked;
    const uintptr_t lowest = marking->lowest;
    const uintptr_t span = marking->span;
    const uintptr_t lowest_handle = marking->lowest_handle;
    const uintptr_t handle_span = marking->handle_span;
    const size_t ahead = area.end - area.start == STRIDE ? STRIDE / 2 : 0;

    for (uintptr_t at = round_up(area.start, sizeof at); at + sizeof at <= area.end; at += sizeof at) {
        uintptr_t word = *(const volatile uintptr_t *)at & ADDRESS_MASK;

        PREFETCH(at + ahead);
        /* Whether a word is a pointer at all is hard to foresee, so that gets no branch of its own. */
        if (unmarked ? (unmarked_is_near(unmarked, word) & (word - lowest < span)) &&
                           unmarked_may_hold(unmarked, word)
                     : word - lowest < span)
            add_lead(marking, (struct lead){word, area.kind});
        if (UNLIKELY(word - lowest_handle < handle_span))
            note_handle(marking, word);
    }
}

/* Takes the next readable page off the top area, and reads it. */
static void read_some(struct marking *marking, struct area_stack *stack)
{
    struct area *top = &stack->areas[stack->count - 1];
    const struct extent *extent = memory_map_from(&marking->map, top->start);
    struct area part = {extent ? max_u64(top->start, extent->start) : top->end, top->end, top->kind};

    if (extent)
        part.end = min_u64(part.end, extent->end);
    /* Only a whole page can be a guard, have a key, or wait for a thread that serves its faults. */
    bool is_whole_page = part.start % STRIDE == 0 && part.start + STRIDE <= part.end;
    if (is_whole_page)
        part.start = min_u64(memory_map_skip_untouched(&marking->map, part.start, part.end), part.end);
    part.end = min_u64(part.end, round_up(part.start + 1, STRIDE));

    top->start = max_u64(part.start, part.end);
    stack->count -= top->start >= top->end;
    /* A page past the end of its file is mapped, and faults all the same. */
    if (extent && part.start < part.end &&
        (!(extent->from_file || is_whole_page) || sys_readable(part.start & ~(uintptr_t)7)))
        read_words(marking, part);
}

static void read_all(struct marking *marking, struct area_stack *stack)
{
    while (marking->wanted && (stack->count || marking->leads_followed < marking->leads_added)) {
        if (stack->count)
            read_some(marking, stack);
        else
            follow_oldest_lead(marking);
    }
}

void marking_run(struct marking *marking)
{
    read_all(marking, &marking->program);
    marking->in_driver_memory = true;
    read_all(marking, &marking->driver);
}
