/* The account's life: started, restarted in a forked child, and closed. For process/. */
#ifndef MEMPROF_ACCOUNT_ACCOUNT_H
#define MEMPROF_ACCOUNT_ACCOUNT_H

#include "account/enter.h"

/* The first hook to run in a process starts the account, which knows neither files nor what is counted
 * in it. Its owner supplies those steps. If one returns false, nothing is recorded in this process. */
struct account_owner {
    void (*forked)(void);             /* first, in each forked child, whether or not it will record */
    bool (*open_ledger)(bool forked); /* must call store_open */
    bool (*start_parts)(void);        /* last; must call places_start */
};

/* Defines the one owner, from its fields. */
#define ACCOUNT_OWNER(...)                                                                              \
    __attribute__((used, section("memprof_owner"))) static const struct account_owner account_owner = { \
        __VA_ARGS__}

/* Whether the account is this very process's, and not that of a parent that it was forked
 * or vforked from. */
bool account_belongs_to_caller(void);

/* Whether it is, and is recording. */
bool account_is_open(void);

/* For fork's child handler, where the kernel does not wipe the epoch. */
void account_forked(void);

/* Call after dlclose. */
void account_modules_changed(void);

/* Whether the ledger, and the ops, sites and timeline in it, are. The caller holds the account's lock. */
bool account_is_valid(void);

/* Makes other threads wait at their next hook, and waits briefly for those that are moving
 * a block. The caller must be UNRECORDED. */
void account_hold_threads(void);

/* Lets them go on, unrecorded from now on. */
void account_close(void);

#endif
