#include "analysis/coverage.h"
#include "cmd/launch.h"
#include "cmd/obstacle.h"
#include "cmd/settings.h"
#include "render/json.h"
#include "render/text.h"

#include <sys/stat.h>

enum { DEFAULT_WAIT_SECONDS = 5 };

static struct {
    char *leaks, *max_peak[PLACEMENTS], *warmup, *growth_floor, *wait, *baseline, *tolerance, *floor, *junit,
        *max_rss;
    char **max_op[BOTH_PLACEMENTS + 1], **require_device, **suppressions;
    gboolean strict, growth, require_gpu, print_suppressions, json;
} flags;

#define TEXT(name, field, help, value)                               \
    {                                                                \
        name, 0, 0, G_OPTION_ARG_FILENAME, &flags.field, help, value \
    }
#define LIST(name, field, help, value)                                     \
    {                                                                      \
        name, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &flags.field, help, value \
    }
#define SWITCH(name, field, help)                               \
    {                                                           \
        name, 0, 0, G_OPTION_ARG_NONE, &flags.field, help, NULL \
    }

static const GOptionEntry check_flags[] = {
    TEXT("leaks", leaks, "Fail on these leaks; all, if no rule is given", "host|device|all"),
    SWITCH("strict", strict,
           "Also fail on a context or device kept until exit, and on leaks of helpers, interpreters and "
           "frameworks"),
    SWITCH("growth", growth, "Fail if a site keeps growing from step to step"),
    TEXT("warmup", warmup, "Steps that --growth ignores (default: the first quarter)", "STEPS"),
    TEXT("growth-floor", growth_floor,
         "A rise in a site's bytes up to this is a note (default: 1K; 32K of a mapping's pages)", "SIZE"),
    TEXT("max-host-peak", max_peak[PLACEMENT_HOST], "Fail if a process's host peak is higher", "SIZE"),
    TEXT("max-accelerator-peak", max_peak[PLACEMENT_ACCELERATOR], "The same for its accelerator peak",
         "SIZE"),
    TEXT("max-rss", max_rss, "Fail if a process's RSS, less memprof's own, was ever higher", "SIZE"),
    LIST("max-op-peak", max_op[BOTH_PLACEMENTS], "Fail if an op, with those under it, holds more at once",
         "OP=SIZE"),
    LIST("max-op-host-peak", max_op[PLACEMENT_HOST], "The same for its host memory", "OP=SIZE"),
    LIST("max-op-accelerator-peak", max_op[PLACEMENT_ACCELERATOR], "The same for its accelerator memory",
         "OP=SIZE"),
    TEXT("baseline", baseline, "Fail if memory has risen since this profile", "FILE"),
    TEXT("tolerance", tolerance, "The rise that --baseline allows (default: 5%)", "PERCENT"),
    TEXT("floor", floor, "A rise up to this is noise (default: 64 KiB)", "SIZE"),
    SWITCH("require-gpu", require_gpu, "Fail unless work ran on a GPU; a software device is none"),
    LIST("require-device", require_device,
         "Fail unless work ran on a device of this name, UUID, PCI address or type", "PATTERN"),
    LIST("suppressions", suppressions, "Ignore what these leak:PATTERN rules match", "FILE"),
    SWITCH("print-suppressions", print_suppressions,
           "Print rules for today's findings, and the report on standard error"),
    TEXT("wait", wait, "How long to wait for processes that outlive the program (default: 5)", "SECONDS"),
    SWITCH("json", json, "Print JSON"),
    TEXT("junit", junit, "Also write a JUnit XML report", "FILE"),
    {0},
};

static void add_op_limits(GArray *limits, char **given, unsigned placement)
{
    for (; given && *given; given++) {
        const char *equals = strrchr(*given, '=');

        if (!equals || equals == *given)
            die("\"%s\" is not a limit on an op; write it like MatMul=64M", *given);
        g_array_append_vals(limits,
                            &(struct op_limit){text_from_bytes(*given, (size_t)(equals - *given)), placement,
                                               parse_size("the limit", equals + 1, 0)},
                            1);
    }
}

