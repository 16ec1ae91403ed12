/* Device work, as the rest of core/ sees it. The back ends' side is in backend.h. */
#ifndef MEMPROF_CORE_WORK_H
#define MEMPROF_CORE_WORK_H

#include "ledger/layout.h"

void work_start(void);

/* Offers a span to the bounded trace. The caller holds the store lock. */
void work_keep_span(const struct ledger_span *span);

/* Interns the name of an object, kernel or label. Past a limit on new names, returns 0.
 * The caller holds the store lock. */
uint32_t limited_name(const char *name);

#endif
