/* Telling a code object from an earlier one that had its address. */
#ifndef MEMPROF_NAMES_PYTHON_CODES_H
#define MEMPROF_NAMES_PYTHON_CODES_H

#include "names/python/layout.h"

extern struct python_codes {
    uint64_t freed; /* how many have been */
    /* Before 3.12 a code object has no version, and a new one often has an old one's address and strings'
     * addresses. So we count the frees at each address. Addresses that share a slot only cost a look-up. */
    uint32_t generations[1 << 12];
} CACHE_ALIGNED python_codes;

/* Starts to count the frees. Call once, when the layout has been chosen. */
void python_codes_watch(void);

INLINE uint32_t *python_generation_of(const void *code)
{
    return &python_codes.generations[((uintptr_t)code >> 4) % COUNT_OF(python_codes.generations)];
}

/* Stands for a live code object, and no other. */
INLINE uint64_t python_code_key(const void *code)
{
    uint64_t version = python_layout.code_version ? PYTHON_FIELD(uint32_t, code, python_layout.code_version)
                                                  : LOAD(*python_generation_of(code));

    return hash_mix((uintptr_t)code, version << 32);
}

#endif