static void load_suppressions(GPtrArray *rules, const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;
    struct stat status;
    gsize size;

    if (stat(path, &status) == 0 && (status.st_size > SUPPRESSIONS_SIZE_LIMIT ||
                                     (S_ISCHR(status.st_mode) && strcmp(path, "/dev/null") != 0)))
        die("%s is not a file of at most %s", path, size_text(SUPPRESSIONS_SIZE_LIMIT));
    if (!g_file_get_contents(path, &text, &size, &error) ||
        !suppressions_parse(rules, path, text, size, &error))
        die("%s", error->message);
}

static double parse_tolerance(const char *text)
{
    char *end;
    double percent = g_ascii_strtod(text, &end);
    bool has_sign = strcmp(end + strspn(end, " "), "%") == 0;
    /* A bare 0.05 may well be meant as 5%. */
    bool is_plain = !*end && !(percent > 0 && percent < 1);

    if (end == text || !(percent >= 0 && percent < 1e9) || !(has_sign || is_plain))
        die("--tolerance \"%s\" is not a percentage; write it like 5%% or 0.5%%", text);
    return percent / 100;
}

static void parse_limits(struct rules *rules)
{
    rules->max_peak[PLACEMENT_HOST] = parse_size("--max-host-peak", flags.max_peak[PLACEMENT_HOST], -1);
    rules->max_peak[PLACEMENT_ACCELERATOR] =
        parse_size("--max-accelerator-peak", flags.max_peak[PLACEMENT_ACCELERATOR], -1);
    rules->max_rss = parse_size("--max-rss", flags.max_rss, -1);
    if (flags.tolerance)
        rules->tolerance = parse_tolerance(flags.tolerance);
    rules->floor = parse_size("--floor", flags.floor, rules->floor);
    if ((flags.tolerance || flags.floor) && !flags.baseline)
        die("--tolerance and --floor go with --baseline");
    for (unsigned p = 0; p <= BOTH_PLACEMENTS; p++)
        add_op_limits(rules->op_limits, flags.max_op[p], p);
}

/* Comes last, since the default depends on the other rules. */
static void parse_leaks(struct rules *rules)
{
    enum { LEAKS_HOST, LEAKS_DEVICE, LEAKS_ALL, LEAKS_NONE };
    bool has_rule = rules->growth || rules_limit_bytes(rules) || flags.baseline || rules->require_gpu ||
                    rules->required_devices;
    int leaks = parse_choice("--leaks", flags.leaks, (const char *const[]){"host", "device", "all", NULL},
                             has_rule ? LEAKS_NONE : LEAKS_ALL);

    rules->host_leaks = leaks == LEAKS_HOST || leaks == LEAKS_ALL;
    rules->device_leaks = leaks == LEAKS_DEVICE || leaks == LEAKS_ALL;
}

static void parse_rules(struct rules *rules)
{
    rules->strict = flags.strict;
    rules->growth = flags.growth || flags.warmup || flags.growth_floor;
    rules->warmup = parse_count("--warmup", flags.warmup, "steps", rules->warmup);
    rules->growth_floor = parse_size("--growth-floor", flags.growth_floor, rules->growth_floor);
    rules->require_gpu = flags.require_gpu;
    rules->required_devices = flags.require_device;
    parse_limits(rules);
    for (char **path = flags.suppressions; path && *path; path++)
        load_suppressions(rules->suppressions, *path);
    parse_leaks(rules);
}

static void check_and_store(struct profile *profile, void *check)
{
    store_profile(profile);
    check_add(profile, check);
}

