/* This process's own ledger: its memory, its file and its strings. Rows never move, so any thread may
 * read one whose index it has. */
#ifndef MEMPROF_LEDGER_STORE_H
#define MEMPROF_LEDGER_STORE_H

#include "base/lock.h"
#include "ledger/ledger.h"

extern struct ledger store;

/* site_row(index), op_row(index) and so on. */
#define ROW_GETTER(id, row, limit)                                                 \
    static inline struct ledger_##row *row##_row(uint32_t index)                   \
    {                                                                              \
        return ledger_row(&store, TABLE_##id, index, sizeof(struct ledger_##row)); \
    }
LEDGER_TABLES(ROW_GETTER)
#undef ROW_GETTER

static inline uint32_t store_count(enum ledger_table table)
{
    return ACQUIRE(store.header->counts[table]);
}

static inline bool store_has_no_sites(void)
{
    return store_count(TABLE_SITE) == 1 && store_count(TABLE_SINGLE) == 1;
}

/* Starts an empty ledger in the new, empty file `fd`, which is at `path`. The descriptor
 * stays the caller's. With fd < 0, or once the file cannot grow, the ledger goes on in plain
 * memory. A forked child's inherited ledger is unmapped. False if there is no memory at all. */
bool store_open(int fd, const char *path);

/* Why the ledger left its file, as -errno; 0 while it has not. */
int store_detach_reason(void);

/* Whether that is the inode of the ledger's file. */
bool store_has_inode(uint64_t inode);

/* Makes the file recognizable to readers. Call once the header is filled. */
void store_seal(void);

/* Appends a copy of `row` and returns its index. If the table cannot grow, returns 0 and
 * notes GAP_NO_MEMORY. The caller holds the lock that guards the table. */
uint32_t store_add(enum ledger_table table, const void *row);

/* The same in two steps, between which the caller fills the row. A copy of one that was just written field by
 * field would stall. The first gives NULL if the table cannot grow, and the second the row's index. */
void *store_reserve(enum ledger_table table);

static inline uint32_t store_publish(enum ledger_table table)
{
    uint32_t index = store.header->counts[table];

    PUBLISH(store.header->counts[table], index + 1);
    return index;
}

/* For a table that is a tree, where a new branch's rows are appended in a run. The index of `row` if it can
 * directly follow its parent, which then needs no search; else 0. It is added if that place is free. */
INLINE uint32_t store_after_parent(enum ledger_table table, uint32_t parent, const void *row, size_t size)
{
    uint32_t index = parent + 1;

    ASSERT(parent < store_count(table));
    ASSUME(index);
    if (index == store_count(table))
        return store_add(table, row);
    return memcmp(ledger_row(&store, table, index, size), row, size) == 0 ? index : 0;
}

bool store_has_room(enum ledger_table table);

/* Interns a string, cut to TEXT_LIMIT. NULL, "" and failure give 0. */
uint32_t store_text(const char *text);

/* The index that `text` has if it was interned already, else 0. */
uint32_t store_find_text(const char *text);

static inline const char *store_text_at(uint32_t index)
{
    return text_row(index)->bytes;
}

/* Says that the profile lacks something, as a Gap. Takes no lock. */
void store_note_gap(unsigned gap);

/* Whether every table is within its limit, and has a chunk for each row. */
bool store_is_valid(void);

#endif
