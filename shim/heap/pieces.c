#include "heap/pieces.h"

#include "account/sites.h"
#include "base/arena.h"
#include "heap/pages.h"
#include "heap/smaps.h"

struct ranges pieces;
bool pieces_were_lazily_freed;

/* The kernel marks lazily freed pages in batches, of which each processor has one. */
enum { MARKING_LAG = 512 << 10 };

static struct pages pages;

bool mapping_has_resident_bytes(const struct mapping *mapping)
{
    return mapping->block.site && mapping->fork_depth == account.fork_depth && !mapping->driver;
}

static uintptr_t requested_end(const struct range *range)
{
    return max_u64(min_u64(range->end, piece_of(range)->mapping->end), range->start);
}

static bool is_wholly_resident(const struct range *range)
{
    return piece_of(range)->resident == requested_end(range) - range->start;
}

/* mincore's cost goes by addresses, and that of smaps by what is resident in the whole process. */
static uint64_t read_resident(uintptr_t start, uintptr_t end)
{
    struct smaps_area around = {.start = start, .end = end};

    if (minus_or_zero(end, start) < (uint64_t)64 << 30 || !smaps_around(&around))
        return pages_count(&pages, start, end);
    return minus_or_zero(around.rss,
                         pages_count(&pages, around.start, start) + pages_count(&pages, end, around.end));
}

static uint64_t count_resident(const struct range *range, uintptr_t start, uintptr_t end)
{
    start = max_u64(start, range->start);
    end = min_u64(end, requested_end(range));
    return is_wholly_resident(range) ? minus_or_zero(end, start) : read_resident(start, end);
}

static void set_resident(struct piece *piece, uint64_t bytes)
{
    if (bytes != piece->resident)
        site_change_resident(piece->mapping->block.site, 0, (int64_t)(bytes - piece->resident));
    piece->resident = bytes;
}

bool piece_add(uintptr_t start, uintptr_t end, struct mapping *mapping)
{
    struct piece *piece = ARENA_NEW(struct piece);

    if (!piece || !ranges_add(&pieces, (struct range){start, end, (uintptr_t)piece})) {
        ARENA_DELETE(piece);
        store_note_gap(GAP_NO_MEMORY);
        return false;
    }
    *piece = (struct piece){mapping};
    mapping->pieces++;
    if (mapping_has_resident_bytes(mapping))
        site_change_resident(mapping->block.site, 1, 0);
    return true;
}

void piece_remove(struct thread *thread, const struct range *range)
{
    struct piece *piece = piece_of(range);
    struct mapping *mapping = piece->mapping;
    struct block freed = mapping->block;
    bool is_last = --mapping->pieces == 0;

    freed.size = requested_end(range) - range->start;
    ranges_take(&pieces, range);
    if (mapping_has_resident_bytes(mapping))
        site_change_resident(freed.site, -(int64_t)is_last, -(int64_t)piece->resident);
    if (freed.site && mapping->fork_depth == account.fork_depth)
        site_discharge(thread, freed, is_last);
    ARENA_DELETE(piece);
    if (is_last)
        ARENA_DELETE(mapping);
}

uint64_t piece_hand_over(const struct range *range)
{
    uint64_t resident = piece_of(range)->resident;

    if (mapping_has_resident_bytes(piece_of(range)->mapping))
        set_resident(piece_of(range), 0);
    return resident;
}

void piece_receive(uintptr_t start, uint64_t resident)
{
    const struct range *range = ranges_find(&pieces, start);

    if (range && mapping_has_resident_bytes(piece_of(range)->mapping))
        set_resident(piece_of(range), min_u64(resident, requested_end(range) - range->start));
}

/* The share of its known bytes that lies below `address`. Only the smaller side is read, so that taking a
 * large mapping apart page by page stays linear. */
