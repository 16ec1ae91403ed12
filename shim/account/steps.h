/* The run in steps. The caller holds the account's lock. */
#ifndef MEMPROF_ACCOUNT_STEPS_H
#define MEMPROF_ACCOUNT_STEPS_H

#include "ledger/ledger.h"

void steps_start(void);

/* Whether no higher StepRule is in force. Needs no lock. */
bool steps_heed(unsigned rule);

/* Whether a boundary of this StepRule ends a step. One that outranks the rule in force takes its place. */
bool steps_take_rule(unsigned rule);

void steps_end(uint32_t count, uint64_t now);

/* Ends the timed steps before `now`. Returns when the next one ends, or UINT64_MAX. */
uint64_t steps_advance_time(uint64_t now);

#endif
