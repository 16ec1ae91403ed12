#include "analysis/notes.h"
#include "analysis/sorting.h"
#include "cmd/command.h"
#include "render/exports.h"

enum format { HTML, PPROF, CHROME, FOLDED, CSV, PB };

static struct {
    char *format, *out, *weight;
    gboolean source;
} flags;

static const GOptionEntry export_flags[] = {
    {"format", 0, 0, G_OPTION_ARG_FILENAME, &flags.format, "html, pprof, chrome, folded, csv or pb",
     "FORMAT"},
    {"out", 'o', 0, G_OPTION_ARG_FILENAME, &flags.out, "The file to write; - for standard output", "FILE"},
    {"weight", 0, 0, G_OPTION_ARG_FILENAME, &flags.weight,
     "For folded stacks: bytes (the default), at-peak, live, leaked or allocs", "WHAT"},
    {"source", 0, 0, G_OPTION_ARG_NONE, &flags.source,
     "For html: put the source lines around each frame into the page", NULL},
    {0},
};

/* For the formats that are written from each profile, not from their sum. */
struct each {
    enum format format;
    FILE *out;
    void *builder;
    struct summary *summary;
    size_t count;
};

static void add_profile(struct profile *profile, void *context)
{
    struct each *each = context;

    notes_add(each->summary->notes, profile);
    if (each->format == PPROF) {
        export_pprof_samples(each->builder, profile, each->summary->software_is_host);
    } else if (each->format == CHROME) {
        if (!profile->is_run)
            die("%s is TensorFlow's, and has no timeline of ours; TensorFlow's own timeline module draws it",
                profile->path);
        chrome_add(profile, each->builder);
    } else {
        g_autoptr(GBytes) bytes = profile_serialize(profile);

        if (each->count++)
            die("a .pb file holds one process; name one file, or choose with --only");
        fwrite(g_bytes_get_data(bytes, NULL), 1, g_bytes_get_size(bytes), each->out);
    }
}

static void export_each(FILE *out, enum format format, struct inputs inputs, struct summary *summary)
{
    struct each each = {format, out,
                        format == PPROF    ? (void *)pprof_new()
                        : format == CHROME ? chrome_new(out)
                                           : NULL,
                        summary, 0};

    inputs.visit = add_profile;
    inputs.context = &each;
    read_summary(inputs, summary);
    if (format == PPROF)
        pprof_finish(each.builder, out);
    else if (format == CHROME)
        chrome_finish(each.builder);
}

/* The report lists leaks and growth, as far as the profile can show them. */
static void export_report(FILE *out, struct inputs inputs, struct summary *summary)
{
    struct rules rules = rules_for_report();
    g_autoptr(GError) error = NULL;
    struct check check;

    summary->with_waste = true;
    /* Each process has sums of its own on the page, and these rules have no budget. */
    summary->without_sums = true;
    check_start(&check, &rules, summary);
    inputs.visit = report_add;
    inputs.context = report_new(&check, flags.source);
    if (!inputs_read(&inputs, &error))
        die("%s", error->message);
    check_finish(&check);
    summary_sort(summary, DEFAULT_SORT);
    report_finish(inputs.context, out);
    check_clear(&check);
    rules_clear(&rules);
}

static int export(const struct command *command, char **arguments)
{
    char **paths = parse_arguments(command, arguments, export_flags, WITH_READING, NULL);
    int format =
        parse_choice("--format", flags.format,
                     (const char *const[]){"html", "pprof", "chrome", "folded", "csv", "pb", NULL}, -1);
    enum weight weight = parse_choice(
        "--weight", flags.weight, (const char *const[]){"bytes", "at-peak", "live", "leaked", "allocs", NULL},
        WEIGHT_BYTES);
    g_autoptr(Summary) summary = summary_new();
    g_autofree char *bytes = NULL;
    size_t size;

    if (format < 0 || !flags.out)
        die("export needs %s; try `memprof export --format html -o report.html run_meta.pb`",
            flags.out    ? "--format"
            : format < 0 ? "--format and -o"
                         : "-o");
    if (flags.source && format != HTML)
        die("--source goes with --format html");
    if (format != PB)
        refuse_to_overwrite(inputs_for(paths, summary).paths, flags.out);

    FILE *out = open_memstream(&bytes, &size);
    summary->with_sites = format == FOLDED;
    if (format == HTML) {
        export_report(out, inputs_for(paths, summary), summary);
    } else if (format == FOLDED || format == CSV) {
        read_summary(inputs_for(paths, summary), summary);
        summary_sort(summary, DEFAULT_SORT);
        format == CSV ? export_csv(out, summary) : export_folded(out, summary, weight);
    } else {
        export_each(out, format, inputs_for(paths, summary), summary);
    }
    fclose(out);
    write_output(flags.out, bytes, size);
    EACH_POINTER(const char, note, summary->notes)
        warn("note: %s", note);
    return STATUS_OK;
}

const struct command export_command = {
    "export",
    "--format FORMAT -o FILE [FILE|FOLDER...]",
    "Write an HTML report, or a file for another tool",
    "  memprof export --format html -o report.html run_meta.pb\n  memprof export --format pprof -o "
    "heap.pb.gz run_meta.pb run_meta.d\n"
    "  memprof export --format pb -o snapshot.pb run_meta.pb.live\n",
    export,
};
