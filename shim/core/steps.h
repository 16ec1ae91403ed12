/* Steps, and each site's history over them. The caller holds the store lock. */
#ifndef MEMPROF_CORE_STEPS_H
#define MEMPROF_CORE_STEPS_H

#include "ledger/ledger.h"

void steps_start(void);

/* Reports a boundary of one StepRule. It ends a step if that rule is in force, or outranks
 * the one in force. */
void steps_boundary(unsigned rule);

/* Ends the timed steps before `now`. Returns when the next one ends, or UINT64_MAX. */
uint64_t steps_advance_time(uint64_t now);

/* Records what a site held at the step ends since it last changed. Call before changing a
 * site whose step_seen is behind. */
void steps_catch_up(struct ledger_site *site);

#endif
