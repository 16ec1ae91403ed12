/* The exec and spawn families. A vforked child may be the caller of an exec, so
 * these keep their memory on the stack. */
#include "account/account.h"
#include "account/enter.h"
#include "base/next.h"
#include "base/sys.h"
#include "ledger/store.h"
#include "process/children.h"
#include "process/ending.h"
#include "process/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

enum door { BY_PATH, BY_SEARCH, BY_DESCRIPTOR, BY_FOLDER };

struct exec_call {
    enum door door;
    const char *path;
    char *const *arguments;
    char *const *environment;
    int fd, flags;
};

/* Returns the row that it has in its parent's list, if this is a vforked child. */
static uint32_t announce_exec(const char *path, bool watched)
{
    /* This gives a ledger to the child of a system call that we do not wrap. */
    if (!guest_attach())
        return 0;
    return account_belongs_to_caller() ? 0 : child_started(sys_pid(), path, watched);
}

static int call_next(const struct exec_call *call, char *const *environment)
{
    switch (call->door) {
    case BY_PATH:
        return NEXT(execve)(call->path, call->arguments, environment);
    case BY_SEARCH:
        return NEXT(execvpe)(call->path, call->arguments, environment);
    case BY_DESCRIPTOR:
        return NEXT(fexecve)(call->fd, call->arguments, environment);
    default:
        return NEXT(execveat)(call->fd, call->path, call->arguments, environment, call->flags);
    }
}

static int exec(struct exec_call call)
{
    char *room[environment_room(call.environment)];
    bool watched;
    char *const *environment = environment_for_child(call.environment, room, &watched);

    /* Shells try each folder of PATH in turn, which is no reason to write a profile. */
    if (call.door == BY_PATH && SYS(faccessat, AT_FDCWD, call.path, F_OK) < 0)
        return call_next(&call, environment);

    uint32_t row = announce_exec(call.path, watched);
    ending_before_exec(call.path);
    int result = call_next(&call, environment);
    ending_exec_failed();
    child_withdraw(row);
    return result;
}

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    return exec((struct exec_call){BY_PATH, path, arguments, environment, 0, 0});
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return exec((struct exec_call){BY_PATH, path, arguments, environ, 0, 0});
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const environment[])
{
    return exec((struct exec_call){BY_SEARCH, file, arguments, environment, 0, 0});
}

EXPORT int execvp(const char *file, char *const arguments[])
{
    return exec((struct exec_call){BY_SEARCH, file, arguments, environ, 0, 0});
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    return exec((struct exec_call){BY_DESCRIPTOR, "(a descriptor)", arguments, environment, fd, 0});
}

EXPORT int execveat(int fd, const char *path, char *const arguments[], char *const environment[], int flags)
{
    return exec((struct exec_call){BY_FOLDER, path, arguments, environment, fd, flags});
}

static int exec_list(enum door door, const char *path, const char *first, va_list *rest, bool has_environment)
{
    size_t count = 0;
    va_list counting;

    va_copy(counting, *rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);

    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(*rest, char *);
    return exec(
        (struct exec_call){door, path, arguments, has_environment ? va_arg(*rest, char **) : environ, 0, 0});
}

#define DEFINE_LIST_FORM(name, door, has_environment)                      \
    EXPORT int name(const char *path, const char *first, ...)              \
    {                                                                      \
        va_list rest;                                                      \
                                                                           \
        va_start(rest, first);                                             \
        int result = exec_list(door, path, first, &rest, has_environment); \
        va_end(rest);                                                      \
        return result;                                                     \
    }

DEFINE_LIST_FORM(execl, BY_PATH, false)
DEFINE_LIST_FORM(execle, BY_PATH, true)
DEFINE_LIST_FORM(execlp, BY_SEARCH, false)

#define DEFINE_SPAWN(name)                                                                                   \
    EXPORT int name(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,                 \
                    const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) \
    {                                                                                                        \
        char *room[environment_room(environment)];                                                           \
        pid_t own_pid;                                                                                       \
        pid_t *child = pid ? pid : &own_pid;                                                                 \
        bool watched;                                                                                        \
        int error = NEXT(name)(child, path, actions, attributes, arguments,                                  \
                               environment_for_child(environment, room, &watched));                          \
                                                                                                             \
        if (!error)                                                                                          \
            child_started(*child, path, watched);                                                            \
        return error;                                                                                        \
    }

DEFINE_SPAWN(posix_spawn)
DEFINE_SPAWN(posix_spawnp)
