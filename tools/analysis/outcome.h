/* A check in progress, and what any rule can say about it. */
#ifndef MEMPROF_ANALYSIS_OUTCOME_H
#define MEMPROF_ANALYSIS_OUTCOME_H

#include "analysis/rules.h"

enum outcome { OUTCOME_PASS, OUTCOME_FAIL, OUTCOME_INCOMPLETE };

/* Of a process with no steps. */
struct rise {
    struct finding finding;
    uint64_t end_unix_nanos;
};

/* The bytes of a killed process's mappings that were not resident at its last reading. */
struct untouched {
    const char *op, *plain_op;
    int64_t bytes;
};

struct check {
    const struct rules *rules;
    struct summary *summary;
    struct summary
        *plain; /* the same with OPS_PLAIN, for limits that were written for those names; may be NULL */
    GPtrArray *findings; /* what fails a rule, root causes first */
    GPtrArray *notes;    /* the rest, as findings too */
    enum outcome outcome;

    bool has_subject;
    unsigned leak_verdicts[PROCESS_KINDS], growth_verdicts, without_exit_handlers;
    unsigned excesses, regressions; /* the findings with a limit, and those of them from the baseline */
    uint64_t most_steps;
    GHashTable *programs;
    GArray *rises, *untouched;
    unsigned without_steps;   /* processes that are no shell or system tool */
    uint64_t warm_unix_nanos; /* when the first warm-up ended */
};

/* Adds a note that leaves the outcome alone. The same text is added only once. */
void check_remark(struct check *check, const char *text);

/* Says why some rule cannot be judged. */
void check_lacks(struct check *check, const char *reason);

const char *outcome_text(enum outcome outcome);

#endif
