/* What an interpreter or a framework loses by itself, which its user cannot mend. */
#ifndef MEMPROF_ANALYSIS_RUNTIMES_H
#define MEMPROF_ANALYSIS_RUNTIMES_H

#include "model/profile.h"

/* More than this is no bookkeeping of theirs, but likely an object of the user's that an extension let go of.
 */
enum { RUNTIME_LEAK_LIMIT = 64 << 10 };

/* Whether such code lost these host blocks once, at import or at first use. */
bool leak_is_runtimes(const struct profile *profile, const struct leak *leak);

#endif
