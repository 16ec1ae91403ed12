/* Whether all that the rules need was seen. Where it was not, there is no verdict. */
#ifndef MEMPROF_ANALYSIS_COVERAGE_H
#define MEMPROF_ANALYSIS_COVERAGE_H

#include "analysis/outcome.h"
#include "model/census.h"

void require_records(struct check *check, const struct profile *profile);

/* For a process that left no profile. Has the type of an inputs' `miss`. */
void check_miss(const struct absentee *absentee, void *check);

#endif
