/* Judging a run by a set of rules. */
#ifndef MEMPROF_ANALYSIS_CHECK_H
#define MEMPROF_ANALYSIS_CHECK_H

#include "analysis/rules.h"

enum outcome { OUTCOME_PASS, OUTCOME_FAIL, OUTCOME_INCOMPLETE };

struct check {
    const struct rules *rules;
    struct summary *summary;
    GPtrArray *findings; /* what fails a rule, root causes first */
    GPtrArray *notes;    /* the rest, as findings too */
    enum outcome outcome;

    bool has_subject;
    unsigned leak_verdicts, growth_verdicts, without_exit_handlers;
    unsigned excesses, regressions; /* the findings with a limit, and those of them from the baseline */
    uint64_t most_steps;
    GHashTable *programs;
};

/* The summary is the caller's, and empty. */
void check_start(struct check *check, const struct rules *rules, struct summary *summary);

/* Has the type of an inputs visitor. */
void check_add(struct profile *profile, void *check);

/* Adds a note that leaves the outcome alone. The same text is added only once. */
void check_remark(struct check *check, const char *text);

/* Says why some rule cannot be judged. */
void check_lacks(struct check *check, const char *reason);

/* Finishes the summary too. */
void check_finish(struct check *check);
void check_clear(struct check *check);

/* The rules that are about the whole run, for check_finish. */
void check_budgets(struct check *check);
void check_baseline(struct check *check);
void check_devices(struct check *check);

const char *outcome_text(enum outcome outcome);

#endif
