/* One file's account, in plain structs: a profile of ours, a ledger, or a trace that TensorFlow wrote.
 * No text is NULL; what is unknown is empty. The enums are those of proto/profile.proto. */
#ifndef MEMPROF_MODEL_PROFILE_H
#define MEMPROF_MODEL_PROFILE_H

#include "model/stack_table.h"

struct process {
    uint64_t run_id;
    uint32_t pid, parent_pid;
    int32_t rank; /* -1 outside a job */
    bool started; /* by the user, and not by another process of the run */
    GPtrArray *argv;
    uint64_t start_unix_nanos;
    int64_t wall_nanos;
    unsigned ending;
    int end_code;
    const char *successor;
    uint32_t gaps;
    uint64_t sample_interval;
    bool host_scanned, timing;
    int64_t peak[PLACEMENTS], peak_if_software_is_host[PLACEMENTS];
    GPtrArray *unwatched_apis;
    const char *unwatched_child;
    int64_t lifetimes_dropped, spans_dropped, launches;
    int64_t host_peak_error;
    /* The host's, with mappings by their resident bytes, and with only the mappings that format 1 counts. */
    int64_t resident_peak, resident_peak_if_software_is_host, plain_host_peak;
    const char *bypassing_library, *unknown_allocator;
};

/* A process that this one started. */
struct child {
    uint32_t pid;        /* 0 if unknown */
    const char *program; /* empty for a fork */
    bool unwatched;
};

/* Where a struct has an `index`, that is its place in the profile's list. */
struct device {
    guint index;
    const char *name, *api, *uuid, *pci;
    uint32_t api_index;
    unsigned type;
    bool opened;
    int64_t peak, busy_nanos, moves;
    int64_t driver_used, live_at_driver_used;
    int64_t transfers[DIRECTIONS], transfer_bytes[DIRECTIONS];
};

struct space {
    guint index;
    const char *name, *api, *object;
    unsigned placement, role;
    const struct device *device; /* may be NULL */
    int64_t peak, capacity, reserved;
    bool long_lived, estimated;
};

struct thread {
    guint index;
    const char *name;
    uint32_t tid;
    int64_t merged;
};

/* The kind of an op of which only sums are known, and the sums that tfprof gives for it. */
enum { OP_TRACED = 100 };
enum traced_sum { TRACED_REQUESTED, TRACED_PEAK, TRACED_RESIDUAL, TRACED_OUTPUT, TRACED_SUMS };

struct op {
    guint index;
    const struct op *parent; /* earlier in the list; NULL at the top */
    const char *name, *path, *type;
    const char *plain_path; /* as in format 1, without what frameworks named; NULL if that leaves nothing */
    bool by_framework;      /* a framework named it, or the op that it continues */
    unsigned kind;
    const struct thread *thread; /* NULL unless it is a scope */
    int64_t calls, host_nanos;
    int64_t peak[PLACEMENTS];
    int64_t traced[TRACED_SUMS];
    int64_t host_peak_excess; /* how much of its host peak may be pages that were never resident */
};

/* What was allocated from the end of the first step to that of the last. */
struct later_sums {
    int64_t allocs, bytes, scratch_bytes;
    int64_t first_step_live; /* what was live when that began */
};

/* A traced op's site has bytes, and no allocations, stack or thread. */
struct site {
    guint index;
    struct stack_ref stack; /* see site_stack */
    const struct space *space;
    const struct op *op; /* NULL if the op is the allocating function */
    const struct thread *thread;
    const char *name; /* the object's; for driver memory, the API call */
    int64_t allocs, bytes, persistent_bytes, live_allocs, live_bytes;
    int64_t peak_bytes, at_peak, at_device_peak, at_software_peak;
    int64_t output_bytes; /* the temp bytes that outlived their framework op */
    struct later_sums later;
    const struct site *resident;     /* of mappings: the site that has their resident bytes; else NULL */
    int64_t held_bytes, held_allocs; /* see analysis/moments.h */
};

struct holding {
    const struct site *site;
    int64_t bytes, allocs;
};

/* The least that a site held at the step ends from `first_step`, counted from 0, until its next row, and how
 * far the most lay above that. */
struct growth_row {
    const struct site *site;
    uint64_t first_step;
    int64_t bytes, objects;
    int64_t bytes_above, objects_above;
    int64_t last_bytes, last_objects;
};

