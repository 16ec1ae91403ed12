#include "analysis/notes.h"
#include "analysis/sampling.h"
#include "analysis/training.h"
#include "render/text.h"

enum { CHART_WIDTH = 60, CHART_LABELS = 26, DRIVER_CALLS_NAMED = 3 };

static const char *peak_text(const struct summary *summary, unsigned placement)
{
    int64_t peak = summary_peak(summary, placement);
    const char *size = size_text(peak);

    if (placement == PLACEMENT_HOST && summary->host_unseen)
        return peak ? text_printf("%s (without the heap)", size) : "not recorded";
    if (placement == PLACEMENT_HOST && summary->format > 1 &&
        summary->resident_host_peak < peak / 4 * 3 - (1 << 20))
        size =
            text_printf("%s (%s without untouched mappings)", size, size_text(summary->resident_host_peak));
    if (placement == PLACEMENT_HOST && summary->sample_interval)
        size = text_printf("~%s ± %s (an estimate)", size,
                           size_text(sampling_error(summary->sample_interval, peak)));
    return summary->processes->len > 1 && peak
               ? text_printf("%s in %s", size, summary->highest[placement]->label)
               : size;
}

static void print_leak_hint(const struct terminal *terminal, const struct summary *summary)
{
    const char *lost = text_printf("%s lost in %s", size_text(summary->lost_bytes),
                                   counted_text(summary->lost_blocks, "host block"));
    const char *unreleased =
        text_printf("%s not released", counted_text(summary->unreleased_objects, "object"));

    if (summary->lost_blocks || summary->unreleased_objects)
        say(terminal, YELLOW, 14, "Leaks         %s%s%s; `memprof check` has the stacks",
            summary->lost_blocks ? lost : "", summary->lost_blocks && summary->unreleased_objects ? ", " : "",
            summary->unreleased_objects ? unreleased : "");
}

static void print_training(const struct terminal *terminal, const struct summary *summary, unsigned placement)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new();
    int64_t bytes[TRAINING_PARTS];

    if (!training_split_peak(summary, placement, bytes))
        return;
    for (enum training_part part = 0; part < TRAINING_PARTS; part++)
        g_ptr_array_add(parts,
                        (void *)text_printf("%s %s", training_part_text(part), size_text(bytes[part])));
    say(terminal, PLAIN, 14, "%-13s %s", placement == PLACEMENT_HOST ? "  on the host" : "  on devices",
        text_joined(parts, ", "));
}

void print_overview(const struct terminal *terminal, const struct summary *summary)
{
    const struct tally *totals = &summary->root.inclusive;
    const struct profile *main = summary->main;

    if (summary_has(summary) & HAS_ONLY_TRACES) {
        say(terminal, BOLD, 0, "A TensorFlow trace of %s: placement is that of each op's device.",
            counted_text(summary->ops.all->len, "row"));
        return;
    }

    struct verdict verdict = device_verdict(&summary->devices);
    const char *command = profile_command(main);
    say(terminal, strcmp(verdict.kind, "stopped") == 0 ? RED : BOLD, 0, "%s", verdict.text);
    fputc('\n', terminal->out);
    say(terminal, PLAIN, 14, "Program       %.*s%s (pid %u) %s after %s%s",
        (int)(g_utf8_offset_to_pointer(command, MIN(g_utf8_strlen(command, -1), 60)) - command), command,
        g_utf8_strlen(command, -1) > 60 ? "…" : "", main->process.pid, ending_text(main),
        time_text(main->process.wall_nanos),
        summary->processes->len > 1
            ? text_printf("; one of %u profiles added up here", summary->processes->len)
            : "");
    /* A pool ends its workers with a signal. */
    if (!profile_is_complete(main) && !main->process.started && summary->started->started)
        say(terminal, PLAIN, 14, "              The run's first process, %s, %s.", summary->started->label,
            summary->started->ending);
    say(terminal, PLAIN, 14, "Peak          host %s, accelerator %s%s", peak_text(summary, PLACEMENT_HOST),
        peak_text(summary, PLACEMENT_ACCELERATOR),
        summary->software_is_host ? " (software devices count as host)" : "");
    for (unsigned p = 0; p < PLACEMENTS; p++)
        print_training(terminal, summary, p);
    print_resident_line(terminal, summary);
    if (summary->only_op)
        say(terminal, PLAIN, 14, "Only          %s, from here on", summary->only_op);
    say(terminal, PLAIN, 14, "%-13s host %s, accelerator %s, in %s",
        summary->complete ? "Live at exit" : "Live at end",
        summary->host_unseen && !totals->of[LIVE][PLACEMENT_HOST]
            ? "not recorded"
            : size_text(totals->of[LIVE][PLACEMENT_HOST]),
        size_text(totals->of[LIVE][PLACEMENT_ACCELERATOR]),
        counted_text(tally_of(totals, LIVE_ALLOCS), "allocation"));
    print_leak_hint(terminal, summary);
    say(terminal, PLAIN, 14, "Steps         %s", steps_text(main));
    if (summary->devices.failures->len)
        say(terminal, YELLOW, 14, "Failed        %s; `--peak` has the stacks",
            failure_text(summary->devices.failures->pdata[0]));
}

