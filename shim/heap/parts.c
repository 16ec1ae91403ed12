/* The kernel gives RSS by area, and merges areas that are alike. So an anonymous one is cut where the
 * program's mappings and heap blocks lie, and mincore says how its bytes are spread. */
#include "heap/parts.h"

#include "account/singles.h"
#include "base/loaded.h"
#include "base/sys.h"
#include "base/text.h"
#include "heap/heap.h"
#include "heap/mappings.h"
#include "heap/smaps.h"

#include <sys/auxv.h>

/* glibc aligns each heap of its further arenas to the first. The second is no thread's guard. */
enum { ARENA_ALIGNMENT = 64 << 20, LARGEST_GUARD = 1 << 20 };

_Static_assert(PAGES_SPAN == 1 << REGION_SHIFT, "a reading of pages must lie in one region");

struct claim {
    uintptr_t start, end;
    unsigned part;
};

static struct {
    struct ledger_parts *parts;
    heap_visitor *visit;
    struct claim *claims, *next_claim, *claims_end;
    uintptr_t guard_end; /* of the latest area that could be one */
    struct pages pages;

    /* The area that is being cut. Until the end, PART_HEAP_FREE has the small blocks too. */
    uint64_t found[PARTS];
    struct claim latest_block;

    /* Requested bytes, the program's and then the driver's: those of blocks whose pages were looked at, and
     * of smaller ones that a parent process made. */
    uint64_t large[2], inherited;
} reading;

static void add_claim(uintptr_t start, uintptr_t end, enum mapping_kind kind, bool driver, void *unused)
{
    unsigned part = driver                    ? PART_DRIVER
                    : kind <= MAPPING_OF_FILE ? PART_FILE
                    : kind >= MAPPING_SHARED  ? PART_SHARED
                                              : PART_MAPPED;
    struct claim *end_so_far = reading.claims_end;

    (void)unused;
    if (end_so_far > reading.claims && end_so_far[-1].end == start && end_so_far[-1].part == part)
        end_so_far[-1].end = end;
    else
        *reading.claims_end++ = (struct claim){start, end, part};
}

/* The first that ends above `address`, which never goes back; NULL if there is none. */
static const struct claim *claim_from(uintptr_t address)
{
    while (reading.next_claim < reading.claims_end && reading.next_claim->end <= address)
        reading.next_claim++;
    return reading.next_claim < reading.claims_end ? reading.next_claim : NULL;
}

static bool is_shim(const struct loaded *module)
{
    return (uintptr_t)&reading - module->start < module->end - module->start;
}

static unsigned part_of_file(const struct smaps_area *area)
{
    const struct claim *claim = claim_from(area->start);
    bool is_memory =
        text_in_list(area->name, TEXTS("/dev/zero*", "/dev/shm/*", "/memfd:*", "/SYSV*", "[anon_shmem*"));
    struct loaded module;

    if (area->shared && store_has_inode(area->inode))
        return PART_PROFILER;
    if (claim && claim->start <= area->start && claim->part != PART_FILE)
        return claim->part;
    if (is_memory)
        return area->shared ? PART_SHARED : PART_MAPPED;
    if (text_in_list(area->name, TEXTS("/dev/*", "/dmabuf*")))
        return PART_DRIVER;
    return loaded_find(area->start, &module) && is_shim(&module) ? PART_PROFILER : PART_FILE;
}

struct stretch {
    uintptr_t start, end;
    unsigned rest;      /* the part of what is in no large block */
    uint64_t in_blocks; /* resident bytes */
};

/* A block with pages of its own shares them with its header, which is the allocator's overhead. */
static void count_latest_block(struct stretch *stretch)
{
    const struct claim *block = &reading.latest_block;
    uintptr_t start = max_u64(block->start, stretch->start);
    uintptr_t end = min_u64(block->end, stretch->end);
    uint64_t bytes = pages_resident_bytes(&reading.pages, start, end);
    uint64_t with_edges = bytes;

    if (stretch->rest != PART_HEAP_FREE && start < end)
        with_edges = pages_resident_bytes(&reading.pages, start & -reading.pages.size,
                                          round_up(end, reading.pages.size));
    reading.found[block->part] += bytes;
    reading.found[PART_HEAP_FREE] += with_edges - bytes;
    stretch->in_blocks += with_edges;
}

static void count_block(struct found_block found, void *stretch)
{
    struct block block = slot_block(found.slot, found.level);
    const struct ledger_site *site = site_kind_numbered(block.site);
    bool is_exact = !sampling.active || block.size >= sampling.exact_from;

    if (found.level == LEVEL_LARGE && is_exact) {
        reading.latest_block = (struct claim){found.address, found.address + block.size,
                                              site && site->driver ? PART_DRIVER : PART_HEAP_LIVE};
        count_latest_block(stretch);
        if (site)
            reading.large[site->driver] += block.size;
    } else if (!site) {
        reading.inherited += is_exact ? block.size : sampling.exact_from;
    }
}

/* Smaller blocks are taken to be resident, so their sum is enough. It lacks only those of a parent. */
static void count_stretch(struct stretch stretch)
{
    bool may_have_inherited = account.fork_depth > 1 && stretch.rest == PART_HEAP_FREE;

    pages_read(&reading.pages, stretch.start, stretch.end);
    count_latest_block(&stretch);
    for (enum shadow_level level = may_have_inherited ? LEVEL_TINY : LEVEL_LARGE; level < LEVELS; level++)
        shadow_each_between(level, stretch.start, stretch.end, count_block, &stretch);
    reading.found[stretch.rest] +=
        minus_or_zero(pages_resident_bytes(&reading.pages, stretch.start, stretch.end), stretch.in_blocks);
    if (reading.visit && stretch.rest == PART_HEAP_FREE)
        reading.visit(&reading.pages, stretch.start, stretch.end);
}

