/* The short form of a large profile's columns, for its writer and its reader. Profile.shortened describes it.
 */
#ifndef MEMPROF_ENCODE_SHORTENED_H
#define MEMPROF_ENCODE_SHORTENED_H

#include "base/compiler.h"

/* A smaller profile keeps its plain columns, which any protobuf reader shows as they are. */
enum { SHORTENED_ABOVE_SITES = 50000 };

/* A number under this stands for repeats of the value before. */
enum { MOST_REPEATS = 32 };

/* The number for a value that differs from the one before. */
INLINE uint64_t shortened_number(uint64_t value, uint64_t before, bool is_index)
{
    uint64_t is_fall = value < before;

    if (!is_index)
        return MOST_REPEATS + value;
    /* 2 * rise - 2, or 2 * fall - 1, with no branch. */
    return MOST_REPEATS + ((2 * (value - before) - 2 + 2 * is_fall) ^ -is_fall);
}

/* Its inverse. */
INLINE uint64_t shortened_value(uint64_t number, uint64_t before, bool is_index)
{
    uint64_t rest = number - MOST_REPEATS;

    if (!is_index)
        return rest;
    return rest % 2 ? before - rest / 2 - 1 : before + rest / 2 + 1;
}

#endif
