#include "analysis/tally.h"

static void raise_to(int64_t *figure, int64_t value)
{
    *figure = MAX(*figure, value);
}

static void add_peaks(struct tally *tally, const struct site *site, const void *process, unsigned p)
{
    if (tally->process != process) {
        tally->process = process;
        memset(tally->process_at_peak, 0, sizeof tally->process_at_peak);
        memset(tally->process_peak, 0, sizeof tally->process_peak);
    }
    raise_to(&tally->of[AT_PEAK][p], tally->process_at_peak[p] += site->at_peak);
    raise_to(&tally->of[PEAK_MOST][p], tally->process_peak[p] += site->peak_bytes);
    raise_to(&tally->of[PEAK_LEAST][p], site->peak_bytes);
    if (site->space->placement == p)
        raise_to(&tally->of[PEAK_LEAST][p], tally->of[AT_PEAK][p]);
}

void tally_add_site(struct tally *tally, const struct site *site, const void *process, unsigned placement)
{
    tally->of[ALLOCS][placement] += site->allocs;
    tally->of[LIVE_ALLOCS][placement] += site->live_allocs;
    tally->of[TEMP][placement] += site->bytes - site->persistent_bytes;
    tally->of[PERSISTENT][placement] += site->persistent_bytes;
    tally->of[OUTPUT][placement] += site->output_bytes;
    tally->of[LIVE][placement] += site->live_bytes;
    tally->of[RESIDENT][placement] += site->resident ? site->resident->live_bytes : 0;
    tally->of[HELD][placement] += site->held_bytes;
    tally->of[HELD_ALLOCS][placement] += site->held_allocs;
    add_peaks(tally, site, process, placement);
}

void tally_add(struct tally *sum, const struct tally *part)
{
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        for (enum figure figure = 0; figure < SUMMED_FIGURES; figure++)
            sum->of[figure][p] += part->of[figure][p];
        raise_to(&sum->of[PEAK_LEAST][p], part->of[PEAK_LEAST][p]);
    }
}

void tally_cap_peak(struct tally *tally, unsigned placement, int64_t most)
{
    int64_t *peak = &tally->of[PEAK_MOST][placement];

    *peak = MAX(MIN(*peak, most), tally->of[PEAK_LEAST][placement]);
}

int64_t tally_bytes_in(const struct tally *tally, unsigned placement)
{
    return tally_in(tally, TEMP, placement) + tally_in(tally, PERSISTENT, placement);
}

bool tally_peak_is_exact(const struct tally *tally)
{
    const int64_t *least = tally->of[PEAK_LEAST];

    return tally_of(tally, PEAK_MOST) == MAX(least[PLACEMENT_HOST], least[PLACEMENT_ACCELERATOR]);
}
