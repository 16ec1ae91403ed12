/* Who holds memory at one moment: the largest sites, and each space's total.
 *
 * Its cost follows the sites that hold much or have changed, and not all sites. The others are marked
 * SITE_UNLISTED. For all of this, the caller holds the account's lock. */
#ifndef MEMPROF_ACCOUNT_INVENTORY_H
#define MEMPROF_ACCOUNT_INVENTORY_H

#include "ledger/ledger.h"

void inventory_start(void);

/* Call before a site changes. */
void inventory_list_site(struct ledger_site *site);

/* The sites that the next one will have to read. */
size_t inventory_cost(void);

/* Writes one over the row `index`, or into a new row if that is 0. `heading` has its times and its kind.
 * Returns the row, or 0 if there is no room. */
uint32_t inventory_take(uint32_t index, struct ledger_inventory heading);

#endif
