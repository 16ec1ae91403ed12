/* The shim's lower layers, linked directly so that the sanitizers can watch them. Addresses are made up: the
 * account never reads a block. */
#ifndef MEMPROF_UNIT_SHIM_UNITS_H
#define MEMPROF_UNIT_SHIM_UNITS_H

#include "account/account.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* Each runs the tests of one file, and returns how many failed. */
int test_base(void);
int test_account(void);
int test_calls(void);
int test_heap(void);
int test_objects(void);
int test_mappings(void);
int test_memos(void);
int test_packed(void);

static inline uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return *seed >> 33;
}

#endif
