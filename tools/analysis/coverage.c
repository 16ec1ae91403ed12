#include "analysis/coverage.h"

#include "analysis/notes.h"
#include "base/text.h"

static bool limits_placement(const struct rules *rules, unsigned placement)
{
    for (guint i = 0; i < rules->op_limits->len; i++) {
        unsigned limited = g_array_index(rules->op_limits, struct op_limit, i).placement;

        if (limited == placement || limited == BOTH_PLACEMENTS)
            return true;
    }
    return rules->max_peak[placement] >= 0 || rules->baseline;
}

static void refuse_gap(struct check *check, const struct profile *profile, unsigned gap)
{
    if (profile_has_gap(profile, gap))
        check_lacks(check, gap_text(profile, gap));
}

static void require_host(struct check *check, const struct profile *profile)
{
    const struct rules *rules = check->rules;
    /* Someone who turned the host off, and gave a rule for both, means the device. */
    bool insists =
        rules->host_leaks || rules->max_peak[PLACEMENT_HOST] >= 0 || !profile_used_device_api(profile);
    const char *advice = profile_may_hide_device_calls(profile)
                             ? "--skip leaves it out."
                             : "Rules about the device alone, such as --leaks device, still work.";

    if (profile_has_gap(profile, GAP_OWN_MALLOC))
        check_lacks(check,
                    text_printf("%s: %s %s", profile->label, gap_text(profile, GAP_OWN_MALLOC), advice));
    if (profile_has_gap(profile, GAP_BYPASSED) && !profile_has_gap(profile, GAP_HOST_OFF))
        check_lacks(check, text_printf("%s: %s %s", profile->label, gap_text(profile, GAP_BYPASSED), advice));
    if (insists && profile_has_gap(profile, GAP_HOST_OFF))
        check_lacks(check, "A rule needs host memory, which was not recorded (MEMPROF_HOST=off). Use --leaks "
                           "device, or record it.");
    if (rules->host_leaks && profile->process.sample_interval)
        check_lacks(
            check, "Host leaks cannot be found in a sampled run. Use --leaks device, or MEMPROF_HOST=exact.");
}

static void require_devices(struct check *check, const struct profile *profile)
{
    if (profile->missed_vulkan)
        check_lacks(check, gap_text(profile, GAP_NO_VULKAN_LAYER));
    refuse_gap(check, profile, GAP_UNKNOWN_ALLOCATOR);
    if (profile_may_hide_device_calls(profile))
        check_lacks(check, gap_text(profile, GAP_DEVICE_BYPASSED));
}

/* Python's ctypes runs this to find a library. It is static, and starts nothing. */
static bool is_harmless(const struct check *check, const char *program)
{
    return !check->rules->strict && text_in_list(program, TEXTS("/sbin/ldconfig", "/usr/sbin/ldconfig"));
}

static void require_whole_life(struct check *check, const struct profile *profile)
{
    const struct process *process = &profile->process;
    const char *ending = text_printf("%s %s", profile->label, ending_text(profile));

    if (!profile_is_complete(profile) &&
        (process->started || profile_used_device_api(profile) || check->rules->names_processes))
        check_lacks(check, text_printf("%s, so its profile is incomplete.", ending));
    else if (profile->format == 1)
        return;
    else if (process->ending == ENDING_RUNNING)
        check_lacks(
            check,
            text_printf("%s. End it with the run, give it longer with --wait, or leave it out with --skip.",
                        ending));
    else if (process->ending == ENDING_EXEC_UNSEEN && !is_harmless(check, process->successor))
        check_lacks(check, text_printf("%s. --skip leaves it out.", ending));
    else if (profile->from_ledger && profile_has_gap(profile, GAP_LEDGER_DETACHED))
        check_lacks(check, text_printf("%s: %s", profile->label, gap_text(profile, GAP_LEDGER_DETACHED)));
}

void require_records(struct check *check, const struct profile *profile)
{
    const struct rules *rules = check->rules;

    refuse_gap(check, profile, GAP_NO_MEMORY);
    if (profile_has_gap(profile, GAP_CONFINED))
        check_lacks(check, text_printf("%s: %s", profile->label, gap_text(profile, GAP_CONFINED)));
    if (profile->format > 1)
        refuse_gap(check, profile, GAP_MAPPING_MISSED);
    if (rules->host_leaks || rules->growth || limits_placement(rules, PLACEMENT_HOST))
        require_host(check, profile);
    if (rules->device_leaks || rules->growth || limits_placement(rules, PLACEMENT_ACCELERATOR))
        require_devices(check, profile);
    require_whole_life(check, profile);
}

void check_miss(const struct absentee *absentee, void *context)
{
    struct check *check = context;

    if (!is_harmless(check, absentee->program))
        check_lacks(check, text_printf("%s --skip leaves it out.", absentee_text(absentee)));
}
