/* The ledger: the account as it lies in a mapped file while the process runs.
 *
 * It is a header and a set of tables. A table is a list of chunks, each twice as large as
 * the last, so rows never move. Row 0 of every table is all zeros and means "none". A row
 * is filled first and counted last, so a killed process leaves no half-made rows.
 * Fields that mirror proto/profile.proto are described there. */
#ifndef MEMPROF_LEDGER_LAYOUT_H
#define MEMPROF_LEDGER_LAYOUT_H

#include "base/compiler.h"
#include "profile.enums.h"

/* The zero byte makes this invalid as a protobuf message. */
#define LEDGER_MAGIC "\0memprof"

enum {
    PROFILE_FORMAT = 2,
    LEDGER_VERSION = 8, /* changes with any struct in this file */
    PLACEMENTS = 2,
    TEXT_LIMIT = 4096, /* bytes in one string, with its NUL */
    ARGV_LIMIT = 64,
    STEP_ROWS = 256,
    SLICES = 256,
    SERIES_BUCKETS = 64,
    AGE_CLASSES = 9,
    HOLDER_LIMIT = 16,
    RETAIN_LIMIT = 8,
    UNWATCHED_API_LIMIT = 8,
    PARTS = PART_UNEXPLAINED + 1,
    TIMED_INVENTORIES = 64,
    SPIKES = 8, /* in each placement */
    INVENTORY_SITE_LIMIT = 510,
    HOLDINGS_PER_ROW = 15,
};

struct ledger_text {
    char bytes[16]; /* a string takes as many rows as it needs, within one chunk */
};

struct ledger_module {
    uint32_t path;
    uint8_t driver;
    uint8_t build_id_size;
    uint8_t build_id[34];
};

struct ledger_location {
    uint64_t address;
    uint32_t into_function; /* address minus the function's start; 0 if unknown */
    uint32_t module;
};

/* A frame that an interpreter supplied. */
struct ledger_call {
    uint32_t parent;
    uint32_t language, function, file, line;
    uint32_t depth; /* the machine frames that are outside it */
};

/* With this flag, a frame's location is a ledger_call. It then stands for its parent with that call and those
 * above it merged in, and has no children. */
enum { FRAME_JOINS_CALLS = 1 << 30 };

struct ledger_frame {
    uint32_t parent;
    uint32_t location;
};

struct ledger_gauge {
    int64_t live;
    int64_t peak;
};

enum direction { UPLOAD, DOWNLOAD, DEVICE_COPY, DIRECTIONS };

struct ledger_device {
    uint32_t name, api, index, type, uuid, pci;
    uint32_t opened;
    struct ledger_gauge memory;
    uint64_t busy_nanos;
    uint64_t transfers[DIRECTIONS];
    uint64_t transfer_bytes[DIRECTIONS];
    uint64_t moves;
    uint64_t driver_used, live_at_driver_used;
};

struct ledger_space {
    uint32_t name, api, object, device;
    uint8_t placement, role, long_lived, estimated;
    uint64_t capacity, reserved, reserved_now;
    struct ledger_gauge gauge;
};

/* The spaces that every ledger starts with. */
enum {
    SPACE_HEAP = 1,
    SPACE_DRIVER_HEAP,
    SPACE_MMAP,
    SPACE_DRIVER_MMAP,
    SPACE_SHARED,
    SPACE_RESIDENT,
    SPACE_THREADS
};

struct ledger_thread {
    char name[16];
    uint32_t tid;
    uint64_t merged;
};

static inline bool op_kind_is_frameworks(unsigned kind)
{
    return kind == OP_OPERATOR || kind == OP_RANGE || kind == OP_MODULE;
}

/* Whether such an op is opened and closed inside its parent, on one thread. */
static inline bool op_kind_is_scope(unsigned kind)
{
    return kind == OP_SCOPE || op_kind_is_frameworks(kind);
}

