#include "analysis/notes.h"
#include "cmd/command.h"
#include "render/json.h"
#include "render/text.h"

enum { DEFAULT_ROWS = 10 };

static int run_diff(const struct command *command, char **arguments)
{
    gboolean json = false;
    int top = TOP_NOT_GIVEN;
    g_autofree char *op = NULL;
    const GOptionEntry flags[] = {
        {"top", 0, 0, G_OPTION_ARG_INT, &top, "Show this many rows; 0 for all", "N"},
        {"op", 0, 0, G_OPTION_ARG_FILENAME, &op, "Only this op, and what is under it", "PATH"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL},
        {0}};
    char **paths = parse_arguments(command, arguments, flags, WITH_READING, NULL);
    struct terminal terminal = terminal_on(stdout);
    g_autoptr(Summary) old = summary_new();
    g_autoptr(Summary) new = summary_new();

    if (g_strv_length(paths) != 2)
        die("diff takes two profiles or folders: the old, then the new");
    old->with_sites = new->with_sites = true;
    old->only_op = new->only_op = parse_op(op);
    read_summary(inputs_for((char *[]){paths[0], NULL}, old), old);
    /* Against a profile with no Python frames or framework ops, every op would seem new. */
    new->grouping = summary_has_names(old) ? OPS_BY_PATH : OPS_PLAIN;
    read_summary(inputs_for((char *[]){paths[1], NULL}, new), new);
    if (op && !old->has_only_op && !new->has_only_op)
        die("neither profile has an op with the path %s", op);
    EACH_POINTER(const char, note, old->notes)
        note_once(new->notes, note);

    struct diff diff = diff_of(old, new);
    if (json) {
        json_t *result = json_of_diff(&diff, parse_top(top, SIZE_MAX));

        set_value(result, "notes", json_of_texts(new->notes));
        json_print(stdout, result);
    } else {
        print_diff(&terminal, &diff, parse_top(top, DEFAULT_ROWS));
        print_notes(&terminal, new->notes);
    }
    diff_clear(&diff);
    return STATUS_OK;
}

const struct command diff_command = {
    "diff", "OLD NEW", "Show what changed between two profiles",
    "  memprof diff main.pb run_meta.pb\n  memprof diff --json last-week/ today/\n", run_diff};
