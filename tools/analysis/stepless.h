/* Growth in a process that has no steps, such as a data loader's worker. It is told from the moments that
 * were kept, which are too few and too uneven to fail a rule on. */
#ifndef MEMPROF_ANALYSIS_STEPLESS_H
#define MEMPROF_ANALYSIS_STEPLESS_H

#include "analysis/outcome.h"

/* Call one of these for each process. */
void stepless_add(struct check *check, const struct profile *profile);
void stepless_note_warmup(struct check *check, const struct profile *with_steps);

/* Withholds the verdict if one of them kept rising beside the steps that were judged. */
void stepless_finish(struct check *check);

#endif