static uint64_t resident_below(const struct range *range, uintptr_t address)
{
    uint64_t known = piece_of(range)->resident;
    uint64_t room_above = minus_or_zero(requested_end(range), address);
    uint64_t room_below = requested_end(range) - range->start - room_above;

    if (!known || !mapping_has_resident_bytes(piece_of(range)->mapping))
        return 0;

    uint64_t below = room_below < room_above
                         ? count_resident(range, 0, address)
                         : minus_or_zero(known, count_resident(range, address, UINTPTR_MAX));

    return max_u64(min_u64(below, min_u64(known, room_below)), minus_or_zero(known, room_above));
}

/* `found` is the piece that has the address, if any. It becomes the upper part. */
static void split_at(const struct range *found, uintptr_t address)
{
    if (!found || found->start == address)
        return;

    uint64_t below = resident_below(found, address);
    bool lower_is_larger = address - found->start > found->end - address;
    struct piece *upper = piece_of(found);
    struct piece *lower = ARENA_NEW(struct piece);

    if (!lower || !ranges_split(&pieces, found, address, (uintptr_t)lower)) {
        ARENA_DELETE(lower);
        store_note_gap(GAP_NO_MEMORY);
        return;
    }
    *lower = (struct piece){upper->mapping, below, .lazily_freed = lower_is_larger ? upper->lazily_freed : 0};
    *upper = (struct piece){upper->mapping, upper->resident - below,
                            .lazily_freed = lower_is_larger ? 0 : upper->lazily_freed};
    upper->mapping->pieces++;
}

void pieces_isolate(uintptr_t start, uintptr_t end)
{
    split_at(ranges_find(&pieces, start), start);
    split_at(ranges_find(&pieces, end), end);
}

bool pieces_cut_from_reservation(uintptr_t start, uintptr_t end)
{
    const struct range *found = ranges_find(&pieces, start);

    if (!found || found->end <= end || piece_of(found)->mapping->kind != MAPPING_RESERVED)
        return false;
    split_at(found, start);
    ranges_trim(found, end);
    return true;
}

/* Lazily freed pages stay resident until the kernel wants them, or the program writes to them again. It gives
 * only their sum, so each piece is taken to have the same share of its own still free. */
static void settle_lazily_freed(void)
{
    uint64_t believed = 0;

    EACH_RANGE(range, &pieces)
        believed += piece_of(range)->lazily_freed;

    uint64_t actual = believed ? smaps_lazily_free() : 0;

    if (actual + MARKING_LAG >= believed)
        return;
    EACH_RANGE(range, &pieces)
        piece_of(range)->lazily_freed =
            (uint64_t)((double)piece_of(range)->lazily_freed * (double)actual / (double)believed);
}

static void read_piece(const struct range *range)
{
    struct piece *piece = piece_of(range);

    if (!mapping_has_resident_bytes(piece->mapping))
        return;
    piece->given_back = 0;
    set_resident(piece, minus_or_zero(count_resident(range, 0, UINTPTR_MAX), piece->lazily_freed));
}

void pieces_read(uintptr_t start, uintptr_t end)
{
    EACH_PIECE(range, start, end)
    read_piece(range);
}

void pieces_read_all(void)
{
    if (pieces_were_lazily_freed)
        settle_lazily_freed();
    ranges_each(&pieces, read_piece);
}

/* Some of the pages may be newer than the latest reading, and taking those off leaves too little. So the
 * whole is read again once enough has gone to pay for that. */
static void give_back(const struct range *range, uintptr_t start, uintptr_t end, bool lazily)
{
    struct piece *piece = piece_of(range);
    uint64_t size = range->end - range->start;
    uint64_t going = count_resident(range, start, end);

    piece->given_back += going;
    if (piece->given_back >= size / 16)
        read_piece(range);
    set_resident(piece, max_u64(piece->resident, minus_or_zero(going, piece->lazily_freed)));
    set_resident(piece, minus_or_zero(piece->resident, going));
    if (lazily)
        piece->lazily_freed = min_u64(piece->lazily_freed + going, size);
}

void pieces_give_back(uintptr_t start, uintptr_t end, bool lazily)
{
    if (lazily)
        STORE(pieces_were_lazily_freed, true);
    EACH_PIECE(range, start, end)
    if (mapping_has_resident_bytes(piece_of(range)->mapping))
        give_back(range, start, end, lazily);
}
