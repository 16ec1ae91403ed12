/* Heap sites that have had one block. A framework's import makes nearly a million, so each has a small row
 * until it needs a site's: for a second block, a longer history, or because another row refers to it. It is
 * then *promoted*. The figures are the same either way. */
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

/* The number of a new one, or 0 if this key is to have a site. It and the next two take the account's lock.
 */
uint32_t single_add(struct site_key key);

/* Each counts on the single and returns NULL, or returns the site on which the caller must count instead. The
 * thread's totals are the caller's to change. */
struct ledger_site *single_count_allocated(uint32_t number, size_t size);
struct ledger_site *single_count_freed(const struct thread *thread, const struct block *block);

/* A slot is a site's or a single's place in an array that has room for both. This is how many there are. */
uint32_t site_slot_count(void);

/* 0 for an inherited block's number. */
uint32_t site_slot_of(uint32_t number);

/* The site's row, or 0 if there is no room to promote it. The caller holds the account's lock. */
uint32_t site_row_in_slot(uint32_t slot);

#endif
