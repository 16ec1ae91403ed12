/* A parent that loses nothing, and a child that loses one block. Modes that start a program take its path. */
#include "common.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { NOBODY = 65534 };

static void await(pid_t child)
{
    int status;

    need(child > 0 && waitpid(child, &status, 0) == child, "fork");
    if (status)
        exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static void become_leaker(const char *path)
{
    execl(path, path, "leak", NULL);
    need(0, path);
}

static void leak(char **unused)
{
    lose();
}

static void clean_child(char **unused)
{
    pid_t child = fork();

    if (child)
        await(child);
    churn(1);
}

static void plain(char **arguments)
{
    pid_t child = fork();

    if (!child)
        become_leaker(arguments[0]);
    await(child);
}

static void other_user(char **unused)
{
    pid_t child = fork();

    if (child)
        return await(child);
    need(setuid(NOBODY) == 0, "setuid");
    lose();
}

static void own_preload(char **arguments)
{
    setenv("LD_PRELOAD", "libm.so.6", 1);
    plain(arguments);
}

static void cleared_environment(char **arguments)
{
    char command[PAGE];

    snprintf(command, sizeof command, "'%s' leak", arguments[0]);
    clearenv();
    need(system(command) == 0, "system");
}

static void folder_blocked(char **arguments)
{
    close(open("run_meta.d", O_CREAT | O_WRONLY, 0600));
    plain(arguments);
}

static void folder_removed(char **arguments)
{
    plain(arguments);
    need(system("rm -rf run_meta.d") == 0, "system");
}

static void file_size_limit(char **arguments)
{
    pid_t child = fork();

    if (child)
        return await(child);
    need(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0, "setrlimit");
    become_leaker(arguments[0]);
}

static void outlives(char **unused)
{
    int ready[2];
    char byte = 0;

    need(pipe(ready) == 0, "pipe");
    if (fork())
        return need(read(ready[0], &byte, 1) == 1, "read");
    lose();
    need(write(ready[1], &byte, 1) == 1, "write");
    sleep(2);
}

static void by_vfork(char **arguments)
{
    // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): as shells do
    pid_t child = vfork();

    if (!child) {
        execl(arguments[0], arguments[0], "leak", NULL);
        _exit(0);
    }
    await(child);
}

static void by_spawn(char **arguments)
{
    pid_t child;

    need(posix_spawn(&child, arguments[0], NULL, NULL, (char *[]){arguments[0], "leak", NULL}, environ) == 0,
         "posix_spawn");
    await(child);
}

static void by_popen(char **arguments)
{
    char command[PAGE];

    snprintf(command, sizeof command, "'%s' leak", arguments[0]);
    need(pclose(popen(command, "r")) == 0, "popen");
}

static void by_number(char **arguments)
{
    pid_t child = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);

    if (!child)
        become_leaker(arguments[0]);
    await(child);
}

/* None of these has anything to report. */
static void idle_children(char **unused)
{
    pid_t child = fork();

    if (!child)
        _exit(0);
    await(child);
    child = _Fork();
    if (!child)
        _exit(0);
    await(child);
    by_vfork((char *[]){"/no/such/program"});
    need(system("true") == 0 && pclose(popen("true", "r")) == 0, "system");
}

/* Prints the pid of a child that stays. */
static void stays(char **unused)
{
    int ready[2];
    pid_t child = 0;

    need(pipe(ready) == 0, "pipe");
    if (fork()) {
        need(read(ready[0], &child, sizeof child) > 0, "read");
        dprintf(STDERR_FILENO, "%d\n", child);
        return;
    }
    child = getpid();
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    need(write(ready[1], &child, sizeof child) > 0, "write");
    sleep(100);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"leak", leak},
        {"clean-child", clean_child},
        {"plain", plain},
        {"other-user", other_user},
        {"own-preload", own_preload},
        {"cleared-environment", cleared_environment},
        {"folder-blocked", folder_blocked},
        {"folder-removed", folder_removed},
        {"file-size-limit", file_size_limit},
        {"outlives", outlives},
        {"vfork", by_vfork},
        {"spawn", by_spawn},
        {"popen", by_popen},
        {"clone", by_number},
        {"idle-children", idle_children},
        {"stays", stays},
        {0},
    };

    return run_mode(modes, argv);
}
