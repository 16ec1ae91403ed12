/* Any number of profiles, added up. It grows with the number of distinct ops and sites, not
 * with the number of profiles. */
#ifndef MEMPROF_ANALYSIS_SUMMARY_H
#define MEMPROF_ANALYSIS_SUMMARY_H

#include "analysis/columns.h"
#include "analysis/devices.h"
#include "analysis/moments.h"
#include "analysis/rows.h"

struct process_row {
    const char *label, *path, *ending;
    GPtrArray *argv;
    uint32_t pid;
    int32_t rank;
    bool started, complete;
    int64_t wall_nanos;
    int64_t peak[PLACEMENTS], bytes[PLACEMENTS], live[PLACEMENTS];
    int64_t host_peak_error;  /* the true peak may be this much higher */
    int64_t unread_bytes;     /* and this much more, where mappings count by their resident bytes */
    struct resident resident; /* without its pin */
};

/* How ops are made into rows. */
enum op_grouping {
    OPS_BY_PATH,
    OPS_AT_A_GLANCE, /* by path, with nodes under their name scopes, and a row each for imports and the
                        interpreter */
    OPS_BY_TYPE,
    OPS_BY_SCOPE,
    OPS_BY_LINE,
    OPS_PLAIN, /* by site_plain_op, and with pools as plain memory: as format 1 has them */
};

struct summary {
    /* Set these before adding anything. */
    bool software_is_host;
    bool with_sites;
    /* If set, sites get no rows until summary_add_deferred, and the profiles are kept meanwhile. It is shown
     * each site that could have a row, and gives it a key. */
    uint64_t (*defer_site)(const struct summary *summary, const struct site *site);
    bool with_waste;
    bool without_sums; /* no row gets the figures of sites, for a caller that wants only the rest */
    /* If set, it is shown each site that is in the sums, with the op that it went to. */
    void (*see_site)(const struct site *site, const struct op_row *op, void *context);
    void *context;    /* for whichever of the two is set */
    bool as_format_1; /* without the estimates and the kinds of mapping that it lacks */
    bool mappings_by_resident_bytes;
    const char *only_op; /* with what is under it; NULL for all */
    unsigned depth;      /* of the op tree that views show; 0 for all */
    struct moments moments;
    bool per_step; /* sums are the mean of the steps after the first */
    enum op_grouping grouping;

    struct op_row root; /* the parent of the top ops; its inclusive figures are the totals */
    struct rows ops, sites, spaces, threads, kernels, driver_calls, pieces;
    struct device_list devices;
    GPtrArray *processes;
    struct process_row traces; /* has only the bytes of all the traces, which are no processes */
    GPtrArray *deferred;       /* struct deferred */
    GArray *waste;             /* struct waste, of every process of format 2 or later */
    GPtrArray *notes;          /* texts: what was not seen */

    /* The process that held the most, for what cannot be added up: timeline, steps, lifetimes. It is an empty
     * profile if there are only traces. */
    struct profile *main;
    const struct process_row *started, *highest[PLACEMENTS]; /* NULL if there are only traces */
    struct profile *at_highest[PLACEMENTS];
    struct profile *most_resident; /* NULL if none has figures for that */
    int64_t lost_bytes, lost_blocks, unreleased_objects;
    int64_t resident_host_peak; /* the highest, with mappings by their resident bytes */
    int64_t driver_peak, scoped_nanos, wall_nanos;
    const struct column *sorted_by; /* NULL before sorting, or by name */
    uint64_t sample_interval;
    uint32_t format;
    bool complete, any_running, has_traces, has_scopes, has_timing, host_unseen;
    bool has_calls, has_framework_ops, has_renamed_kernels, has_later_steps, has_only_op;
};

struct summary *summary_new(void);
void summary_free(struct summary *summary);
typedef struct summary Summary;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

/* Has the type of an inputs visitor. */
void summary_add(struct profile *profile, void *summary);

struct deferred_site {
    uint64_t key;
    const char *op; /* NULL if the site can have no row */
};

/* What a summary keeps of a profile, with one of those for each of its sites. */
struct deferred {
    struct adding *adding; /* private to summary_add.c */
    const GPtrArray *sites;
    struct deferred_site of_site[];
};

/* Adds a site to the row that the stack of `naming` names. */
void summary_add_deferred(const struct deferred *deferred, const struct site *site,
                          const struct site *naming);
void summary_free_deferred(void *deferred);

/* With `per_step`, sums are kept in this many parts of one until the summary is finished. */
enum { PER_STEP_SCALE = 1024 };

/* Call once, after the last profile. */
void summary_finish(struct summary *summary);

/* The peak of one placement: that of the process where it was highest. */
int64_t summary_peak(const struct summary *summary, unsigned placement);

/* Whether anything has a name that format 1 lacks, so that OPS_PLAIN would give other rows. */
static inline bool summary_has_names(const struct summary *summary)
{
    return summary->has_calls || summary->has_framework_ops || summary->has_renamed_kernels;
}

enum { MANY_STACKS = 50000 };

/* Importing a framework makes nearly a million stacks, of a hundred frames and more: gigabytes, as text. */
static inline bool summary_has_too_many_stacks(const struct summary *summary)
{
    return summary->has_calls && summary->main->sites->len > MANY_STACKS;
}

/* The HAS_ bits of analysis/columns.h that hold for all its tables. */
unsigned summary_has(const struct summary *summary);

/* For a summary `with_waste`: its waste under `only_op`, in the order of waste_of. */
GArray *summary_waste(const struct summary *summary);

/* Whether a site is under `only_op`. */
bool summary_takes(const struct summary *summary, const struct site *site);

/* Whether an op lies within `depth`. */
bool summary_shows_depth(const struct summary *summary, const struct op_row *op);

/* The main process's struct step_rows. Of `only_op`, only what was live is known, at the steps that were
 * kept. */
GPtrArray *summary_step_rows(const struct summary *summary);

#endif
