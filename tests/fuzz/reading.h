/* Reads bytes as a profile and, if they are accepted, puts them through every analysis and view. */
#ifndef FUZZ_READING_H
#define FUZZ_READING_H

#include "analysis/sorting.h"
#include "model/reader.h"
#include "render/exports.h"
#include "render/json.h"
#include "render/text.h"

static void render_everything(struct profile *profile, struct check *check, struct report *report)
{
    static FILE *nowhere;
    struct terminal terminal = {nowhere = nowhere ? nowhere : fopen("/dev/null", "we"), 80, false};
    g_autoptr(Summary) nothing = summary_new();
    struct diff diff = diff_of(nothing, check->summary);
    struct pprof *pprof = pprof_new();
    struct chrome_trace *trace = chrome_new(nowhere);
    void (*const views[])(const struct terminal *, const struct summary *, size_t) = {
        print_summary,    print_sites, print_spaces, print_threads, print_steps,    print_processes,
        print_device_use, print_peaks, print_waste,  print_spikes,  print_resident,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        views[i](&terminal, check->summary, 5);
    print_check(&terminal, check);
    print_junit(nowhere, check);
    print_suppressions(nowhere, check);
    print_diff(&terminal, &diff, 5);
    json_print(nowhere, json_of_diff(&diff, 5));
    json_print(nowhere, json_of_sites(check->summary, 5));
    json_print(nowhere, json_of_peaks(check->summary, 3));
    export_csv(nowhere, check->summary);
    export_folded(nowhere, check->summary, WEIGHT_BYTES);
    print_moments(&terminal, check->summary);
    export_diff_html(nowhere, &diff, false);
    report_finish(report, nowhere);
    export_pprof_samples(pprof, profile, false);
    pprof_finish(pprof, nowhere);
    chrome_add(profile, trace);
    chrome_finish(trace);
    diff_clear(&diff);
}

/* `choice` picks a way to group the ops. */
static void judge_and_render(struct profile *profile, size_t choice)
{
    g_autoptr(Summary) summary = summary_new();
    struct rules rules = rules_for_report();
    struct check check;

    /* Rules that nearly every input breaks. */
    rules.max_peak[PLACEMENT_HOST] = rules.max_peak[PLACEMENT_ACCELERATOR] = 0;
    rules.max_rss = 0;
    rules.require_gpu = true;
    summary->with_sites = summary->with_waste = true;
    summary->mappings_by_resident_bytes = choice % 3 == 0;
    summary->moments.at = (struct when){choice % 7 % (AT_STEP + 1), 1 + (int64_t)(choice >> 28)};
    summary->moments.since = (struct when){choice % 11 % (AT_STEP + 1), 1};
    summary->grouping = choice % (OPS_PLAIN + 1);
    summary->per_step = choice % 5 == 0;
    check_start(&check, &rules, summary);

    struct report *report = report_new(&check, false);

    report_add(profile, report);
    check_finish(&check);
    summary_sort(summary, DEFAULT_SORT);
    render_everything(profile, &check, report);
    check_clear(&check);
    rules_clear(&rules);
}

static void read_and_render(GBytes *bytes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Profile) profile = profile_parse("input", bytes, false, false, &error);

    g_assert(!profile != !error);
    if (profile)
        judge_and_render(profile, g_bytes_hash(bytes));
}

#endif
