#include "scan/kernel_roots.h"

#include "base/sys.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

#define EPOLL_NAME "anon_inode:[eventpoll]"

/* Each is in hexadecimal, after `label`. */
static void add_values(struct marking *marking, const char *path, const char *label)
{
    for (char *at = read_proc_file(&marking->scratch, path); at && (at = strstr(at, label));)
        marking_add_pointer(marking, strtoull(at + strlen(label), &at, 16));
}

static void add_if_epoll(int fd, void *marking)
{
    char path[48];
    char target[sizeof EPOLL_NAME] = "";

    TEXT_SET(path, "/proc/thread-self/fd/%d", fd);
    SYS(readlinkat, AT_FDCWD, path, target, sizeof target - 1);
    if (strcmp(target, EPOLL_NAME) == 0 && TEXT_SET(path, "/proc/thread-self/fdinfo/%d", fd))
        add_values(marking, path, "data:");
}

void kernel_roots_add(struct marking *marking)
{
    sys_each_number("/proc/thread-self/fd", add_if_epoll, marking);
    /* A timer has the line "signal: NUMBER/VALUE". */
    add_values(marking, "/proc/self/timers", "/");
}
