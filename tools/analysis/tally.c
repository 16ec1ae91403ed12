#include "analysis/tally.h"

void tally_add_site(struct tally *tally, const struct profile *profile, const void *process, uint32_t site,
                    unsigned placement)
{
    const Memprof__Sites *sites = profile->data->sites;

    if (tally->process != process) {
        tally->process = process;
        memset(tally->process_at_peak, 0, sizeof tally->process_at_peak);
        memset(tally->process_peak, 0, sizeof tally->process_peak);
    }
    tally->allocs += (int64_t)sites->allocs[site];
    tally->live_allocs += (int64_t)sites->live_allocs[site];
    tally->bytes[placement][TEMP] += (int64_t)(sites->bytes[site] - sites->persistent_bytes[site]);
    tally->bytes[placement][PERSISTENT] += (int64_t)sites->persistent_bytes[site];
    tally->live[placement] += (int64_t)sites->live_bytes[site];

    tally->process_at_peak[placement] += (int64_t)sites->at_peak[site];
    tally->process_peak[placement] += (int64_t)sites->peak_bytes[site];
    tally->at_peak[placement] = MAX(tally->at_peak[placement], tally->process_at_peak[placement]);
    tally->peak_most[placement] = MAX(tally->peak_most[placement], tally->process_peak[placement]);
    tally->peak_least[placement] = MAX(tally->peak_least[placement], (int64_t)sites->peak_bytes[site]);
    if (site_space(profile, site)->placement == placement)
        tally->peak_least[placement] = MAX(tally->peak_least[placement], tally->at_peak[placement]);
}

void tally_add(struct tally *sum, const struct tally *part)
{
    sum->allocs += part->allocs;
    sum->live_allocs += part->live_allocs;
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        sum->bytes[p][TEMP] += part->bytes[p][TEMP];
        sum->bytes[p][PERSISTENT] += part->bytes[p][PERSISTENT];
        sum->live[p] += part->live[p];
        sum->at_peak[p] += part->at_peak[p];
        sum->peak_least[p] = MAX(sum->peak_least[p], part->peak_least[p]);
        sum->peak_most[p] += part->peak_most[p];
    }
}

void tally_cap_peak(struct tally *tally, unsigned placement, int64_t most)
{
    tally->peak_most[placement] = MAX(MIN(tally->peak_most[placement], most), tally->peak_least[placement]);
}

bool tally_peak_is_exact(const struct tally *tally)
{
    return both(tally->peak_most) ==
           MAX(tally->peak_least[PLACEMENT_HOST], tally->peak_least[PLACEMENT_ACCELERATOR]);
}