static void print_timeline(const struct terminal *terminal, const struct summary *summary)
{
    const struct timeline *timeline = &summary->main->timeline;
    int width = terminal->width ? MIN(terminal->width - CHART_LABELS, CHART_WIDTH) : CHART_WIDTH;

    if (timeline->count < 2 || width < 10)
        return;
    fputc('\n', terminal->out);
    if (summary->processes->len > 1)
        say(terminal, DIM, 0, "Over time, in %s:", summary->main->label);

    const struct {
        const char *name;
        const uint64_t *values;
    } lines[] = {{"host", timeline->high[PLACEMENT_HOST]},
                 {"accelerator", timeline->high[PLACEMENT_ACCELERATOR]},
                 {"RSS", timeline->rss}};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        uint64_t top = 0;

        for (size_t slice = 0; slice < timeline->count; slice++)
            top = MAX(top, lines[i].values[slice]);
        if (top)
            fprintf(terminal->out, "%-13s %s %s\n", lines[i].name,
                    sparkline(lines[i].values, timeline->count, (size_t)width, top), size_text((int64_t)top));
    }
    print_pools_over_time(terminal, summary->main, (size_t)width);
}

static void print_driver_memory(const struct terminal *terminal, const struct summary *summary)
{
    g_autoptr(GString) calls = g_string_new("");

    EACH_POINTER(struct row, call, summary->driver_calls.all)
        if (call_index < DRIVER_CALLS_NAMED)
            g_string_append_printf(calls, "%s%s", calls->len ? ", " : "", call->title);
    if (summary->driver_peak)
        say(terminal, PLAIN, 2, "The driver's own host memory: peak %s, most in %s.",
            size_text(summary->driver_peak), calls->str);
}

/* Aliases, bound resources, pools and the driver's memory. */
/* Resident pages are another measure of mappings that the totals have. */
static bool is_beside_totals(const struct space_row *space)
{
    return !role_is_summed(space->role) && space->role != ROLE_RESIDENT && tally_bytes(&space->row.self);
}

static void print_beside_totals(const struct terminal *terminal, const struct summary *summary)
{
    bool any = summary->driver_peak;

    EACH_POINTER(struct space_row, space, summary->spaces.all)
        any |= is_beside_totals(space);
    EACH_POINTER(struct device_row, device, summary->devices.all)
        any |= device->driver_used > 0;
    if (!any)
        return;
    heading(terminal, "Not in the totals (--by space has more)", NULL);
    print_driver_memory(terminal, summary);
    EACH_POINTER(struct device_row, device, summary->devices.all)
        print_drivers_figure(terminal, device);
    print_reserves(terminal, summary);
    EACH_POINTER(struct space_row, space, summary->spaces.all)
        if (is_beside_totals(space) && space->role != ROLE_DRIVER)
            say(terminal, PLAIN, 2,
                space->role == ROLE_BOUND   ? "%s, inside device memory: peak %s."
                : space->role == ROLE_PIECE ? "Pieces of the pool %s: peak %s."
                                            : "%s, counted elsewhere: peak %s.",
                space->row.title, size_text(tally_of(&space->row.self, PEAK_MOST)));
}

void print_notes(const struct terminal *terminal, const GPtrArray *notes)
{
    if (notes->len)
        fputc('\n', terminal->out);
    EACH_POINTER(const char, note, notes)
        say(terminal, YELLOW, 6, "Note: %s", note);
}

void print_summary(const struct terminal *terminal, const struct summary *summary, size_t top)
{
    print_overview(terminal, summary);
    print_timeline(terminal, summary);
    print_ops(terminal, summary, top);
    if ((summary->has_scopes || summary->has_timing) && !summary->per_step)
        print_time(terminal, summary, top);
    if (summary->has_timing && summary->kernels.all->len)
        print_kernels(terminal, summary, top);
    if (summary->highest[PLACEMENT_HOST] && summary->highest[PLACEMENT_HOST]->rank >= 0)
        print_ranks(terminal, summary);
    print_beside_totals(terminal, summary);
}
