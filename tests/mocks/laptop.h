/* The two GPUs that both mock drivers present, each in its own order. */
#ifndef LAPTOP_H
#define LAPTOP_H

#include <stdint.h>

enum { INTEGRATED, DISCRETE };

static const struct {
    const char *name;
    uint8_t uuid[16];
    uint32_t bus;
    uint64_t memory;
} laptop[] = {
    [INTEGRATED] = {"Mock Integrated",
                    {0x11, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
                    0,
                    2ULL << 30},
    [DISCRETE] = {"Mock Discrete", {0xdd, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, 1, 8ULL << 30},
};

#endif
