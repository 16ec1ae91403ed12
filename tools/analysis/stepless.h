/* Growth where there are no steps: in a data loader's worker, or in an evaluation after the training. The
 * signs of it are too weak to fail a rule on, and withhold the verdict. */
#ifndef MEMPROF_ANALYSIS_STEPLESS_H
#define MEMPROF_ANALYSIS_STEPLESS_H

#include "analysis/outcome.h"

/* Call one of these for each process. */
void stepless_add(struct check *check, const struct profile *profile);
void stepless_note_warmup(struct check *check, const struct profile *with_steps);

/* For a model that is also called outside the steps. */
void stepless_check_other_calls(struct check *check, const struct profile *with_steps);

/* For the processes that kept rising beside the steps that were judged. */
void stepless_finish(struct check *check);

#endif
