/* The bounded trace of scopes and device work. */
#ifndef MEMPROF_ACCOUNT_SPANS_H
#define MEMPROF_ACCOUNT_SPANS_H

#include "ledger/layout.h"

void spans_start(void);

/* The caller holds the account's lock. */
void spans_offer(const struct ledger_span *span);

#endif
