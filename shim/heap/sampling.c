#include "heap/sampling.h"

#include "account/thread.h"
#include "base/options.h"

struct sampling sampling;

void sampling_start(void)
{
    sampling.active = options.host != HOST_EXACT;
    sampling.exact_from = options.host == HOST_OFF ? SIZE_MAX : options.sample_interval;
}

/* In (0, 1]. */
static double uniform(uint64_t bits)
{
    return (double)((hash_mix(hash_mix(0, bits), 0) >> 11) + 1) * 0x1p-53;
}

/* The shim does not link libm: the series of 2 atanh((m - 1) / (m + 1)), for m in (1/2, 1]. */
static double negative_log(double value)
{
    double sum = 0;

    while (value <= 0.5) {
        value *= 2;
        sum += 0.693147180559945;
    }

    double ratio = (1 - value) / (1 + value);
    double power = ratio;
    for (int odd = 1; odd < 24; odd += 2, power *= ratio * ratio)
        sum += 2 * power / odd;
    return sum;
}

/* 1 - exp(-x), for x up to 1. */
static double chance_of_hit(double x)
{
    double sum = 0;
    double term = -1;

    for (int n = 1; n < 16; n++) {
        term *= -x / n;
        sum += term;
    }
    return sum;
}

static size_t draw_distance(struct thread *thread)
{
    thread->random += 0x9e3779b97f4a7c15ULL;
    return (size_t)(negative_log(uniform(thread->random)) * (double)options.sample_interval) + 1;
}

/* No block that must be exact fits into the first part, so sampling_skips needs only one comparison. */
static void set_distance(size_t distance)
{
    guest.unsampled = min_u64(distance, sampling.exact_from);
    guest.unsampled_later = distance - guest.unsampled;
    guest.sampled_before = true;
}

bool sampling_takes(struct thread *thread, size_t size)
{
    if (options.host == HOST_OFF) {
        guest.unsampled = SIZE_MAX;
        return false;
    }
    if (size >= sampling.exact_from)
        return true;

    size_t distance = guest.sampled_before ? guest.unsampled + guest.unsampled_later : draw_distance(thread);
    bool taken = size >= distance;

    set_distance(taken ? draw_distance(thread) : distance - (size + !size));
    return taken;
}

struct weight sampling_weight(size_t size, uint64_t seed)
{
    if (size >= sampling.exact_from)
        return (struct weight){1, size};

    double blocks = 1 / chance_of_hit((double)(size + !size) / (double)options.sample_interval);
    double dither = 1 - uniform(seed);
    return (struct weight){(uint64_t)(blocks + dither), (uint64_t)(blocks * (double)size + dither)};
}

/* A slot that has ever been full stays so, which only costs look-ups. */
static void count(uint8_t *slot, int change)
{
    uint8_t seen = LOAD(*slot);

    while (seen != UINT8_MAX && !__atomic_compare_exchange_n(slot, &seen, (uint8_t)(seen + change), true,
                                                             __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

void sampling_count_block(const void *block, int change)
{
    count(sampling_stretch_of(block), change);
    count(sampling_fingerprint_of(block), change);
}