/* Only its own thread opens and closes a scope. */
struct ledger_op {
    uint32_t parent, name;
    uint16_t thread;
    uint8_t kind;
    uint8_t open;
    uint32_t execution; /* tells one execution from the next; wraps */
    uint64_t calls;
    uint64_t ticks; /* of the finished executions */
    uint64_t opened_at;
    struct ledger_gauge held[PLACEMENTS];
    uint32_t last_child;
    uint32_t idle_ends; /* ends still to come that close nothing */
    uint16_t depth;
    uint8_t ends_step;
    uint8_t ends_when_innermost; /* a module, or a scope that was ended before one that it holds */
    uint32_t type;
    uint32_t marker;       /* the innermost marker scope that it is or is in; 0 if none */
    uint8_t by_framework;  /* a framework named it, or the op that it continues */
    uint8_t in_operator;   /* it is one, or is under one */
    uint16_t module_calls; /* the interpreter's calls of modules that it and those above it stand for */
    uint64_t token;        /* by which its framework will end this execution */
    uint32_t plain_name;
    uint8_t only_moves; /* a kernel whose name says that it fills or copies */
} CACHE_ALIGNED;

/* The least, the most and the last that a site held at the step ends in each bucket of 2^shift steps. */
struct __attribute__((packed, aligned(4))) ledger_bucket {
    uint64_t least_bytes, most_bytes, last_bytes;
    uint32_t least_objects, most_objects, last_objects;
};

struct ledger_series {
    uint32_t shift;
    struct ledger_bucket buckets[SERIES_BUCKETS];
};

/* A site has a row of the profile's Growth for each bucket of its series, and two more. */
static inline size_t most_growth_rows(size_t sites, size_t series)
{
    return 2 * sites + SERIES_BUCKETS * series;
}

/* In a run with fewer than two steps, a freed block is persistent if it lived through half of the
 * run, which is known only at the end. So the bytes of blocks that lived through half of
 * the run so far wait here by age_class, at index class % AGE_CLASSES. */
struct ledger_ages {
    uint32_t top_class;
    uint64_t bytes[AGE_CLASSES];
};

/* A site's bytes at the latest peak, copied only when the site next changes: if the peak
 * is no longer `peak_seen`, the site has not changed since it, and the answer is its
 * live bytes. */
struct ledger_share {
    uint64_t at_peak;
    int64_t peak_seen;
};

/* What a site has allocated. `scratch_bytes` were freed as temp before their framework op returned. */
struct ledger_sums {
    uint64_t allocs, bytes, scratch_bytes;
};

/* What few sites need. */
struct ledger_extra {
    struct ledger_share device_share;   /* for its device's peak */
    struct ledger_share software_share; /* for host_and_software_peak, while that is above the host's */
    uint32_t series;
    uint32_t resident_site; /* of a site of mappings */
    uint64_t scratch_bytes;
    struct ledger_sums first_step, latest_step; /* at their ends; the latest is the one before `step_seen` */
};

/* Who answers for a site's blocks. Only the program's can be leaks. */
enum keeper {
    KEPT_BY_PROGRAM,
    KEPT_BY_RUNTIME, /* the dynamic linker or the allocator, where no scan looks */
    KEPT_BY_THREAD,  /* thread-locals, which the linker frees some time after their thread has ended */
};

/* In a site's step_seen: inventories pass it over. Its next change then takes the slow way, as after a step.
 */
#define SITE_UNLISTED (1U << 31)

/* The counters of one stack, space, op, thread and name. Its own thread counts in the first cache line,
 * without locked instructions. Other threads free into `remote_`, and mostly need only the second line. */
struct ledger_site {
    uint64_t allocs, bytes, frees, freed_bytes;
    uint64_t peak_bytes;
    uint64_t kept_bytes; /* freed, and persistent all the same */
    /* Until it needs a series, a site held nothing before step `steady_from` and this since.
     * After that, this is what it held at the latest step end. */
    uint64_t steady_bytes;
    uint32_t steady_objects, steady_from;

    uint64_t remote_frees, remote_freed_bytes;
    struct ledger_share share;
    uint32_t step_seen; /* the header's step_serial when the site last changed */
    uint32_t op;
    uint32_t stack, name;
    uint32_t ages;
    uint32_t extra; /* a ledger_extra, or 0 */
    uint16_t thread, space;
    uint8_t placement;
    uint8_t driver;           /* its space has ROLE_DRIVER */
    uint8_t scoped : 1;       /* it is in a marker scope, which decides temp or persistent */
    uint8_t by_framework : 1; /* as its op is; its blocks then remember their execution */
    uint8_t in_totals : 1;    /* its space has ROLE_OWNED */
    uint8_t in_ops : 1;       /* ROLE_OWNED or ROLE_POOLED: its op holds its bytes */
    uint8_t keeper : 2;       /* an enum keeper */
} CACHE_ALIGNED;