static bool holds_a_descriptor(uintptr_t start, uintptr_t end)
{
    EACH_THREAD(thread)
        if (LOAD(thread->descriptor) - start < end - start &&
            LOAD(thread->descriptor) != account.first_descriptor)
            return true;
    return false;
}

static bool has_had_blocks(uintptr_t start, uintptr_t end)
{
    for (; start < end; start = pages_span_end(start, end))
        if (shadow_has_tables_at(start))
            return true;
    return false;
}

/* For anonymous memory that the program did not map. */
static unsigned part_of_unclaimed(const struct smaps_area *area, uintptr_t start, uintptr_t end)
{
    if (text_starts_with(area->name, "[heap]"))
        return PART_HEAP_FREE;
    if (area->not_dumped)
        return PART_PROFILER;
    if (heap_is_glibcs() && start % ARENA_ALIGNMENT == 0 && (sampling.active || has_had_blocks(start, end)))
        return PART_HEAP_FREE;
    if (start == reading.guard_end || holds_a_descriptor(start, end))
        return PART_STACK;
    return !heap_is_glibcs() && has_had_blocks(start, end) ? PART_HEAP_FREE : PART_UNEXPLAINED;
}

static void count_whole(const struct smaps_area *area, uintptr_t start, uintptr_t end, unsigned part)
{
    if (area->rss)
        reading.found[part] +=
            start == area->start && end == area->end ? area->rss : pages_count(&reading.pages, start, end);
}

static void count_unclaimed(const struct smaps_area *area, uintptr_t start, uintptr_t end)
{
    struct loaded module;

    /* Static data that starts as zeros. */
    if (loaded_find(start, &module)) {
        uintptr_t data_end = min_u64(round_up(module.end, getauxval(AT_PAGESZ)), end);

        count_whole(area, start, data_end, is_shim(&module) ? PART_PROFILER : PART_FILE);
        start = data_end;
    }

    unsigned rest = part_of_unclaimed(area, start, end);

    if (rest == PART_PROFILER && start < end)
        count_whole(area, start, end, rest);
    for (; rest != PART_PROFILER && start < end; start = pages_span_end(start, end))
        count_stretch((struct stretch){start, pages_span_end(start, end), rest});
}

static void cut_area(const struct smaps_area *area)
{
    for (uintptr_t at = area->start, end; at < area->end; at = end) {
        const struct claim *claim = claim_from(at);

        if (claim && claim->start <= at) {
            end = min_u64(claim->end, area->end);
            count_whole(area, at, end, claim->part);
        } else {
            end = claim ? min_u64(claim->start, area->end) : area->end;
            count_unclaimed(area, at, end);
        }
    }
}

/* mincore also counts pages that were only read, which RSS does not, and other threads run on meanwhile. */
static void share_out(uint64_t rss)
{
    uint64_t sum = parts_sum(reading.found);
    unsigned largest = PART_UNEXPLAINED;

    for (unsigned part = 0; part < PARTS; part++) {
        if (sum > rss)
            reading.found[part] = (uint64_t)((double)reading.found[part] * (double)rss / (double)sum);
        largest = reading.found[part] > reading.found[largest] ? part : largest;
    }
    reading.found[largest] += rss - parts_sum(reading.found);
    for (unsigned part = 0; part < PARTS; part++)
        reading.parts->bytes[part] += reading.found[part];
}

static void add_area(const struct smaps_area *area)
{
    memset(reading.found, 0, sizeof reading.found);
    if (area->inode)
        reading.found[area->rss ? part_of_file(area) : PART_FILE] = area->rss;
    else if (text_starts_with(area->name, "[stack]"))
        reading.found[PART_STACK] = area->rss;
    else if (text_starts_with(area->name, "[v"))
        reading.found[PART_FILE] = area->rss;
    else if (area->accessible || area->rss)
        cut_area(area);
    share_out(area->rss);
    reading.parts->private_bytes += area->private_bytes;
    if (!area->accessible && !area->inode && area->end - area->start <= LARGEST_GUARD)
        reading.guard_end = area->end;
}

static void take_small_blocks(uint64_t *bytes)
{
    uint64_t own = minus_or_zero((uint64_t)totals_in_heap(false), reading.large[false]) + reading.inherited;
    uint64_t drivers = minus_or_zero((uint64_t)totals_in_heap(true), reading.large[true]);

    own = min_u64(own, bytes[PART_HEAP_FREE]);
    drivers = min_u64(drivers, bytes[PART_HEAP_FREE] - own);
    bytes[PART_HEAP_LIVE] += own;
    bytes[PART_DRIVER] += drivers;
    bytes[PART_HEAP_FREE] -= own + drivers;
}

/* The kernel may take long over a large process, so the mappings are copied, and their lock let go. */
bool parts_read(struct ledger_parts *parts, long patience_millis, heap_visitor *visit)
{
    if (!(patience_millis ? lock_acquire_within(LOCK(MAPPINGS), patience_millis) : lock_try(LOCK(MAPPINGS))))
        return false;

    size_t size = mappings_count() * sizeof(struct claim);

    reading.claims = reading.next_claim = reading.claims_end = size ? sys_map(size) : NULL;
    if (reading.claims)
        mappings_each(add_claim, NULL);
    lock_release(LOCK(MAPPINGS));
    reading.parts = parts;
    reading.visit = visit;
    reading.latest_block = (struct claim){0};
    reading.guard_end = reading.large[false] = reading.large[true] = reading.inherited = 0;

    bool was_read = (reading.claims || !size) && smaps_each(add_area);

    sys_unmap(reading.claims, size);
    take_small_blocks(parts->bytes);
    return was_read;
}