struct step_row {
    int64_t first, last; /* counted from 1 */
    int64_t start_nanos, end_nanos;
    int64_t allocated[PLACEMENTS + 1]; /* in these steps; see SOFTWARE_PART */
    int64_t live[PLACEMENTS + 1];      /* at their end */
};

struct steps {
    unsigned rule;
    const char *setting;
    uint64_t count;
    GPtrArray *rows;
};

/* Equal slices of the run. */
struct timeline {
    size_t count;
    uint64_t high[PLACEMENTS][SLICES], persistent[PLACEMENTS][SLICES], rss[SLICES];
    uint64_t high_if_software_is_host[PLACEMENTS][SLICES];
};

struct queue {
    guint index;
    const struct device *device; /* may be NULL */
    unsigned kind;
    const char *name;
    int64_t launches, submits, presents, busy_nanos;
};

struct work {
    const struct op *op; /* may be NULL, and so may the queue */
    const struct queue *queue;
    const char *kernel;
    int64_t launches, device_nanos;
};

/* The failed allocations of one site. All but `count` is of the latest. */
struct failed_calls {
    const struct site *site;
    const char *call;
    int error;
    int64_t count, bytes, launches_before, live_bytes, budget;
    struct holding holders[HOLDER_LIMIT]; /* the unused ones have no site */
};

struct leak {
    const struct site *site;
    const struct site *held, *owner; /* may be NULL */
    unsigned kind;
    int64_t count, bytes;
    const struct stack *retains[RETAIN_LIMIT]; /* the unused ones are NULL */
};

/* Of heap blocks or threads, and not of an API's objects. */
static inline bool leak_is_of_host(const struct leak *leak)
{
    return leak->kind <= LEAK_INDIRECT || leak->kind == LEAK_THREAD;
}

/* An `order` of 0 means never. */
struct moment {
    uint64_t order;
    int64_t nanos;
};

struct lifetime {
    const struct site *site;
    int64_t bytes;
    struct moment born, first_use, last_use, died;
    bool unseen_use;
    uint64_t uploads, reads, born_step, died_step;
    int64_t bound_peak, largest_free;
};

struct span {
    const struct op *op;     /* may be NULL */
    const struct work *work; /* NULL for a scope */
    int64_t start_nanos, nanos;
};

struct reading {
    const char *pci, *driver, *name;
    bool engine;
    int64_t value, capacity;
};

struct space_level {
    const struct space *space;
    int64_t bytes;
};

/* Who held memory from `first_nanos` to `nanos`. */
struct inventory {
    int64_t first_nanos, nanos;
    bool spike;
    unsigned placement;        /* of a spike */
    GArray *sites;             /* struct holding: the largest */
    int64_t largest_left_out;  /* no other site held more */
    GArray *spaces, *reserves; /* struct space_level: what was live, and what a driver's pool had set aside */
};

/* One reading of RSS. All is 0 if there was none. */
struct parts {
    int64_t bytes[PARTS];
    int64_t rss, private_bytes, nanos;
};

struct resident {
    int64_t peak;      /* the kernel's high-water mark; 0 if unknown */
    int64_t own_peak;  /* the same without memprof's part */
    int64_t unread;    /* how far that lies above any moment at which the mappings were read */
    int64_t untouched; /* how far the host's peak in requested bytes lies above that in resident ones */
    struct parts at_peak, at_exit;
    struct holding pin; /* with the free bytes that it pins at exit; it may have no site */
};

struct profile {
    const char *path;  /* as the file system has it, so not always UTF-8 */
    const char *label; /* such as "app (pid 12, rank 2)" */
    uint32_t format;
    bool from_ledger;
    /* Whether it is the record of a process. If not, it is a trace: it has only ops with their sites, spaces
     * and work. */
    bool is_run;
    bool has_calls;             /* an interpreter supplied frames */
    bool has_framework_ops;     /* or a framework's pool */
    bool has_renamed_kernels;   /* some have other names in format 1 */
    bool software_is_host;      /* profile_count_software_as_host has moved it */
    bool mappings_are_resident; /* profile_count_mappings_as_resident has changed it */
    bool missed_vulkan;         /* it made a Vulkan device that our layer did not see */

