/* The rules about a whole run: budgets, a baseline, and where the work ran. The summary must be finished. */
#ifndef MEMPROF_ANALYSIS_LIMITS_H
#define MEMPROF_ANALYSIS_LIMITS_H

#include "analysis/outcome.h"

/* But this is for each profile, before any summary has it. */
void budgets_note_untouched(struct check *check, const struct profile *profile);

void check_budgets(struct check *check);
void check_baseline(struct check *check);
void check_devices(struct check *check);

#endif
