/* Calls that allocate nothing, but change what the shim relies on. */
#include "account/account.h"
#include "base/log.h"
#include "base/next.h"
#include "base/sys.h"
#include "intercept/unwatched.h"
#include "process/files.h"
#include "stack/unwind.h"

#include <fcntl.h>
#include <sys/single_threaded.h>

static void note_what_is_loaded(void)
{
    ENTER(thread);

    if (thread)
        unwatched_note_loaded();
}

EXPORT int dlclose(void *library)
{
    /* A destructor that calls dlclose would wait for itself. */
    if (__libc_single_threaded || !loaded_is_unloading())
        note_what_is_loaded();
    loaded_unloading_begins();

    int result = NEXT(dlclose)(library);

    loaded_unloading_ended();
    account_modules_changed();
    return result;
}

/* glibc's ends the parent with an _exit of its own, which we would take for a kill. */
EXPORT int daemon(int keeps_folder, int keeps_streams)
{
    pid_t child = fork();

    if (child > 0)
        _exit(0);
    if (child < 0 || setsid() < 0)
        return -1;
    if (!keeps_folder)
        SYS(chdir, "/");
    if (keeps_streams)
        return 0;

    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; null >= 0 && fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    if (null > STDERR_FILENO)
        sys_close(null);
    return null < 0 ? -1 : 0;
}

static bool is_exiting(void)
{
    const struct stack *stack = guest_own_stack();
    uintptr_t real_exit = (uintptr_t)NEXT(exit);

    /* exit is a few instructions around one call. */
    for (size_t depth = 1; stack && depth <= stack->depth; depth++)
        if (plain_return_address(stack->frames[depth].return_address) - real_exit <= 32)
            return true;
    return false;
}

/* The GNU tools close standard error in an exit handler, before we have said our line. */
EXPORT int fclose(FILE *stream)
{
    if (stream == stderr && account_is_open() && files_is_started_process() && is_exiting())
        log_outlive_stderr();
    return NEXT(fclose)(stream);
}
