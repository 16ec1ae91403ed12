/* MEMPROF_HOST=sample: Poisson sampling by bytes. A block of s bytes is recorded with
 * probability p = 1 - exp(-s / interval) and counted as 1 / p blocks, so sums are unbiased.
 * Blocks of at least the interval are always recorded, as themselves. */
#ifndef MEMPROF_HEAP_SAMPLING_H
#define MEMPROF_HEAP_SAMPLING_H

#include "account/guest.h"

enum { SAMPLE_STRETCHES = 1 << 14, SAMPLE_FINGERPRINTS = 1 << 16 };

extern struct sampling {
    bool active;       /* some blocks go unrecorded */
    size_t exact_from; /* blocks of this size never do */
    /* How many recorded blocks start in each KiB, and have each hash, so that most frees need no
     * look-up. The first table stays in the cache; the second catches what it lets through. */
    uint8_t in_stretch[SAMPLE_STRETCHES], with_fingerprint[SAMPLE_FINGERPRINTS];
} sampling;

struct weight {
    uint64_t count;
    uint64_t bytes;
};

void sampling_start(void);

/* True if this allocation is passed over. Call once for each. */
INLINE bool sampling_skips(size_t size)
{
    if (UNLIKELY(size >= guest.unsampled))
        return false;
    guest.unsampled -= size + !size;
    return true;
}

INLINE uint8_t *sampling_stretch_of(const void *block)
{
    return &sampling.in_stretch[((uintptr_t)block >> 10) % SAMPLE_STRETCHES];
}

INLINE uint8_t *sampling_fingerprint_of(const void *block)
{
    return &sampling.with_fingerprint[hash_mix(0, (uintptr_t)block) % SAMPLE_FINGERPRINTS];
}

/* While sampling: false if the block is certain not to be recorded. */
INLINE bool sampling_may_hold(const void *block)
{
    return UNLIKELY(LOAD(*sampling_stretch_of(block))) && LOAD(*sampling_fingerprint_of(block));
}

/* True if the block is certain not to be recorded. */
INLINE bool sampling_skipped(const void *block)
{
    return sampling.active && !sampling_may_hold(block);
}

/* For an allocation that was not skipped: says whether it is a sample after all, and renews
 * the thread's distance to the next. */
bool sampling_takes(struct thread *thread, size_t size);

/* What a recorded block stands for. The same arguments always give the same weight. */
struct weight sampling_weight(size_t size, uint64_t seed);

/* Counts a recorded block in, with 1, or out, with -1. */
void sampling_count_block(const void *block, int change);

#endif
