/* What the subcommands share. */
#ifndef MEMPROF_CMD_COMMAND_H
#define MEMPROF_CMD_COMMAND_H

#include "analysis/summary.h"
#include "model/inputs.h"

enum status { STATUS_OK = 0, STATUS_BAD_INPUT = 2, STATUS_NO_VERDICT = 3, STATUS_RULE_FAILED = 23 };

struct command {
    const char *name, *arguments, *purpose, *examples;
    /* `arguments` is NULL-ended, and starts after the subcommand's name. */
    int (*run)(const struct command *command, char **arguments);
};

extern const struct command view_command, run_command, check_command, diff_command, export_command,
    devices_command, top_command;

/* Prints one line about a mistake and exits with STATUS_BAD_INPUT. */
_Noreturn void die(const char *format, ...) G_GNUC_PRINTF(1, 2);
void warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

enum parse_flags { WITH_READING = 1, WITH_SETTINGS = 2, STOP_AT_ARGUMENT = 4 };

/* Parses the flags, and returns the other arguments, NULL-ended. What follows "--" goes to
 * `program` if that is not NULL, and is left NULL if there is no "--". Exits on bad usage. */
char **parse_arguments(const struct command *command, char **arguments, const GOptionEntry *flags,
                       enum parse_flags which, char ***program);

/* The index of `value` in a NULL-ended list; `fallback` if it is NULL. Exits if it is not there. */
int parse_choice(const char *flag, const char *value, const char *const *choices, int fallback);

/* `fallback` if `value` is NULL. Exits if it is no size. */
int64_t parse_size(const char *flag, const char *value, int64_t fallback);

/* The same for a whole number of `unit`. */
int64_t parse_count(const char *flag, const char *text, const char *unit, int64_t fallback);

/* The path of an --op, or NULL. */
const char *parse_op(const char *path);

enum { TOP_NOT_GIVEN = G_MININT };

/* The number of rows for a --top, of which 0 means all. */
size_t parse_top(int top, size_t fallback);

/* Applies the WITH_READING flags. No paths means run_meta.pb. */
struct inputs inputs_for(char **paths, struct summary *summary);

/* Reads into an empty summary and finishes it. Exits if a file cannot be read. */
void read_summary(struct inputs inputs, struct summary *summary);

/* Exits if `out` is one of a NULL-ended list of inputs. */
void refuse_to_overwrite(const char *const *inputs, const char *out);

/* Writes a file that is private to its owner, whole or not at all; "-" is standard output. Exits on failure.
 */
void write_output(const char *path, const void *bytes, size_t size);

#endif
