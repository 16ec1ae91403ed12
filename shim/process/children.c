#include "process/children.h"

#include "account/account.h"
#include "account/enter.h"
#include "base/lock.h"
#include "base/next.h"
#include "ledger/store.h"
#include "process/environment.h"

uint32_t child_started(int pid, const char *program, bool watched)
{
    ENTER(thread);

    if (!thread || guest.driver_call || !account_can_be_locked())
        return 0;
    HOLD(LOCK(ACCOUNT));
    if (!watched && !store.header->process.unwatched_child)
        store.header->process.unwatched_child = store_text(program);
    return store_add(TABLE_CHILD, &(struct ledger_child){(uint32_t)pid, store_text(program), !watched});
}

void child_withdraw(uint32_t row)
{
    if (row)
        STORE(child_row(row)->withdrawn, true);
}

/* The child gets its ledger now, while it is the same user with the same limits, and whether or not it will
 * allocate: else one that had nothing to say could not be told from one that was silenced. */
int child_forked(int pid)
{
    if (pid > 0) {
        child_started(pid, NULL, true);
    } else if (pid == 0) {
        account_forked();
        guest_attach();
    }
    return pid;
}

EXPORT pid_t fork(void)
{
    return child_forked(NEXT(fork)());
}

EXPORT pid_t _Fork(void)
{
    return child_forked(NEXT(_Fork)());
}

EXPORT pid_t forkpty(int *master, char *name, const struct termios *settings, const struct winsize *size)
{
    return child_forked(NEXT(forkpty)(master, name, settings, size));
}

/* These two start their shell by a call inside libc, with the environment as it is. */
EXPORT int system(const char *command)
{
    uint32_t row = child_started(0, command ? command : "sh", environment_has_preload(environ));
    int status = NEXT(system)(command);

    if (status == -1)
        child_withdraw(row);
    return status;
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    FILE *stream = NEXT(popen)(command, mode);

    if (stream)
        child_started(0, command, environment_has_preload(environ));
    return stream;
}
