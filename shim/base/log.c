#include "base/log.h"

#include "base/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct stat original;
static int log_fd = STDERR_FILENO;

void log_start(void)
{
    SYS(fstat, STDERR_FILENO, &original);
}

void log_outlive_stderr(void)
{
    log_fd = (int)SYS(fcntl, STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

/* A program may close descriptor 2 and get the number back for a file of its own. */
static bool is_still_stderr(size_t length)
{
    struct stat now;

    if (SYS(fstat, log_fd, &now) < 0 || now.st_dev != original.st_dev || now.st_ino != original.st_ino)
        return false;
    return !S_ISREG(now.st_mode) || sys_file_size_allowed((uint64_t)now.st_size + length);
}

static void write_without_signals(const char *text, size_t length)
{
    uint64_t broken_pipe = 1ULL << (SIGPIPE - 1);
    uint64_t blocked = broken_pipe | 1ULL << (SIGTTOU - 1);
    uint64_t previous;

    if (SYS(rt_sigprocmask, SIG_BLOCK, &blocked, &previous, sizeof blocked) < 0)
        return;
    if (SYS(write, log_fd, text, length) == -EPIPE)
        SYS(rt_sigtimedwait, &broken_pipe, NULL, &(struct timespec){0}, sizeof broken_pipe);
    SYS(rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof previous);
}

void log_line(const char *format, ...)
{
    int saved_errno = errno;
    char line[512] = "memprof: ";
    size_t length = strlen(line);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);

    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ')
            line[length] = '?';
    line[length++] = '\n';
    if (is_still_stderr(length))
        write_without_signals(line, length);
    errno = saved_errno;
}

const char *log_reason(int negative_errno)
{
    const char *reason = strerrordesc_np(-negative_errno);
    return reason ? reason : "unknown error";
}