    struct process process;
    GPtrArray *modules; /* their paths */
    GPtrArray *devices, *spaces, *threads, *ops, *sites, *queues, *work, *failures, *leaks, *lifetimes,
        *spans, *readings, *children;
    GPtrArray *cached; /* sites that stand for what pools held and had not handed out; they have no sums, and
                          their indices follow those of `sites` */
    struct site *site_block; /* if not NULL, it has all of `sites`, which may be millions */
    GArray *growth;          /* each site's rows are together, in order of step */
    struct steps steps;
    struct timeline timeline;
    GPtrArray *inventories; /* in order of time */
    struct resident resident;

    /* What it was read from, for model/reader.c; NULL if it was built in memory. */
    struct profile_source *source;
    GDestroyNotify free_source;
};

/* An empty one, of a process that exited. */
struct profile *profile_new(const char *path);
struct profile *profile_ref(struct profile *profile);
void profile_unref(struct profile *profile);

typedef struct profile Profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_unref)

/* Appends a struct with these fields to one of a profile's lists, and returns it. */
#define PROFILE_ADD(list, type, ...) ((type *)profile_list_add((list), &(type){__VA_ARGS__}, sizeof(type)))
/* The same for a struct that has an index. */
#define PROFILE_ADD_INDEXED(list, type, ...) PROFILE_ADD(list, type, .index = (list)->len, __VA_ARGS__)
void *profile_list_add(GPtrArray *list, const void *item, size_t size);

static inline bool profile_has_gap(const struct profile *profile, unsigned gap)
{
    return profile->process.gaps & 1U << gap;
}

/* Whether the process was recorded to its end. */
bool profile_is_complete(const struct profile *profile);
/* Moves the memory of software devices to the host in the steps, the timeline and each site's bytes at the
 * peak. Format 1 lacks the figures for that. */
void profile_count_software_as_host(struct profile *profile);

/* Makes the host's peaks, and each mapping's live bytes, those that were resident. Sums stay as they are. */
void profile_count_mappings_as_resident(struct profile *profile);

/* An empty one. */
struct inventory *inventory_new(int64_t first_nanos, int64_t nanos);
void inventory_free(void *inventory);
typedef struct inventory Inventory;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inventory, inventory_free)

bool profile_used_device_api(const struct profile *profile);

/* Whether a library that bypasses the preload could have called a device API. */
bool profile_may_hide_device_calls(const struct profile *profile);

/* The file name of the program, and its whole command line. */
const char *profile_program(const struct profile *profile);
const char *profile_command(const struct profile *profile);

/* Where a space's bytes are shown. */
unsigned space_placement(const struct space *space, bool software_is_host);

/* The name of its device, or "". */
const char *space_device_name(const struct space *space);

/* For a pass over a profile's sites, in which the processor would wait for memory at the start of each page.
 */
INLINE void prefetch_site_after(const struct site *site)
{
    for (size_t line = 0; line < sizeof *site; line += 64)
        PREFETCH((uintptr_t)site + 16 * sizeof *site + line);
}

/* NULL if none was recorded. */
const struct stack *site_stack(const struct site *site);

/* What sites must share for their findings to be one: see stack_by_line. */
const struct stack *site_source(const struct profile *profile, const struct site *site);

/* Only the frames that an interpreter supplied, or only the others. These cost far less than the whole. */
const struct stack *site_calls(const struct site *site);
const struct stack *site_machine_stack(const struct site *site);

/* The frame that names the op where nothing else does: the user's innermost interpreted function, else any
 * interpreted function, else the allocating function. NULL if there is no stack. */
const struct frame *site_frame(const struct site *site);

/* The path of its scope, framework op or kernel, else the function of site_frame. For driver memory, the API
 * call. */
const char *site_op(const struct site *site);

/* The same as it is with no interpreter's frames and no framework's ops, which is all that format 1 has. */
const char *site_plain_op(const struct site *site);

/* Format 1 has no committed reservations, breaks, memory files or System V segments. */
static inline bool site_is_new_kind_of_mapping(const struct site *site)
{
    return site->resident && *site->name;
}

/* Whether it is memory that a framework's pool reserved. */
static inline bool site_is_region(const struct site *site)
{
    return site->op && site->op->kind == OP_POOL;
}

/* Whether its bytes are in the sums, where a pool's pieces take the place of its regions. */
static inline bool site_is_summed(const struct site *site)
{
    return site->space->role == ROLE_POOLED || (site->space->role == ROLE_OWNED && !site_is_region(site));
}

#endif
