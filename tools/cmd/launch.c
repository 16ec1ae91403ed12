#include "cmd/launch.h"

#include "base/options.h"
#include "base/output_name.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

static char *setting_values[OPTION_COUNT];
static gboolean setting_switches[OPTION_COUNT];
static volatile pid_t child;

const GOptionEntry *setting_flags(void)
{
    static GOptionEntry flags[OPTION_COUNT + 1];

    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_row *row = &option_table[i];

        flags[i] = (GOptionEntry){row->flag,
                                  i == OPTION_OUT ? 'o' : 0,
                                  0,
                                  row->expected ? G_OPTION_ARG_FILENAME : G_OPTION_ARG_NONE,
                                  row->expected ? (void *)&setting_values[i] : &setting_switches[i],
                                  text_printf("%s%s%s (%s)", row->help, row->expected ? ": " : "",
                                              row->expected ? row->expected : "", row->variable),
                                  row->expected ? "VALUE" : NULL};
    }
    return flags;
}

static bool has_sanitizer(Elf *elf)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    GElf_Dyn entry;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        Elf_Data *data =
            header.sh_type == SHT_DYNSYM || header.sh_type == SHT_DYNAMIC ? elf_getdata(section, NULL) : NULL;

        for (int i = 0; data && (header.sh_type == SHT_DYNSYM ? gelf_getsym(data, i, &symbol) != NULL
                                                              : gelf_getdyn(data, i, &entry) != NULL);
             i++) {
            const char *name = header.sh_type == SHT_DYNSYM ? elf_strptr(elf, header.sh_link, symbol.st_name)
                               : entry.d_tag == DT_NEEDED ? elf_strptr(elf, header.sh_link, entry.d_un.d_val)
                                                          : NULL;

            if (name &&
                text_in_list(name, (const char *const[]){"__asan_init", "__tsan_init", "__msan_init",
                                                         "__lsan_init", "__hwasan_init", "libasan.so*",
                                                         "libtsan.so*", "liblsan.so*", NULL}))
                return true;
        }
    }
    return false;
}

static const char *obstacle_in_elf(Elf *elf, const char *path)
{
    GElf_Phdr segment;
    bool is_dynamic = text_starts_with(text_file_name(path), "ld-");

    if (elf_kind(elf) != ELF_K_ELF)
        return NULL;
    if (gelf_getclass(elf) != ELFCLASS64)
        return "is a 32-bit program, and memprof is for 64-bit ones; build it as 64-bit";
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        is_dynamic |= segment.p_type == PT_INTERP;
    if (!is_dynamic)
        return "is statically linked, so nothing can be preloaded into it; link it dynamically";
    return has_sanitizer(elf) ? "is built with a sanitizer, which replaces malloc and must be loaded first; "
                                "build it without -fsanitize"
                              : NULL;
}

const char *launch_obstacle(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    struct stat status;

    if (!path || stat(path, &status) != 0)
        return NULL;
    if ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
        (status.st_mode & S_ISGID && status.st_gid != getgid()))
        return text_printf(
            "%s is setuid or setgid, so the dynamic linker ignores LD_PRELOAD; run a copy without those bits",
            program);
    if (status.st_mode & S_ISUID)
        warn("%s is setuid: it can be profiled now, but not by a user other than its owner", program);

    int fd = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const char *obstacle = elf ? obstacle_in_elf(elf, path) : NULL;
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return obstacle ? text_printf("%s %s", program, obstacle) : NULL;
}

/* Beside the tool in a build, and in ../lib once installed, wherever that tree has been moved. */
static char *find_library(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : ".");

    for (int installed = 0; installed <= 1; installed++) {
        g_autofree char *path =
            g_canonicalize_filename(installed ? "../lib/libmemprof.so" : "libmemprof.so", folder);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    die("libmemprof.so is neither in %s nor in ../lib from there", folder);
}

static void prepend_variable(const char *name, const char *item)
{
    const char *rest = g_getenv(name);
    g_setenv(name, rest && *rest ? text_printf("%s:%s", item, rest) : item, true);
}

static void set_preload(void)
{
    g_autofree char *library = find_library();
    g_autofree char *folder = g_path_get_dirname(library);

    /* LD_PRELOAD has no way to write a space. */
    if (strchr(library, ' '))
        prepend_variable("LD_LIBRARY_PATH", folder);
    prepend_variable("LD_PRELOAD", strchr(library, ' ') ? text_file_name(library) : library);
}

static void apply_settings(bool follow)
{
    g_setenv(option_table[OPTION_FOLLOW].variable, follow ? "1" : "0", false);
    for (int i = 0; i < OPTION_COUNT; i++) {
        const struct option_row *row = &option_table[i];
        const char *flag = setting_switches[i] ? "1" : setting_values[i];
        const char *value = flag ? flag : g_getenv(row->variable);

        if (!row->parse(&options, value && *value ? value : row->fallback))
            die("%s%s%s%s is not %s", flag ? "--" : "", flag ? row->flag : row->variable, flag ? " " : "=",
                value, row->expected ? row->expected : "0 or 1");
        if (flag)
            g_setenv(row->variable, flag, true);
    }
    /* We print a fuller summary ourselves. */
    g_setenv(option_table[OPTION_QUIET].variable, "1", true);
}

