#include "analysis/finding.h"
#include "analysis/rules.h"
#include "analysis/sorting.h"
#include "base/options.h"
#include "cmd/launch.h"
#include "cmd/obstacle.h"
#include "render/text.h"

enum { SUMMARY_ROWS = 10 };

struct results {
    struct summary *summary;
    GPtrArray *growth;
};

static void add_and_store(struct profile *profile, void *context)
{
    const struct results *results = context;
    struct rules rules = rules_none();

    store_profile(profile);
    summary_add(profile, results->summary);
    if (!options.quiet && profile->steps.count >= growth_steps_needed(rules.warmup))
        find_growth(profile, &rules, results->growth);
    rules_clear(&rules);
}

static int run(const struct command *command, char **arguments)
{
    char **program = NULL;
    char **words = parse_arguments(command, arguments, (GOptionEntry[]){{0}},
                                   WITH_SETTINGS | WITH_READING | STOP_AT_ARGUMENT, &program);
    g_autoptr(Summary) summary = summary_new();
    g_autoptr(GError) error = NULL;

    program = program ? program : words;
    if (!*program)
        die("there is no program to run; try `memprof run -- ./app`");

    const char *obstacle = obstacle_to_watching(*program);
    if (obstacle)
        die("%s", obstacle);

    struct launched launched = launch((struct launch_request){.program = program});
    struct inputs inputs = launched_inputs(&launched, summary);
    g_autoptr(GPtrArray) growth = g_ptr_array_new_with_free_func(g_free);

    inputs.visit = add_and_store;
    inputs.context = &(struct results){summary, growth};
    summary->grouping = OPS_AT_A_GLANCE;
    if (!inputs_read(&inputs, &error)) {
        warn("%s", error->message);
        return launched.status;
    }
    if (launched.quiet)
        return launched.status;

    /* Standard output stays the program's. */
    struct terminal terminal = terminal_on(stderr);
    summary_finish(summary);
    summary_sort(summary, DEFAULT_SORT);
    fputc('\n', stderr);
    print_summary(&terminal, summary, first_screen_rows(summary, SUMMARY_ROWS));
    print_growth(&terminal, growth);
    print_notes(&terminal, summary->notes);
    fputc('\n', stderr);
    say(&terminal, DIM, 0, "Wrote %s%s.", summary->started->path,
        summary->processes->len > 1 ? ", and the other processes into its .d folder" : "");
    return launched.status;
}

const struct command run_command = {
    "run",
    "-- PROGRAM [ARGUMENT...]",
    "Profile a program and all that it starts, and print the summary",
    "  memprof run -- ./app input.dat\n  memprof run --timing -o build/%e.pb -- xvfb-run vkcube --c 20\n",
    run,
};
