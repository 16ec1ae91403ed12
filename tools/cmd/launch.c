#include "cmd/launch.h"

#include "base/options.h"
#include "base/output_name.h"
#include "base/text.h"
#include "cmd/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNALLED = 128 };

static volatile pid_t child;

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

/* With `by_pid`, the name is one that no other run can want. */
static void name_run(struct run_identity *run, pid_t pid, const char *program, bool by_pid)
{
    const char *out = g_getenv(option_table[OPTION_OUT].variable);

    run->out_hash = hash_text(0, out ? out : "");
    if (!output_expand(run->path, options.out, environ, pid, program) ||
        (by_pid && !output_with_pid(run->path, run->path, pid)))
        die("the output path is too long");
}

/* The program's own lock ends with it, and its files must stay until we have read them. So for as long as we
 * live we hold a byte of the folder, chosen by the name. That leaves no file behind. False if another run
 * holds it. */
static bool reserve_name(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct flock byte = {
        .l_type = F_RDLCK, .l_start = (off_t)(hash_text(0, text_file_name(path)) >> 2), .l_len = 1};

    if (fd < 0 || fcntl(fd, F_OFD_SETLK, &byte) != 0)
        return true;
    byte.l_type = F_WRLCK;
    if (fcntl(fd, F_OFD_GETLK, &byte) != 0 || byte.l_type == F_UNLCK)
        return true;
    close(fd);
    return false;
}

static _Noreturn void become_program(struct launch_request request, struct run_identity *run, bool by_pid,
                                     int failure_pipe)
{
    char identity[RUN_IDENTITY_SIZE] = "";

    name_run(run, getpid(), request.program[0], by_pid);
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
    /* Orphans come to us, and must not stay as zombies. */
    for (pid_t ended = 0; ended != child && ended != -1;)
        ended = wait(&status);
    for (size_t i = 0; i < G_N_ELEMENTS(passed); i++)
        sigaction(passed[i], &previous[i], NULL);
    return status;
}

static void wait_for_orphans(int64_t seconds)
{
    enum { POLL_MICROS = 2000 };
    gint64 deadline = g_get_monotonic_time() + seconds * G_USEC_PER_SEC;

    for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) >= 0 && g_get_monotonic_time() < deadline;)
        if (!ended)
            g_usleep(POLL_MICROS);
}

/* Only the parent learns of a signal, or of an exit by a bare system call, so it writes that into the ledger.
 */
static void record_ending(const struct launched *launched, int status)
{
    int fd = open(text_printf("%s" LEDGER_SUFFIX, launched->paths[0]),
                  O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    off_t offset = offsetof(struct ledger_header, process);
    struct ledger_process process;

    if (fd < 0)
        return;
    if (pread(fd, &process, sizeof process, offset) == sizeof process && process.run_id == launched->run_id &&
        process.ending == ENDING_UNKNOWN) {
        process.ending = WIFSIGNALED(status) ? ENDING_SIGNAL : ENDING_RAW_EXIT;
        process.end_code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
        if (pwrite(fd, &process, sizeof process, offset) != sizeof process)
            warn("cannot note the ending in the ledger: %s", g_strerror(errno));
    }
    close(fd);
}

/* If another run had the name, the shim put its pid in. */
static char *path_written(const struct run_identity *run, pid_t pid)
{
    char other[PATH_SIZE];

    output_with_pid(other, run->path, pid);
    return g_strdup(g_file_test(other, G_FILE_TEST_EXISTS) ||
                            g_file_test(text_printf("%s" LEDGER_SUFFIX, other), G_FILE_TEST_EXISTS)
                        ? other
                        : run->path);
}

struct launched launch(struct launch_request request)
{
    static struct run_identity run;
    g_autoptr(GError) error = NULL;
    int failure_pipe[2];
    char failed;

    if (!settings_apply(request.follow, &error))
        die("%s", error->message);
    set_preload();
    run.id = (uint64_t)g_random_int() << 32 | g_random_int() | 1;
    name_run(&run, getpid(), request.program[0], false);

    bool by_pid = !reserve_name(run.path);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, request.wait_seconds > 0);
    if (pipe2(failure_pipe, O_CLOEXEC) != 0 || (child = fork()) < 0)
        die("cannot start %s: %s", request.program[0], g_strerror(errno));
    if (child == 0)
        become_program(request, &run, by_pid, failure_pipe[1]);
    close(failure_pipe[1]);

    int status = wait_for_child();
    if (read(failure_pipe[0], &failed, 1) == 1)
        exit(WEXITSTATUS(status));
    close(failure_pipe[0]);
    wait_for_orphans(request.wait_seconds);
    name_run(&run, child, request.program[0], by_pid);
    if (by_pid)
        warn("another run has the usual name; this one wrote %s", text_file_name(run.path));

    g_autofree char *path = path_written(&run, child);
    struct launched launched = {
        .status = WIFSIGNALED(status) ? STATUS_SIGNALLED + WTERMSIG(status) : WEXITSTATUS(status),
        .paths = {(char *)text_intern(path), NULL},
        .run_id = run.id,
        .pid = (uint32_t)child,
        .quiet = options.quiet,
    };
    record_ending(&launched, status);
    return launched;
}

struct inputs launched_inputs(struct launched *launched, struct summary *summary)
{
    struct inputs inputs = inputs_for(launched->paths, summary);

    inputs.with_descendants = true;
    inputs.run_id = launched->run_id;
    inputs.started_pid = launched->pid;
    return inputs;
}

void store_profile(struct profile *profile)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *path = without_ledger_suffix(profile->path);

    if (profile->from_ledger ? !profile->process.started || !profile_is_complete(profile)
                             : !profile_has_new_lines(profile))
        return;

    g_autoptr(GBytes) bytes = profile_serialize(profile);
    if (!g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes),
                                  G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error))
        warn("cannot store %s: %s", profile->from_ledger ? "the profile" : "source lines", error->message);
    else if (strcmp(path, profile->path) != 0 && unlink(profile->path) == 0)
        profile->path = text_intern(path);
}
