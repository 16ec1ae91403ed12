/* What a profile could not see, in sentences. Every view shows them. */
#ifndef MEMPROF_ANALYSIS_NOTES_H
#define MEMPROF_ANALYSIS_NOTES_H

#include "model/profile.h"

/* Adds a text, unless it is there already. Past a limit, one more note says that the rest are left out. */
void note_once(GPtrArray *notes, const char *text);

/* Adds all that is missing from one profile. */
void notes_add(GPtrArray *notes, const struct profile *profile);

/* Those that compare the account with what the system says. */
void notes_add_about_memory(GPtrArray *notes, const struct profile *profile);

/* `gap` is a Gap, or one from a later memprof. */
const char *gap_text(const struct profile *profile, unsigned gap);

/* How the process ended, as the rest of a sentence about it: "was killed by SIGKILL". */
const char *ending_text(const struct profile *profile);

/* "20 steps, ended by a present". */
const char *steps_text(const struct profile *profile);

#endif
