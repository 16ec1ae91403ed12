/* A profile as it is if software devices count as the host. */
#include "model/profile.h"

static void move_part(int64_t figures[PLACEMENTS + 1])
{
    figures[PLACEMENT_HOST] += figures[SOFTWARE_PART];
    figures[PLACEMENT_ACCELERATOR] -= figures[SOFTWARE_PART];
}

/* The tags of the two kinds of device are not kept apart. Where a run has both, the hardware gets the
 * persistent bytes first. */
static void move_timeline(struct timeline *timeline)
{
    uint64_t *host = timeline->persistent[PLACEMENT_HOST];
    uint64_t *accelerator = timeline->persistent[PLACEMENT_ACCELERATOR];

    memcpy(timeline->high, timeline->high_if_software_is_host, sizeof timeline->high);
    for (size_t i = 0; i < timeline->count; i++) {
        uint64_t staying = MIN(accelerator[i], timeline->high[PLACEMENT_ACCELERATOR][i]);

        host[i] = MIN(host[i] + accelerator[i] - staying, timeline->high[PLACEMENT_HOST][i]);
        accelerator[i] = staying;
    }
}

/* If the peak is still the host's own, software devices held nothing then. */
static void move_shares(const struct profile *profile, const GPtrArray *sites)
{
    const struct process *process = &profile->process;
    bool has_own_peak = process->peak_if_software_is_host[PLACEMENT_HOST] > process->peak[PLACEMENT_HOST];

    EACH_POINTER(struct site, site, sites)
        if (space_placement(site->space, true) == PLACEMENT_HOST &&
            (has_own_peak || site->space->placement != PLACEMENT_HOST))
            site->at_peak = site->at_software_peak;
}

void profile_count_software_as_host(struct profile *profile)
{
    if (profile->software_is_host || profile->format < 2)
        return;
    profile->software_is_host = true;
    EACH_POINTER(struct step_row, row, profile->steps.rows) {
        move_part(row->allocated);
        move_part(row->live);
    }
    move_timeline(&profile->timeline);
    move_shares(profile, profile->sites);
    move_shares(profile, profile->cached);
}
