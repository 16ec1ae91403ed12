/* What is known of interpreters' and frameworks' own memory, above all what their users cannot mend. */
#ifndef MEMPROF_ANALYSIS_RUNTIMES_H
#define MEMPROF_ANALYSIS_RUNTIMES_H

#include "model/profile.h"

/* More than this is no bookkeeping of theirs, but likely an object of the user's that an extension let go of.
 */
enum { RUNTIME_LEAK_LIMIT = 64 << 10 };

/* Whether such code lost these host blocks once, at import or at first use. */
bool leak_is_runtimes(const struct profile *profile, const struct leak *leak);

/* Whether the site is of a framework's cache that fills, over some hundred steps, to under that limit. */
bool site_is_runtimes_cache(const struct site *site);

/* Whether its blocks are nodes of PyTorch's autograd graph. */
bool stack_builds_autograd_graph(const struct stack *stack);

bool stack_is_in_tensorflow(const struct stack *stack);

#endif