/* Each says that a count of the site's is 1, and the bytes that go with it the single's size. */
enum single_flag { SINGLE_FREED = 1, SINGLE_AT_PEAK = 2, SINGLE_STEADY = 4, SINGLE_KEPT = 8 };

/* A site of the program's heap, outside any op, that has had one block. See single_as_site. */
struct ledger_single {
    int64_t peak_seen;
    uint32_t stack, step_seen;
    uint32_t site; /* the row that has taken its place, or 0 */
    uint16_t size;
    uint8_t thread, flags;
};

struct ledger_queue {
    uint32_t device, kind, name;
    uint64_t launches, submits, presents, busy_nanos;
};

struct ledger_work {
    uint32_t op, kernel, queue;
    uint64_t launches, device_nanos;
};

struct ledger_failure {
    uint32_t site, call;
    int32_t error;
    uint64_t count, bytes, nanos, launches_before, live_bytes, budget;
    uint32_t holder_site[HOLDER_LIMIT];
    uint64_t holder_bytes[HOLDER_LIMIT];
};

struct ledger_leak {
    uint32_t site, kind, held_site, owner_site;
    uint64_t count, bytes;
    uint32_t retains[RETAIN_LIMIT];
};

struct ledger_moment {
    uint64_t order;
    uint64_t nanos;
};

struct ledger_lifetime {
    uint64_t bytes; /* first: see account/bounded.h */
    uint32_t site;
    uint32_t unseen_use;
    struct ledger_moment born, first_use, last_use, died;
    uint64_t uploads, reads, born_step, died_step, bound_peak, largest_free;
};

struct ledger_span {
    uint64_t nanos; /* first: see account/bounded.h */
    uint64_t start_nanos;
    uint32_t op, work;
};

struct ledger_child {
    uint32_t pid, program;
    uint8_t unwatched;
    uint8_t withdrawn; /* its exec failed */
};

struct ledger_reading {
    uint32_t pci, driver, name, engine;
    uint64_t value, capacity;
};

struct ledger_holding {
    uint32_t row, allocs;
    uint64_t bytes;
};

/* A link in a list of them. */
struct ledger_holdings {
    uint32_t next, count;
    struct ledger_holding entries[HOLDINGS_PER_ROW];
};

/* Rows are rewritten in place, and are in no order. */
struct ledger_inventory {
    uint64_t first_nanos, nanos;
    uint64_t largest_left_out;
    uint32_t sites, spaces, reserves; /* each a list of ledger_holdings */
    uint8_t spike, placement;
    uint8_t whole; /* false while it is being written */
};

/* X(id, row type, most rows). A row refers only to its own table and to earlier ones. */
#define LEDGER_TABLES(X)             \
    X(TEXT, text, 1 << 22)           \
    X(MODULE, module, 1 << 16)       \
    X(LOCATION, location, 1 << 23)   \
    X(CALL, call, 1 << 22)           \
    X(FRAME, frame, 1 << 24)         \
    X(DEVICE, device, 256)           \
    X(SPACE, space, 1 << 12)         \
    X(THREAD, thread, (1 << 16) - 1) \
    X(OP, op, 1 << 17)               \
    X(SERIES, series, 1 << 18)       \
    X(AGES, ages, 1 << 21)           \
    X(EXTRA, extra, 1 << 21)         \
    X(SITE, site, 1 << 21)           \
    X(SINGLE, single, 3 << 19)       \
    X(QUEUE, queue, 1 << 10)         \
    X(WORK, work, 1 << 18)           \
    X(FAILURE, failure, 256)         \
    X(LEAK, leak, 1 << 22)           \
    X(LIFETIME, lifetime, 4097)      \
    X(SPAN, span, 4097)              \
    X(CHILD, child, 1 << 22)         \
    X(READING, reading, 256)         \
    X(HOLDINGS, holdings, 1 << 16)   \
    X(INVENTORY, inventory, 128)

#define TABLE_ID(id, row, limit) TABLE_##id,
enum ledger_table { LEDGER_TABLES(TABLE_ID) TABLE_COUNT };
#undef TABLE_ID

