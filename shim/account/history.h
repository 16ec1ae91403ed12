/* What each site held at the step ends. */
#ifndef MEMPROF_ACCOUNT_HISTORY_H
#define MEMPROF_ACCOUNT_HISTORY_H

#include "ledger/ledger.h"

/* Records what a site held at the step ends since it last changed. Call before changing a site whose
 * step_seen is behind. The caller holds the account's lock. */
void history_catch_up(struct ledger_site *site);

/* Gives a site that has none a ledger_extra, if there is room. The caller holds the account's lock. */
void history_add_extra(struct ledger_site *site);

#endif
