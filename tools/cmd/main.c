#include "base/text.h"
#include "cmd/command.h"

#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <stdio.h>

static const struct command *const commands[] = {&run_command,    &view_command,   &check_command,
                                                 &diff_command,   &export_command, &top_command,
                                                 &devices_command};

static void print_usage(FILE *out)
{
    fputs("Usage: memprof COMMAND [ARGUMENT...]\n\nOne account of a program's host and device "
          "memory.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->purpose);
    fputs("\nExamples:\n  memprof run -- ./app\n  memprof check -- ./app\n  LD_PRELOAD=libmemprof.so ./app "
          "&& memprof view run_meta.pb\n"
          "\n`memprof COMMAND --help` has each one's flags.\n",
          out);
}

static int dispatch(char **argv)
{
    const char *word = argv[1] ? argv[1] : "";

    if (strcmp(word, "--version") == 0) {
        puts("memprof " MEMPROF_VERSION);
        return STATUS_OK;
    }
    if (strcmp(text_file_name(argv[0]), "memprof-view") == 0)
        return view_command.run(&view_command, argv + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (strcmp(word, commands[i]->name) == 0)
            return commands[i]->run(commands[i], argv + 2);
        else if (strcmp(word, "help") == 0 && g_strcmp0(argv[2], commands[i]->name) == 0)
            return commands[i]->run(commands[i], (char *[]){"--help", NULL});
    if (*word && !text_in_list(word, (const char *const[]){"--help", "-h", "help", NULL}))
        die("%s is not a command; see `memprof --help`", word);
    print_usage(*word ? stdout : stderr);
    return *word ? STATUS_OK : STATUS_BAD_INPUT;
}

int main(int argc, char **argv)
{
    /* GLib's own messages are converted to the locale's encoding. Numbers stay as in C. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* Else glibc raises it, and then keeps the columns of a large profile after they are freed. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);

    int status = argc ? dispatch(argv) : STATUS_BAD_INPUT;
    if (fflush(stdout) != 0 || ferror(stdout))
        die("cannot write to standard output: %s", g_strerror(errno));
    return status;
}
