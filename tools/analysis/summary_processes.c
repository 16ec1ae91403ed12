#include "analysis/summary_processes.h"

#include "analysis/notes.h"

static void keep_profile(struct profile **place, struct profile *profile)
{
    g_clear_pointer(place, profile_unref);
    *place = profile_ref(profile);
}

/* Device work outranks any amount of host memory: the rest is often a shell or a server. */
static bool outranks(const struct profile *a, const struct profile *b)
{
    if (profile_used_device_api(a) != profile_used_device_api(b))
        return profile_used_device_api(a);
    return both(a->process.peak) > both(b->process.peak);
}

/* No peak is above the sum of its sites' own. */
static int64_t host_peak_error(const struct profile *profile)
{
    int64_t most = 0;

    EACH_POINTER(struct site, site, profile->sites)
        most += site->space->role == ROLE_OWNED && site->space->placement == PLACEMENT_HOST ? site->peak_bytes
                                                                                            : 0;
    return CLAMP(most - profile->process.peak[PLACEMENT_HOST], 0, profile->process.host_peak_error);
}

static void make_peaks_as_format_1(struct process_row *process, const struct profile *profile,
                                   bool software_is_host)
{
    if (profile->format > 1)
        process->peak[PLACEMENT_HOST] -=
            profile->process.peak[PLACEMENT_HOST] - profile->process.plain_host_peak;
    EACH_POINTER(struct site, site, profile->sites)
        process->peak[space_placement(site->space, software_is_host)] -=
            site->space->estimated ? site->at_peak : 0;
}

static struct process_row *process_row_new(const struct profile *profile, bool software_is_host)
{
    const struct process *data = &profile->process;
    const int64_t *peak = software_is_host ? data->peak_if_software_is_host : data->peak;
    struct process_row *process = g_new(struct process_row, 1);

    *process = (struct process_row){
        .label = profile->label,
        .path = text_from_bytes(profile->path, strlen(profile->path)),
        .ending = ending_text(profile),
        .argv = g_ptr_array_ref(data->argv),
        .pid = data->pid,
        .rank = data->rank,
        .started = data->started,
        .complete = profile_is_complete(profile),
        .wall_nanos = data->wall_nanos,
        .peak = {peak[PLACEMENT_HOST], peak[PLACEMENT_ACCELERATOR]},
        .host_peak_error = data->host_peak_error ? host_peak_error(profile) : 0,
        .unread_bytes = profile->mappings_are_resident ? profile->resident.unread : 0,
        .resident = profile->resident,
    };
    process->resident.pin.site = NULL;
    return process;
}

struct process_row *summary_add_process(struct summary *summary, struct profile *profile)
{
    struct process_row *process = process_row_new(profile, summary->software_is_host);

    if (summary->as_format_1)
        make_peaks_as_format_1(process, profile, summary->software_is_host);
    if (!summary->started || outranks(profile, summary->main))
        keep_profile(&summary->main, profile);
    if (!summary->started || (process->started && !summary->started->started))
        summary->started = process;
    g_ptr_array_add(summary->processes, process);
    for (unsigned p = 0; p < PLACEMENTS; p++) {
        if (!summary->highest[p] || process->peak[p] > summary->highest[p]->peak[p]) {
            summary->highest[p] = process;
            keep_profile(&summary->at_highest[p], profile);
        }
    }
    if (profile->resident.peak > (summary->most_resident ? summary->most_resident->resident.peak : 0))
        keep_profile(&summary->most_resident, profile);
    summary->resident_host_peak =
        MAX(summary->resident_host_peak, summary->software_is_host
                                             ? profile->process.resident_peak_if_software_is_host
                                             : profile->process.resident_peak);
    summary->complete &= process->complete;
    summary->any_running |= profile->process.ending == ENDING_RUNNING;
    summary->format = MAX(summary->format, profile->format);
    summary->sample_interval = MAX(summary->sample_interval, profile->process.sample_interval);
    summary->has_calls |= profile->has_calls;
    summary->has_renamed_kernels |= profile->has_renamed_kernels;
    summary->has_framework_ops |= profile->has_framework_ops;
    summary->has_later_steps |= profile->format > 1 && profile->steps.count > 1;
    summary->has_timing |= profile->process.timing;
    summary->host_unseen |=
        profile_has_gap(profile, GAP_HOST_OFF) || profile_has_gap(profile, GAP_OWN_MALLOC);
    return process;
}
