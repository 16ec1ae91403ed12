/* Heap sites that have had one block, under a stack that was new to the process. A framework's import makes
 * nearly a million, so each has a small row until it needs a site's: for a second block, a longer history, or
 * because another row refers to it. It is then *promoted*. The figures are the same either way. */
#ifndef MEMPROF_ACCOUNT_SINGLES_H
#define MEMPROF_ACCOUNT_SINGLES_H

#include "account/sites.h"

/* Their numbers count down, from below those of the process's ancestors. */
INLINE uint32_t single_index_of(uint32_t number)
{
    return (1U << SITE_BITS) - account.single_base - number;
}

/* Whether it is the number of one of this process's. */
INLINE bool number_is_single(uint32_t number)
{
    return single_index_of(number) - 1 < store_count(TABLE_SINGLE) - 1;
}

/* For a reader that needs only the kind of a block's site: its space, its keeper and such. NULL for a block
 * that was inherited from a parent process. */
INLINE const struct ledger_site *site_kind_numbered(uint32_t number)
{
    const struct ledger_site *site = site_numbered(number);

    return site ? site : number_is_single(number) ? &ledger_single_kind : NULL;
}

/* For a new ledger. */
void singles_start(void);

/* The next four take the account's lock, and leave the thread's totals to the caller. */

/* The number of a new one, which counts a block of this size; or 0 if the key is to have a site. Its stack
 * must be new, so they lie in the order of their stacks and are found by those. */
uint32_t single_add(const struct site_key *key, size_t size);

/* The row of the site that takes the place of this key's single; 0 if it has had none, or there is no room.
 */
uint32_t single_promote_for(const struct site_key *key);

/* Counts on the single and returns NULL, or returns the site on which the caller must count instead. */
struct ledger_site *single_count_freed(const struct thread *thread, const struct block *block);

/* The usual case of that, for a block that is plainly temp. The timeline is the caller's to change too.
 * False, with nothing changed, if it is not that case. */
bool single_count_temp_freed(uint32_t number);

/* See site_slot_count. 0 for an inherited block's number. */
uint32_t site_slot_of(uint32_t number);

#endif
