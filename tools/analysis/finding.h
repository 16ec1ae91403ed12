/* What `memprof check` has to say. */
#ifndef MEMPROF_ANALYSIS_FINDING_H
#define MEMPROF_ANALYSIS_FINDING_H

#include "model/profile.h"

enum finding_kind {
    FINDING_LEAK,
    FINDING_GROWTH,
    FINDING_BUDGET,
    FINDING_REGRESSION,
    FINDING_DEVICE,
    /* These never fail a rule. */
    FINDING_KEPT,
    FINDING_DRIVER_GROWTH,
    FINDING_SMALL_GROWTH,
    FINDING_DOUBTFUL_LEAK,
    FINDING_HELPER_LEAK,
    FINDING_RUNTIME_LEAK,
    FINDING_NO_VERDICT,
    FINDING_REMARK,
    FINDING_KINDS,
};

/* A process that runs only the system's code, with no device or scope, is likely a shell or a tool that the
 * program under test relies on. */
enum whose { IN_SUBJECT, IN_SYSTEM_PROGRAM, IN_WRAPPER, PROCESS_KINDS };

enum { SERIES_POINTS = 32 };

/* Texts that do not apply are empty, and stacks NULL. */
struct finding {
    enum finding_kind kind;
    const char *message; /* one sentence that says it all */
    const char *api, *object, *name, *op;
    const char *plain_op; /* see site_plain_op */
    int64_t count, bytes;
    const struct stack *stack;
    const struct frame *line; /* the user's innermost interpreted frame, or NULL */
    const char *process;
    uint32_t pid;
    int32_t rank;

    /* A leak. */
    bool indirect, long_lived, mapped;
    bool is_users;             /* some of it is not a runtime's own */
    const struct stack *held;  /* where the storage that it keeps alive was made */
    const struct stack *owner; /* where its unreleased owner was, or the lost block that it hangs from */
    const char *owner_object;
    const struct stack *retains[RETAIN_LIMIT];
    enum whose whose;

    double bytes_per_step, objects_per_step;
    bool is_dwarfed;      /* by other growth of its line and op, as a tensor's header is by its data */
    bool is_timed_import; /* steps are by the clock, so they began before the program's work */
    int64_t series[SERIES_POINTS]; /* what it held at evenly spaced steps: bytes, or with none, objects */
    unsigned placement;
    int64_t limit;
    const char *rising_op; /* of a regression whose stack is that of the site that rose most; else NULL */
};

/* `profile` may be NULL, for one that is about the whole run. */
struct finding *finding_new(enum finding_kind kind, const struct profile *profile, const char *message);

/* One about a site's allocations. */
struct finding *finding_at_site(enum finding_kind kind, const struct profile *profile,
                                const struct site *site);

const char *finding_kind_text(enum finding_kind kind);

/* What to do about it, or NULL. */
const char *finding_advice(const struct finding *finding);

struct labelled_stack {
    const char *label;
    const struct stack *stack;
};

enum { FINDING_STACK_LIMIT = RETAIN_LIMIT + 3 };

/* Fills `stacks` with those that it has, and returns their number. */
size_t finding_stacks(const struct finding *finding, struct labelled_stack stacks[FINDING_STACK_LIMIT]);

/* Its op, and its line if it has one: "aten::softmax at train.py:45". */
const char *finding_source(const struct finding *finding);

/* "2 OpenCL events", "1 host block named \"x\"". */
const char *finding_subject(const struct finding *finding);

enum whose profile_whose(const struct profile *profile);

/* Each adds findings about one process to an array. */
void find_leaks(const struct profile *profile, bool host, bool device, GPtrArray *found);

/* The steps that a growth verdict needs. A `warmup` below 0 is the first quarter. */
uint64_t growth_steps_needed(int64_t warmup);
struct rules;
void find_growth(const struct profile *profile, const struct rules *rules, GPtrArray *found);

#endif
