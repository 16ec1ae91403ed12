/* What an interpreter or a framework loses by itself, which its user cannot mend. */
#ifndef MEMPROF_ANALYSIS_RUNTIMES_H
#define MEMPROF_ANALYSIS_RUNTIMES_H

#include "model/profile.h"

/* Whether such code lost these host blocks once, at import or at first use. */
bool leak_is_runtimes(const struct profile *profile, const struct leak *leak);

#endif
