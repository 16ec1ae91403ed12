/* Judging a run by a set of rules. */
#ifndef MEMPROF_ANALYSIS_CHECK_H
#define MEMPROF_ANALYSIS_CHECK_H

#include "analysis/outcome.h"

/* The summary is the caller's, and empty. */
void check_start(struct check *check, const struct rules *rules, struct summary *summary);

/* Has the type of an inputs visitor. */
void check_add(struct profile *profile, void *check);

/* Finishes the summary too. */
void check_finish(struct check *check);
void check_clear(struct check *check);

#endif
