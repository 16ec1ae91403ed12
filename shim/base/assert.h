/* What must hold. A build with MEMPROF_DEBUG checks it, and aborts; any other compiles it and leaves it out.
 * Assert only on the shim's own state, never on what the program passes in. */
#ifndef MEMPROF_BASE_ASSERT_H
#define MEMPROF_BASE_ASSERT_H

#include "base/compiler.h"

#ifdef MEMPROF_DEBUG
enum { ASSERTING = 1 };
#else
enum { ASSERTING = 0 };
#endif

_Noreturn void assertion_failed(const char *condition, const char *file, int line);

#define ASSERT(condition) \
    (ASSERTING && UNLIKELY(!(condition)) ? assertion_failed(#condition, __FILE__, __LINE__) : (void)0)

#endif