static void name_run(struct run_identity *run, pid_t pid, const char *program)
{
    const char *out = g_getenv(option_table[OPTION_OUT].variable);

    run->out_hash = hash_text(0, out ? out : "");
    if (!output_expand(run->path, options.out, environ, pid, program))
        die("the output path is too long");
}

static _Noreturn void become_program(struct launch_request request, struct run_identity *run,
                                     int failure_pipe)
{
    char identity[PATH_SIZE + 64] = "";

    name_run(run, getpid(), request.program[0]);
    run_identity_format(run, identity, sizeof identity);
    g_setenv(RUN_VARIABLE, identity, true);
    if (request.output_to_stderr)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    execvp(request.program[0], request.program);

    int reason = errno;
    warn("cannot run %s: %s", request.program[0], g_strerror(reason));
    _exit(write(failure_pipe, "", 1) == 1 && reason == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

/* A key at the terminal reaches the program by itself; a signal sent to us alone is passed on. */
static void pass_on(int number, siginfo_t *info, void *unused)
{
    (void)unused;
    if (child > 0 && info->si_code != SI_KERNEL)
        kill(child, number);
}

static int wait_for_child(void)
{
    static const int passed[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    struct sigaction previous[G_N_ELEMENTS(passed)];
    int status = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++)
        sigaction(passed[i],
                  &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART},
                  &previous[i]);
    waitpid(child, &status, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++)
        sigaction(passed[i], &previous[i], NULL);
    return status;
}

/* Only the parent learns which signal it was, so it writes that into the ledger. */
static void record_signal(const struct launched *launched, int number)
{
    int fd = open(text_printf("%s" LEDGER_SUFFIX, launched->paths[0]),
                  O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    off_t offset = offsetof(struct ledger_header, process);
    struct ledger_process process;

    if (fd < 0)
        return;
    if (pread(fd, &process, sizeof process, offset) == sizeof process && process.run_id == launched->run_id &&
        process.ending == ENDING_UNKNOWN) {
        process.ending = ENDING_SIGNAL;
        process.end_code = number;
        if (pwrite(fd, &process, sizeof process, offset) != sizeof process)
            warn("cannot note the signal in the ledger: %s", g_strerror(errno));
    }
    close(fd);
}

/* If another run had the name, the shim put its pid in. */
static char *path_written(const struct run_identity *run, pid_t pid)
{
    char other[PATH_SIZE];

    output_variant(other, run->path, text_printf(".%d.pb", pid));
    return g_strdup(g_file_test(other, G_FILE_TEST_EXISTS) ||
                            g_file_test(text_printf("%s" LEDGER_SUFFIX, other), G_FILE_TEST_EXISTS)
                        ? other
                        : run->path);
}

struct launched launch(struct launch_request request)
{
    static struct run_identity run;
    int failure_pipe[2];
    char failed;

    apply_settings(request.follow);
    set_preload();
    run.id = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
    signal(SIGCHLD, SIG_DFL);
    if (pipe2(failure_pipe, O_CLOEXEC) != 0 || (child = fork()) < 0)
        die("cannot start %s: %s", request.program[0], g_strerror(errno));
    if (child == 0)
        become_program(request, &run, failure_pipe[1]);
    close(failure_pipe[1]);

    int status = wait_for_child();
    if (read(failure_pipe[0], &failed, 1) == 1)
        exit(WEXITSTATUS(status));
    close(failure_pipe[0]);
    name_run(&run, child, request.program[0]);

    struct launched launched = {WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status)
                                                    : WEXITSTATUS(status),
                                {NULL},
                                run.id,
                                options.quiet};
    g_autofree char *path = path_written(&run, child);
    launched.paths[0] = (char *)text_intern(path);
    if (WIFSIGNALED(status))
        record_signal(&launched, WTERMSIG(status));
    return launched;
}

struct inputs launched_inputs(struct launched *launched, struct summary *summary)
{
    struct inputs inputs = inputs_for(launched->paths, summary);

    inputs.with_descendants = true;
    inputs.run_id = launched->run_id;
    return inputs;
}

void store_lines(const struct profile *profile)
{
    g_autoptr(GError) error = NULL;

    if (profile->from_ledger || !profile->lines_are_new || !profile->data->lines->n_location)
        return;

    g_autoptr(GBytes) bytes = profile_serialize(profile);
    if (!g_file_set_contents_full(profile->path, g_bytes_get_data(bytes, NULL),
                                  (gssize)g_bytes_get_size(bytes), G_FILE_SET_CONTENTS_CONSISTENT, 0600,
                                  &error))
        warn("cannot store source lines: %s", error->message);
}
