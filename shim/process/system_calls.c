/* The system calls that a program makes by number, where they end, fork or confine it. */
#include "base/next.h"
#include "base/sys.h"
#include "process/children.h"
#include "process/confinement.h"
#include "process/ending.h"

#include <linux/seccomp.h>
#include <sched.h>
#include <stdarg.h>

/* Reading more arguments than were given only reads registers, or the caller's stack. */
#define READ_ARGUMENTS(array, last)                  \
    do {                                             \
        va_list rest;                                \
                                                     \
        va_start(rest, last);                        \
        for (size_t i = 0; i < COUNT_OF(array); i++) \
            (array)[i] = va_arg(rest, long);         \
        va_end(rest);                                \
    } while (0)

static long forward(long number, const long given[SYSTEM_CALL_ARGUMENTS])
{
    return NEXT(syscall)(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

static COLD long confine(long number, const long given[SYSTEM_CALL_ARGUMENTS], bool strict)
{
    unsigned request = confinement_requested(strict, (const void *)given[2]);
    long result = forward(number, given);

    confinement_decided(request, result != -1);
    return result;
}

static bool is_fork(long number, const long given[SYSTEM_CALL_ARGUMENTS])
{
#ifdef SYS_fork
    if (number == SYS_fork)
        return true;
#endif
    return number == SYS_clone && !(given[0] & CLONE_VM) && !given[1];
}

__attribute__((no_sanitize("address"))) EXPORT long syscall(long number, ...)
{
    long given[SYSTEM_CALL_ARGUMENTS];

    READ_ARGUMENTS(given, number);
    /* Strict mode with flags is a probe, which fails. */
    if (number == SYS_seccomp && ((int)given[0] == SECCOMP_SET_MODE_FILTER ||
                                  ((int)given[0] == SECCOMP_SET_MODE_STRICT && !(int)given[1])))
        return confine(number, given, (int)given[0] == SECCOMP_SET_MODE_STRICT);
    if (number == SYS_prctl && (int)given[0] == PR_SET_SECCOMP)
        return confine(number, given, (int)given[1] == SECCOMP_MODE_STRICT);
    if (number == SYS_exit_group)
        ending_without_handlers((int)given[0]);
    return is_fork(number, given) ? child_forked((int)forward(number, given)) : forward(number, given);
}

EXPORT int prctl(int option, ...)
{
    long given[4];

    READ_ARGUMENTS(given, option);
    if (option == PR_SET_SECCOMP)
        return (int)syscall(SYS_prctl, option, given[0], given[1], given[2], given[3], 0);
    return NEXT(prctl)(option, given[0], given[1], given[2], given[3]);
}