enum { FIRST_CHUNK_SHIFT = 6, CHUNK_LIMIT = 20 };

/* A third column, beside the placements: the software devices' part of the accelerator's. */
enum { SOFTWARE_PART = PLACEMENTS };

struct ledger_step_row {
    uint64_t end_nanos;
    uint64_t bytes[PLACEMENTS + 1];
    uint64_t live[PLACEMENTS + 1];
};

struct ledger_steps {
    uint32_t rule, setting;
    uint32_t shift; /* a row covers 2^shift steps */
    struct ledger_step_row rows[STEP_ROWS];
};

struct ledger_slice {
    int64_t high[PLACEMENTS];
    int64_t last[PLACEMENTS];
    uint64_t rss;
    int64_t high_if_software_is_host[PLACEMENTS];
};

/* Freed bytes, added at the slice of their birth and taken off at that of their death. The
 * sum up to a slice is what was live across its end. */
struct ledger_changes {
    int64_t change[SLICES][PLACEMENTS];
};

enum { FIRST_SLICE_NANOS = 1 << 18 };

struct ledger_timeline {
    uint32_t shift; /* a slice lasts FIRST_SLICE_NANOS << shift */
    uint32_t current;
    uint32_t top_class;                           /* the age_class of the run so far */
    int64_t high_if_software_is_host[PLACEMENTS]; /* in the current slice; the host's leaves out times with
                                                     none */
    struct ledger_slice slices[SLICES];
    struct ledger_changes temp;
    /* Blocks that may yet become temp, indexed like ledger_ages. With steps, only the first is used. */
    struct ledger_changes undecided[AGE_CLASSES];
};

/* What every allocation reads. The heap's own gauge is in its space. */
struct ledger_totals {
    int64_t peak[PLACEMENTS];
    int64_t slice_high[PLACEMENTS];
    int64_t other_host; /* mmap and pinned memory */
    int64_t software;   /* accelerator memory of software devices */
    int64_t host_and_software_peak;
    uint32_t step_serial; /* counts every step boundary */
    uint32_t slice_code;  /* names the current slice, across merges */

    /* Beside other_host and its peaks: with mappings by their resident bytes, and with only those of
     * format 1. */
    int64_t other_resident, resident_peak, resident_and_software_peak;
    int64_t other_plain, plain_peak;
} CACHE_ALIGNED;

struct ledger_process {
    uint64_t run_id;
    uint32_t pid, parent_pid, started, host_name;
    int32_t rank;
    uint32_t argc, argv[ARGV_LIMIT];
    uint64_t start_unix_nanos, start_nanos, start_ticks;
    uint64_t latest_nanos, latest_ticks; /* one moment on both clocks, since the start */
    uint32_t ending, successor, gaps;
    int32_t end_code;
    uint64_t sample_interval;
    uint32_t host_scanned, timing;
    uint32_t unwatched_apis[UNWATCHED_API_LIMIT], unwatched_child;
    uint64_t lifetimes_seen, spans_seen, launches;
    uint32_t bypassing_library, unknown_allocator;
    uint32_t allocating_threads;
    int64_t most_pending; /* the sum of the most that each of those has kept out of the heap's gauge */
};

struct ledger_parts {
    uint64_t bytes[PARTS];
    uint64_t private_bytes, nanos;
};

struct ledger_resident {
    uint64_t peak, own_peak, rss_when_mappings_read;
    struct ledger_parts at_peak, latest;
    uint32_t pinning_site;
    uint64_t pinned_bytes;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, and its magic comes first. */
struct ledger_header {
    char magic[8];
    uint32_t version;
    uint32_t header_size;
    uint32_t counts[TABLE_COUNT];
    uint64_t chunk_offsets[TABLE_COUNT][CHUNK_LIMIT]; /* 0 for a chunk that is not in the file */
    struct ledger_process process;
    struct ledger_totals totals;
    int64_t accelerator_live;
    struct ledger_gauge hardware;
    uint32_t history_start;      /* step_serial before the first boundary of the rule in force */
    uint32_t steps_without_tags; /* see ledger_tag_serial */
    struct ledger_steps steps;
    struct ledger_timeline timeline;
    struct ledger_resident resident;
};

#endif
