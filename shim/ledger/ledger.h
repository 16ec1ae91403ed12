/* Finding rows in a ledger, and the arithmetic that its writer and its readers share. */
#ifndef MEMPROF_LEDGER_LEDGER_H
#define MEMPROF_LEDGER_LEDGER_H

#include "ledger/layout.h"

#include <string.h>

struct ledger {
    struct ledger_header *header;
    char *chunks[TABLE_COUNT][CHUNK_LIMIT];
};

struct ledger_table_shape {
    const char *name;
    uint32_t row_size;
    uint32_t limit;
};

extern const struct ledger_table_shape ledger_shapes[TABLE_COUNT];

static inline uint32_t ledger_chunk_rows(size_t chunk)
{
    return 1U << (chunk + FIRST_CHUNK_SHIFT);
}

static inline uint32_t ledger_chunk_start(size_t chunk)
{
    return ledger_chunk_rows(chunk) - ledger_chunk_rows(0);
}

/* The first row past a table's chunk. Its last chunk ends at its limit. */
static inline uint32_t ledger_chunk_end(enum ledger_table table, size_t chunk)
{
    return (uint32_t)min_u64(ledger_chunk_start(chunk + 1), ledger_shapes[table].limit);
}

static inline uint64_t ledger_chunk_bytes(enum ledger_table table, size_t chunk)
{
    return (uint64_t)(ledger_chunk_end(table, chunk) - ledger_chunk_start(chunk)) *
           ledger_shapes[table].row_size;
}

/* With the first chunk's length added to an index, its top bit names the chunk and the rest is its place. */
static inline size_t ledger_top_bit(uint32_t index)
{
    return 63 ^ (size_t)__builtin_clzll((uint64_t)index + ledger_chunk_rows(0));
}

static inline size_t ledger_chunk_of(uint32_t index)
{
    return ledger_top_bit(index) - FIRST_CHUNK_SHIFT;
}

static inline size_t ledger_place_in_chunk(uint32_t index)
{
    return ((uint64_t)index + ledger_chunk_rows(0)) ^ (uint64_t)1 << ledger_top_bit(index);
}

/* The rows of the others are large, and row 0 is never read, so a short run does not pay for their first
 * chunk. */
static inline bool ledger_starts_with_rows(enum ledger_table table)
{
    return table != TABLE_SERIES;
}

/* For the writer, whose indices are sound. */
static inline void *ledger_row(const struct ledger *ledger, enum ledger_table table, uint32_t index,
                               size_t size)
{
    return ledger->chunks[table][ledger_chunk_of(index)] + ledger_place_in_chunk(index) * size;
}

/* For the writer or a reader, in a pass from row 1 up to the table's count. It fetches ahead, as the
 * processor stops doing at the end of each page. */
INLINE void *ledger_row_in_turn(const struct ledger *ledger, enum ledger_table table, uint32_t index,
                                size_t size)
{
    char *row = ledger_row(ledger, table, index, size);

    PREFETCH((uintptr_t)row + 2048);
    return row;
}

INLINE const struct ledger_single *single_in_turn(const struct ledger *ledger, uint32_t index)
{
    return ledger_row_in_turn(ledger, TABLE_SINGLE, index, sizeof(struct ledger_single));
}

/* The reverse, for a row that is in the table. */
uint32_t ledger_index_of(const struct ledger *ledger, enum ledger_table table, const void *row);

#define LEDGER_MEMBER(id, row, limit) struct ledger_##row row;
extern const union ledger_any_row {
    LEDGER_TABLES(LEDGER_MEMBER)
} ledger_zero_row;
#undef LEDGER_MEMBER

/* For readers: a row that does not exist reads as zeros, as does row 0. */
static inline const void *ledger_read_row(const struct ledger *ledger, enum ledger_table table,
                                          uint32_t index, size_t size)
{
    if (!index || index >= ACQUIRE(ledger->header->counts[table]) ||
        !ledger->chunks[table][ledger_chunk_of(index)])
        return &ledger_zero_row;
    return ledger_row(ledger, table, index, size);
}

/* Starts to fetch the site that lies `distance` rows on, if they are in one chunk. */
INLINE void site_prefetch(const struct ledger_site *site, size_t distance)
{
    PREFETCH((uintptr_t)&site->allocs + distance * sizeof *site);
    PREFETCH((uintptr_t)&site->remote_frees + distance * sizeof *site);
}

/* How far to look in a pass over all sites. The processor stops doing so at the end of each page. */
enum { SITES_AHEAD = 24 };

/* The string at `index`; empty if there is no sound string there. */
const char *ledger_read_text(const struct ledger *ledger, uint32_t index);

