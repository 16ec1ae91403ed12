#include "cmd/command.h"

#include "base/text.h"
#include "cmd/settings.h"
#include "render/terminal.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROGRESS_FROM = 20 };

static struct {
    char *cpu_devices, *frames;
    char **skip_frames, **only, **skip;
    gboolean native_frames;
    bool software_is_host;
} reading;

static const GOptionEntry reading_flags[] = {
    {"cpu-devices", 0, 0, G_OPTION_ARG_FILENAME, &reading.cpu_devices,
     "Where a software device's memory counts (default: accelerator)", "accelerator|host"},
    {"skip-frames", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reading.skip_frames,
     "Never name an op after these functions or modules", "PATTERN"},
    {"native-frames", 0, 0, G_OPTION_ARG_NONE, &reading.native_frames,
     "Show the interpreter's own C frames in stacks that have Python frames", NULL},
    {"frames", 0, 0, G_OPTION_ARG_FILENAME, &reading.frames, "Show this many frames of each stack; 0 for all",
     "N"},
    {"only", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reading.only,
     "Take only these processes: a program, a pid or rankN", "PATTERN"},
    {"skip", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &reading.skip, "Leave these processes out", "PATTERN"},
    {0},
};

static void complain(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    fprintf(stderr, "memprof: %s\n", printable(text));
}

void warn(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
}

void die(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    exit(STATUS_BAD_INPUT);
}

static void apply_reading_flags(void)
{
    reading.software_is_host = parse_choice("--cpu-devices", reading.cpu_devices,
                                            (const char *const[]){"accelerator", "host", NULL}, 0);
    for (char **pattern = reading.skip_frames; pattern && *pattern; pattern++)
        frames_skip(*pattern);
    if (reading.frames)
        stacks_show_frames(
            (int)MIN(parse_count("--frames", reading.frames, "frames", 0) ?: INT_MAX, INT_MAX));
    if (reading.native_frames)
        stacks_stay_unfolded();
}

char **parse_arguments(const struct command *command, char **arguments, const GOptionEntry *flags,
                       enum parse_flags which, char ***program)
{
    static GPtrArray *words; /* the result points into it */
    g_autoptr(GOptionContext) context = g_option_context_new(command->arguments);
    g_autoptr(GError) error = NULL;

    words = g_ptr_array_new();
    g_ptr_array_add(words, (void *)command->name);
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        g_ptr_array_add(words, *arguments);
    g_ptr_array_add(words, NULL);

    g_set_prgname(text_printf("memprof %s", command->name));
    g_option_context_set_summary(context, command->purpose);
    g_option_context_set_description(context, text_printf("Examples:\n%s", command->examples));
    g_option_context_set_strict_posix(context, which & STOP_AT_ARGUMENT);
    g_option_context_add_main_entries(context, flags, NULL);
    if (which & WITH_SETTINGS)
        g_option_context_add_main_entries(context, setting_flags(), NULL);
    if (which & WITH_READING)
        g_option_context_add_main_entries(context, reading_flags, NULL);

    int count = (int)words->len - 1;
    if (!g_option_context_parse(context, &count, (char ***)&words->pdata, &error))
        die("%s; %ssee `memprof %s --help`", error->message,
            program && !*arguments ? "put -- before a program and its own flags, or " : "", command->name);
    apply_reading_flags();
    g_ptr_array_set_size(words, count);
    if (*arguments && program && !(which & STOP_AT_ARGUMENT && count > 1))
        *program = arguments + 1;
    else
        for (arguments += *arguments && !program; *arguments; arguments++)
            g_ptr_array_add(words, *arguments);
    g_ptr_array_add(words, NULL);
    return (char **)words->pdata + 1;
}

int parse_choice(const char *flag, const char *value, const char *const *choices, int fallback)
{
    g_autofree char *spelled = value ? g_strdelimit(g_ascii_strdown(value, -1), "_", '-') : NULL;

    if (!spelled)
        return fallback;
    for (int i = 0; choices[i]; i++)
        if (strcmp(choices[i], spelled) == 0 || strcmp(spelled, text_printf("%s-bytes", choices[i])) == 0)
            return i;
    die("%s %s is not one of: %s", flag, value, g_strjoinv(", ", (char **)choices));
}

int64_t parse_size(const char *flag, const char *value, int64_t fallback)
{
    uint64_t bytes;

    if (!value)
        return fallback;
    if (!text_to_size(value, &bytes))
        die("%s \"%s\" is not a size; write it like 4096, 512M, 1.5 GiB or 2gb", flag, value);
    return (int64_t)bytes;
}

int64_t parse_count(const char *flag, const char *text, const char *unit, int64_t fallback)
{
    gint64 count = fallback;

    if (text && !g_ascii_string_to_signed(text, 10, 0, G_MAXUINT32, &count, NULL))
        die("%s \"%s\" is not a number of %s", flag, text, unit);
    return count;
}

const char *parse_op(const char *path)
{
    size_t length = path ? strlen(path) : 0;

    while (length > 1 && path[length - 1] == '/')
        length--;
    return path ? text_from_bytes(path, length) : NULL;
}

size_t parse_top(int top, size_t fallback)
{
    if (top < 0 && top != TOP_NOT_GIVEN)
        die("--top %d is not a number of rows", top);
    return top < 0 ? fallback : top ? (size_t)top : SIZE_MAX;
}

static void show_progress(size_t done, size_t total)
{
    if (total >= PROGRESS_FROM)
        fprintf(stderr, done < total ? "\rreading %zu of %zu profiles" : "\r\033[K", done, total);
}

struct inputs inputs_for(char **paths, struct summary *summary)
{
    static const char *const usual[] = {"run_meta.pb", NULL};

    summary->software_is_host = reading.software_is_host;
    return (struct inputs){.paths = *paths ? (const char *const *)paths : usual,
                           .only = (const char *const *)reading.only,
                           .skip = (const char *const *)reading.skip,
                           .visit = summary_add,
                           .progress = isatty(STDERR_FILENO) ? show_progress : NULL,
                           .context = summary,
                           .notes = summary->notes};
}

void read_summary(struct inputs inputs, struct summary *summary)
{
    g_autoptr(GError) error = NULL;

    if (!inputs_read(&inputs, &error))
        die("%s", error->message);
    summary_finish(summary);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

void refuse_to_overwrite(const char *const *inputs, const char *out)
{
    for (; *inputs; inputs++)
        if (is_same_file(*inputs, out))
            die("-o %s would replace the profile that it is made from; choose another name", out);
}

void write_output(const char *path, const void *bytes, size_t size)
{
    g_autoptr(GError) error = NULL;
    bool is_special = g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);

    /* A device or a pipe is written to; a file, or a link planted in its place, is replaced. */
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0) {
        fwrite(bytes, 1, size, stdout);
    } else if (is_special) {
        FILE *out = fopen(path, "we");

        if (!out || fwrite(bytes, 1, size, out) != size || fclose(out) != 0)
            die("cannot write %s: %s", path, g_strerror(errno));
    } else if (!g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                         &error)) {
        die("cannot write %s: %s", path, error->message);
    }
}
