/* Any number of profiles, added up. It grows with the number of distinct ops and sites, not
 * with the number of profiles. */
#ifndef MEMPROF_ANALYSIS_SUMMARY_H
#define MEMPROF_ANALYSIS_SUMMARY_H

#include "analysis/devices.h"
#include "analysis/tally.h"

/* Every kind of row but a device. Texts that do not apply are empty or NULL. */
struct row {
    const char *name;
    struct tally self;

    /* An op. */
    const char *path;
    struct row *parent;
    GPtrArray *children;
    bool is_scope; /* or a kernel: it has calls and time */
    struct tally inclusive;
    int64_t calls, launches;
    int64_t nanos[PLACEMENTS], inclusive_nanos[PLACEMENTS];
    int64_t tf[TF_SUMS], inclusive_tf[TF_SUMS];

    /* A space, or a site in one. For a site, `path` is the op with most of its bytes, and
     * `name` that of one of its objects. */
    const char *api, *object, *device;
    unsigned placement, role;
    const struct row *space;
    const struct stack *stack;
    int64_t op_bytes, leaked_bytes;

    /* The peaks that the shim measured for a scope, over threads, in the process being added. */
    const void *process;
    int64_t thread_peaks[PLACEMENTS], scope_least[PLACEMENTS], scope_most[PLACEMENTS];
};

struct rows {
    GPtrArray *all; /* in the order of their making, until a view sorts them */
    GHashTable *index;
};

struct process_row {
    const char *label, *program, *path;
    const char **argv; /* NULL-ended */
    uint32_t pid;
    int32_t rank;
    bool started, complete;
    int64_t wall_nanos;
    int64_t peak[PLACEMENTS], bytes[PLACEMENTS], live[PLACEMENTS];
};

enum tf_grouping { TF_BY_OP, TF_BY_TYPE, TF_BY_SCOPE };

struct summary {
    /* Set these before adding anything. */
    bool software_is_host;
    bool with_sites;
    enum tf_grouping tf_grouping;

    struct row root; /* the parent of the top ops; its inclusive figures are the totals */
    struct rows ops, sites, spaces, threads, kernels, driver_calls, pieces;
    struct device_list devices;
    GPtrArray *processes;
    GPtrArray *notes; /* texts: what was not seen */

    /* The process that held the most, for what cannot be added up: timeline, steps, lifetimes. */
    struct profile *main;
    const struct process_row *started, *highest[PLACEMENTS]; /* NULL if there are only TensorFlow files */
    struct profile *at_highest[PLACEMENTS];
    int64_t lost_bytes, lost_blocks, unreleased_objects;
    int64_t driver_peak, scoped_nanos, wall_nanos;
    uint64_t sample_interval;
    uint32_t format;
    bool complete, any_running, has_tensorflow, has_scopes, has_timing, host_unseen;
};

struct summary *summary_new(void);
void summary_free(struct summary *summary);
typedef struct summary Summary;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

/* Has the type of an inputs visitor. */
void summary_add(struct profile *profile, void *summary);

/* Call once, after the last profile. */
void summary_finish(struct summary *summary);

/* The peak of one placement: that of the process where it was highest. */
int64_t summary_peak(const struct summary *summary, unsigned placement);

/* The standard error of an estimate of host bytes; 0 unless the run was sampled. */
int64_t sampling_error(uint64_t interval, int64_t bytes);

/* NULL if there is no such row. */
struct row *rows_find(const struct rows *rows, const void *key, const void *second_key);

enum sort_column {
    SORT_AT_PEAK,
    SORT_PEAK,
    SORT_LIVE,
    SORT_BYTES,
    SORT_ALLOCS,
    SORT_HOST_TEMP,
    SORT_HOST_PERSISTENT,
    SORT_ACCELERATOR_TEMP,
    SORT_ACCELERATOR_PERSISTENT,
    SORT_CALLS,
    SORT_TIME,
    SORT_DEVICE_TIME,
    SORT_NAME,
    SORT_COLUMNS,
};

/* NULL-ended. */
extern const char *const sort_column_names[SORT_COLUMNS + 1];

/* Sorts every table, and the children of every op. */
void summary_sort(struct summary *summary, enum sort_column column);

#endif
