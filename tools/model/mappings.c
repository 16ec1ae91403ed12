/* A profile as it is if mappings count by their resident bytes. */
#include "model/profile.h"

/* The host's peak is now at another moment, at which the site's share is not known. */
static void count_as_resident(struct site *site)
{
    int64_t excess = site->peak_bytes - site->resident->peak_bytes;

    for (const struct op *op = site->op; op && excess > 0; op = op->parent)
        ((struct op *)op)->host_peak_excess += excess;
    site->peak_bytes = site->resident->peak_bytes;
    site->live_bytes = site->resident->live_bytes;
    site->at_peak = site->at_software_peak = 0;
}

void profile_count_mappings_as_resident(struct profile *profile)
{
    struct process *process = &profile->process;

    if (profile->mappings_are_resident || profile->format < 2)
        return;
    profile->mappings_are_resident = true;
    profile->resident.untouched = MAX(process->peak[PLACEMENT_HOST] - process->resident_peak, 0);
    profile->resident.unread = MIN(profile->resident.unread, profile->resident.untouched);
    process->peak[PLACEMENT_HOST] = process->resident_peak;
    process->peak_if_software_is_host[PLACEMENT_HOST] = process->resident_peak_if_software_is_host;
    EACH_POINTER(struct site, site, profile->sites)
        if (site->resident)
            count_as_resident(site);
}
