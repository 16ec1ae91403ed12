#include "analysis/notes.h"
#include "cmd/command.h"
#include "render/exports.h"
#include "render/json.h"
#include "render/text.h"

#include <unistd.h>

enum { DEFAULT_ROWS = 10, SITES_COMPARED = 2000 };

static struct {
    char *op, *out;
    int top;
    gboolean json, html, source;
} flags = {.top = TOP_NOT_GIVEN};

static const GOptionEntry diff_flags[] = {
    {"top", 0, 0, G_OPTION_ARG_INT, &flags.top, "Show this many rows; 0 for all", "N"},
    {"op", 0, 0, G_OPTION_ARG_FILENAME, &flags.op, "Only this op, and what is under it", "PATH"},
    {"json", 0, 0, G_OPTION_ARG_NONE, &flags.json, "Print JSON", NULL},
    {"html", 0, 0, G_OPTION_ARG_NONE, &flags.html, "Write a page with a differential flame graph", NULL},
    {"out", 'o', 0, G_OPTION_ARG_FILENAME, &flags.out,
     "Where --html goes (default: standard output, or diff.html if that is a terminal)", "FILE"},
    {"source", 0, 0, G_OPTION_ARG_NONE, &flags.source, "Put the source lines around each frame into the page",
     NULL},
    {0},
};

static void read_both(char **paths, struct summary *old, struct summary *new)
{
    diff_defer_sites(old);
    diff_defer_sites(new);
    old->only_op = new->only_op = parse_op(flags.op);
    if (g_file_test(paths[1], G_FILE_TEST_IS_REGULAR))
        inputs_read_ahead(paths[1]);
    read_summary(inputs_for((char *[]){paths[0], NULL}, old), old);
    /* Against a profile with no Python frames or framework ops, every op would seem new. */
    new->grouping = summary_has_names(old) ? OPS_BY_PATH : OPS_PLAIN;
    read_summary(inputs_for((char *[]){paths[1], NULL}, new), new);
    if (flags.op && !old->has_only_op && !new->has_only_op)
        die("neither profile has an op with the path %s", flags.op);
    EACH_POINTER(const char, note, old->notes)
        note_once(new->notes, note);
}

static size_t sites_wanted(const struct summary *new)
{
    if (flags.html)
        return PAGE_SITES;
    return MAX(parse_top(flags.top, flags.json && !summary_has_too_many_stacks(new) ? SIZE_MAX : 0),
               SITES_COMPARED);
}

static void write_page(const struct diff *diff)
{
    const char *path = flags.out ? flags.out : isatty(STDOUT_FILENO) ? "diff.html" : "-";
    g_autofree char *bytes = NULL;
    size_t size;
    FILE *out = open_memstream(&bytes, &size);

    export_diff_html(out, diff, flags.source);
    fclose(out);
    write_output(path, bytes, size);
    if (!flags.out && *path != '-')
        warn("wrote %s", path);
}

static void print_json(const struct diff *diff, GPtrArray *notes)
{
    json_t *result = json_of_diff(diff, parse_top(flags.top, SIZE_MAX));

    if (diff->sites_left_out && flags.top == TOP_NOT_GIVEN)
        note_once(notes, text_printf("Only the %s largest changes by site are given; --top 0 gives all.",
                                     count_text(SITES_COMPARED)));
    set_value(result, "notes", json_of_texts(notes));
    json_print(stdout, result);
}

static int run_diff(const struct command *command, char **arguments)
{
    char **paths = parse_arguments(command, arguments, diff_flags, WITH_READING, NULL);
    struct terminal terminal = terminal_on(stdout);
    g_autoptr(Summary) old = summary_new();
    g_autoptr(Summary) new = summary_new();

    if (g_strv_length(paths) != 2)
        die("diff takes two profiles or folders: the old, then the new%s",
            flags.html ? "; -o names the page" : "");
    if (flags.html ? flags.json : flags.out || flags.source)
        die("-o and --source go with --html, and --json does not");
    if (flags.out)
        refuse_to_overwrite((const char *const *)paths, flags.out);
    read_both(paths, old, new);

    size_t left_out = diff_add_sites(old, new, sites_wanted(new));
    struct diff diff = diff_of(old, new);

    diff.sites_left_out = left_out;
    if (flags.html) {
        write_page(&diff);
    } else if (flags.json) {
        print_json(&diff, new->notes);
    } else {
        print_diff(&terminal, &diff, parse_top(flags.top, DEFAULT_ROWS));
        print_notes(&terminal, new->notes);
    }
    diff_clear(&diff);
    return STATUS_OK;
}

const struct command diff_command = {
    "diff", "OLD NEW", "Show what changed between two profiles",
    "  memprof diff main.pb run_meta.pb\n  memprof diff --json last-week/ today/\n"
    "  memprof diff --html -o diff.html main.pb run_meta.pb\n",
    run_diff};
