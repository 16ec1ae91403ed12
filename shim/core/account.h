/* The account's life: started, restarted in a forked child, and closed. For process/. */
#ifndef MEMPROF_CORE_ACCOUNT_H
#define MEMPROF_CORE_ACCOUNT_H

#include "core/guest.h"

struct account {
    uint32_t incarnation; /* rises in each forked child */
    uint32_t site_base;   /* a site's number less its row; see site_numbered */
    uint32_t pid;
    uintptr_t first_descriptor; /* pthread_self() of the thread that the kernel started */
};

extern struct account account;

/* Defined in process/, which alone knows about files. It is called by the first hook to
 * run in a process, and must call store_open. False to record nothing in this process. */
bool account_open_ledger(bool forked);

/* Whether the account is this very process's, and not that of a parent that it was forked
 * or vforked from. */
bool account_belongs_to_caller(void);

/* Whether it is, and is recording. */
bool account_is_open(void);

/* For fork's child handler, where the kernel does not wipe the gate. */
void account_forked(void);

/* Call after dlclose. */
void account_modules_changed(void);

/* Brings the clocks and the timeline up to now. The caller holds the store lock. */
void account_catch_up(void);

/* Makes other threads wait at their next hook, and waits briefly for those that are moving
 * a block. The caller must be UNRECORDED. */
void account_hold_threads(void);

/* Lets them go on, unrecorded from now on. */
void account_close(void);

#endif
