/* Preloaded behind the shim, makes the Nth system call of the shim's fail, and with FAIL_REST
 * all later ones. All of the shim's memory comes from such calls too.
 * With LINGER, the first few calls that fail during the leak scan are slow to return. */
#include "testing.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/syscall.h>

static long calls;

/* Long enough for the helper that holds the other threads to wake up and make calls of its own. */
static long linger(long number, long result)
{
    static int left;

    if (number == SYS_ptrace)
        left = 4;
    if (number == SYS_rt_sigprocmask && result == -1 && left-- > 0)
        usleep(50000);
    return result;
}

long syscall(long number, ...)
{
    static long (*real)(long, ...);
    const char *nth = getenv("FAIL_NTH");
    long first = nth ? strtol(nth, NULL, 10) : 0;
    long values[6];
    va_list rest;

    va_start(rest, number);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = va_arg(rest, long);
    va_end(rest);
    if (!real)
        real = dlvsym(RTLD_NEXT, "syscall", "GLIBC_2.2.5");

    /* These cannot fail for want of anything. */
    long call =
        number == SYS_close || number == SYS_nanosleep ? 0 : __atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
    if (nth && call == first)
        REQUIRE(write(STDERR_FILENO, "injected\n", 9) == 9);
    if (nth && (call == first || (call > first && getenv("FAIL_REST")))) {
        errno = number == SYS_fallocate || number == SYS_write || number == SYS_pwritev ? ENOSPC : ENOMEM;
        return -1;
    }

    long result = real(number, values[0], values[1], values[2], values[3], values[4], values[5]);
    return getenv("LINGER") ? linger(number, result) : result;
}
