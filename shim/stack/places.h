/* What is known about each return address: its row in the ledger and its frame rule.
 * Each is learned once; finding it again takes no lock. */
#ifndef MEMPROF_STACK_PLACES_H
#define MEMPROF_STACK_PLACES_H

#include "base/loaded.h"
#include "stack/cfi.h"

/* A location is a row of the ledger, with these flags above it. */
enum {
    LOCATION_ROW_MASK = (1 << 24) - 1,
    LOCATION_IN_DRIVER = 1 << 24,
    LOCATION_IN_LINKER = 1 << 25,
    LOCATION_IN_LIBC = 1 << 26,
    LOCATION_IN_SHIM = 1 << 27, /* has no row, and is left out of stacks */
    LOCATION_IN_ALLOCATOR = 1 << 28,
};

union place {
    struct {
        uint32_t location;
        struct frame_rule rule;
    };
    uint64_t word;
};

struct place_entry {
    uintptr_t address;
    uint64_t word;
};

struct place_table {
    size_t mask;
    size_t count;
    struct place_entry entries[];
};

extern struct place_table *places;

/* Gives LOCATION_IN_DRIVER, LOCATION_IN_ALLOCATOR or 0. Called once for each module that a stack passes
 * through, with the lock of stacks held. */
typedef uint32_t module_test(const struct loaded *module);

/* Forgets everything, for a new ledger. False if there is no memory. */
bool places_start(module_test *flags_of);

/* Takes the lock of stacks. */
union place places_learn(uintptr_t return_address);

static inline size_t places_home(const struct place_table *table, uintptr_t return_address)
{
    return hash_mix(0, return_address) & table->mask;
}

/* The rule is RULE_UNKNOWN if the address has to be learned. */
INLINE union place places_peek(const struct place_table *table, uintptr_t return_address)
{
    for (size_t slot = places_home(table, return_address);; slot = (slot + 1) & table->mask) {
        uintptr_t address = ACQUIRE(table->entries[slot].address);

        if (LIKELY(address == return_address))
            return (union place){.word = LOAD(table->entries[slot].word)};
        if (!address)
            return (union place){.rule.kind = RULE_UNKNOWN};
    }
}

INLINE void places_prefetch(uintptr_t return_address)
{
    const struct place_table *table = ACQUIRE(places);

    PREFETCH(&table->entries[places_home(table, return_address)]);
}

static inline union place places_find(uintptr_t return_address)
{
    union place place = places_peek(ACQUIRE(places), return_address);
    return place.rule.kind == RULE_UNKNOWN ? places_learn(return_address) : place;
}

/* Forgets the addresses of modules that are no longer loaded, since others will reuse
 * them. Returns whether there were any. */
bool places_forget_unloaded(void);

#endif
