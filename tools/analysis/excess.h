/* A figure that is over its limit, be that a budget or a baseline's figure. */
#ifndef MEMPROF_ANALYSIS_EXCESS_H
#define MEMPROF_ANALYSIS_EXCESS_H

#include "analysis/outcome.h"

/* Only so many of a check's excesses get a stack, since each costs a pass over the sites. */
enum { LOCATED_LIMIT = 100 };

/* Adds the finding to the check, and leaves its message to the caller. `op` is empty for the totals. */
struct finding *excess_add(struct check *check, enum finding_kind kind, const char *op, unsigned placement,
                           int64_t bytes, int64_t limit);

/* How far sampling may have moved a figure of `bytes`. */
int64_t allowed_for_sampling(const struct summary *summary, unsigned placement, int64_t bytes);

#endif