/* Points `ledger` into a copy of a ledger file, which must be aligned to 64 bytes.
 * Returns what is wrong with the file, or NULL; each row from 1 up to its table's count is then within it. */
const char *ledger_open_copy(struct ledger *ledger, void *bytes, size_t size);

/* Eight classes to each doubling, so half of an age is exactly eight classes lower. */
static inline uint32_t age_class(uint64_t age)
{
    float rounded = (float)(int64_t)age;
    uint32_t bits;

    memcpy(&bits, &rounded, sizeof bits);
    return bits >> 20;
}

static inline bool age_is_half_of(uint32_t class, uint32_t whole_class)
{
    return class + AGE_CLASSES > whole_class;
}

static inline uint64_t site_live_bytes(const struct ledger_site *site)
{
    return minus_or_zero(LOAD(site->bytes), LOAD(site->freed_bytes) + LOAD(site->remote_freed_bytes));
}

static inline uint64_t site_live_allocs(const struct ledger_site *site)
{
    return minus_or_zero(LOAD(site->allocs), LOAD(site->frees) + LOAD(site->remote_frees));
}

/* What all singles have in common. */
#define SINGLE_KIND .space = SPACE_HEAP, .placement = PLACEMENT_HOST, .in_totals = true, .in_ops = true
extern const struct ledger_site ledger_single_kind;

/* Whether a reader that has counted so many sites has this one among them. */
static inline bool single_is_among(const struct ledger_single *single, uint32_t site_count)
{
    return LOAD(single->site) - 1 < site_count - 1;
}

/* For such a reader: whether it has a live block that no site counts. */
static inline bool single_is_live(const struct ledger_single *single, uint32_t site_count)
{
    return !ACQUIRE(single->flags) && !single_is_among(single, site_count);
}

/* The site that it stands for. */
static inline struct ledger_site single_as_site(const struct ledger_single *single)
{
    unsigned flags = ACQUIRE(single->flags);
    uint64_t size = LOAD(single->size);
    bool freed = flags & SINGLE_FREED, steady = flags & SINGLE_STEADY;

    return (struct ledger_site){
        SINGLE_KIND,
        .allocs = 1,
        .bytes = size,
        .peak_bytes = size,
        .frees = freed,
        .freed_bytes = freed * size,
        .share = {flags & SINGLE_AT_PEAK ? size : 0, LOAD(single->peak_seen)},
        .step_seen = LOAD(single->step_seen),
        .kept_bytes = flags & SINGLE_KEPT ? size : 0,
        .steady_objects = steady,
        .steady_bytes = steady * size,
        .stack = single->stack,
        .thread = single->thread,
    };
}

static inline uint64_t share_at_peak(const struct ledger_share *share, int64_t peak, uint64_t live_bytes)
{
    return share->peak_seen == peak ? share->at_peak : live_bytes;
}

/* A program often waits for a few uploads before it starts its work, and may then have no steps at all. So
 * this many steps of STEP_MOVE_WAIT count for no tag. */
enum { MOVE_WAITS_WITHOUT_TAGS = 8 };

/* The step boundaries that tags go by. */
static inline uint32_t ledger_tag_serial(const struct ledger_header *header)
{
    return (uint32_t)minus_or_zero(LOAD(header->totals.step_serial), LOAD(header->steps_without_tags));
}

/* No block lives through a whole step before the second boundary. */
static inline bool steps_decide_tags(const struct ledger_header *header)
{
    return ledger_tag_serial(header) >= 2;
}

/* Whether a software device's memory has made a peak that the host's alone has not. */
static inline bool software_has_own_peak(const struct ledger_totals *totals)
{
    int64_t together = ACQUIRE(totals->host_and_software_peak);

    return together > LOAD(totals->peak[PLACEMENT_HOST]);
}

/* Steps ended under the rule in force. */
static inline uint32_t ledger_step_count(const struct ledger_header *header)
{
    return LOAD(header->totals.step_serial) - LOAD(header->history_start);
}

/* How many of those steps the history of a site with this step_seen covers. 0 means that its history, and its
 * kept_bytes outside a scope, are from before that rule. */
static inline uint32_t steps_covered_at(const struct ledger_header *header, uint32_t step_seen)
{
    return (uint32_t)minus_or_zero(step_seen & ~SITE_UNLISTED, LOAD(header->history_start));
}

/* A site with no ledger_extra had these sums at the end of each step that it covers. */
static inline struct ledger_sums site_steady_sums(const struct ledger_site *site)
{
    return (struct ledger_sums){site->steady_objects, site->steady_bytes, 0};
}

static inline uint64_t parts_sum(const uint64_t bytes[PARTS])
{
    uint64_t sum = 0;

    for (unsigned part = 0; part < PARTS; part++)
        sum += bytes[part];
    return sum;
}

#endif