static void read_into(struct check *check, struct rules *rules, struct inputs inputs)
{
    g_autoptr(GError) error = NULL;

    rules->names_processes = inputs.only != NULL;
    inputs.visit = inputs.run_id ? check_and_store : check_add;
    inputs.miss = check_miss;
    inputs.context = check;
    if (!inputs_read(&inputs, &error) && !inputs.missing)
        die("%s", error->message);
    if (error)
        check_lacks(check, error->message);
    else if (inputs.started_pid && !inputs.has_started)
        check_lacks(check, "The started process left no profile, so not all that it started is known.");
}

/* Returns the program's status. */
static int run_and_read(struct check *check, struct rules *rules, char **program)
{
    const char *obstacle = obstacle_to_checking(*program);

    if (obstacle) {
        check_lacks(check, obstacle);
        return STATUS_OK;
    }

    struct launched launched =
        launch((struct launch_request){program, true, flags.json || flags.print_suppressions,
                                       parse_count("--wait", flags.wait, "seconds", DEFAULT_WAIT_SECONDS)});
    read_into(check, rules, launched_inputs(&launched, check->summary));
    if (launched.status)
        check_lacks(check, text_printf("%s failed with status %d, which is this command's too.", *program,
                                       launched.status));
    return launched.status;
}

static void report(const struct check *check)
{
    struct terminal terminal = terminal_on(flags.print_suppressions ? stderr : stdout);

    if (flags.junit) {
        g_autofree char *xml = NULL;
        size_t size;
        FILE *out = open_memstream(&xml, &size);

        print_junit(out, check);
        fclose(out);
        write_output(flags.junit, xml, size);
    }
    if (flags.print_suppressions)
        print_suppressions(stdout, check);
    if (flags.json)
        json_print(terminal.out, json_of_check(check));
    else
        print_check(&terminal, check);
}

static int run_check(const struct command *command, char **arguments)
{
    static const int statuses[] = {[OUTCOME_PASS] = STATUS_OK,
                                   [OUTCOME_FAIL] = STATUS_RULE_FAILED,
                                   [OUTCOME_INCOMPLETE] = STATUS_NO_VERDICT};
    char **program = NULL;
    char **paths = parse_arguments(command, arguments, check_flags, WITH_SETTINGS | WITH_READING, &program);
    g_autoptr(Summary) summary = summary_new();
    g_autoptr(Summary) baseline = summary_new();
    struct rules rules = rules_none();
    struct check check;
    int status = STATUS_OK;

    parse_rules(&rules);
    if (program && (!*program || *paths))
        die("give either profiles, or a program after --");
    if (!program && settings_given_flag())
        warn("--%s is for running a program, and does nothing to a saved profile", settings_given_flag());
    summary->mappings_by_resident_bytes = baseline->mappings_by_resident_bytes = baseline->with_sites = true;
    /* First, because the run may be about to replace that very file. */
    if (flags.baseline) {
        struct inputs inputs = inputs_for((char *[]){flags.baseline, NULL}, baseline);

        inputs.with_descendants = program != NULL;
        read_summary(inputs, baseline);
        rules.baseline = baseline;
    }
    summary->with_sites = rules_limit_bytes(&rules);
    check_start(&check, &rules, summary);
    if (program)
        status = run_and_read(&check, &rules, program);
    else
        read_into(&check, &rules, inputs_for(paths, summary));
    check_finish(&check);
    report(&check);
    status = status ? status : statuses[check.outcome];
    check_clear(&check);
    rules_clear(&rules);
    return status;
}

const struct command check_command = {
    "check",
    "[FILE|FOLDER...] | -- PROGRAM [ARGUMENT...]",
    "Fail on leaks, growth, a broken budget or the wrong device",
    "  memprof check -- ./app\n  memprof check --leaks device --growth --max-accelerator-peak 1.5GiB -- "
    "./app\n"
    "  memprof check --baseline old.pb --tolerance 5% run_meta.pb\n\n"
    "Exits with 0 if every rule holds, 23 if one fails, 3 if there is no verdict, 2 on bad usage,\nand with "
    "the program's own status if that fails.\n",
    run_check,
};
