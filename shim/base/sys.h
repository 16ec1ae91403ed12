/* The shim's system calls.
 *
 * None of these changes errno, allocates, is a cancellation point or passes through a
 * wrapper of ours. Unless stated otherwise, a failure is returned as -errno. A call that the program's
 * seccomp filter would refuse is not made, and fails with EPERM. */
#ifndef MEMPROF_BASE_SYS_H
#define MEMPROF_BASE_SYS_H

#include "base/compiler.h"
#include "base/seccomp.h"

#include <sys/stat.h>
#include <sys/syscall.h>

long sys_call(long number, long a, long b, long c, long d, long e, long f);

/* SYS(name, arguments...) makes the system call SYS_name. */
#define SYS(...) SYS_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYS_PADDED(name, a, b, c, d, e, f, ...) \
    sys_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* A SYS that fails writes errno and then puts it back. This never writes it, so it suits a task that
 * shares its errno with another. `limit` may be NULL. */
long sys_futex(uint32_t *word, long operation, long value, const struct timespec *limit);

/* For getpid and its like, which cannot fail: 0 if a filter refuses the call. */
#define SYS_ID(name) (seccomp_allows(SYS_##name, (long[SYSTEM_CALL_ARGUMENTS]){0}) ? (int)name() : 0)

int sys_pid(void);
int sys_tid(void);

/* Opens close-on-exec. A new file is private to its owner. */
int sys_open(const char *path, int flags);
void sys_close(int fd);
int sys_unlink(const char *path);
/* Does not follow a symbolic link. */
int sys_lstat(const char *path, struct stat *status);
bool sys_exists(const char *path);

/* Makes a folder if it is missing. Fails unless it is then a real folder of this user's. */
int sys_private_folder(const char *path);

/* Whether a file may grow to `size` without raising SIGXFSZ. */
bool sys_file_size_allowed(uint64_t size);

/* Replaces `path` with these bytes atomically, or leaves it as it was. `temporary` is a
 * free name in the same folder. */
int sys_replace_file(const char *path, const char *temporary, const void *data, size_t size);

/* Reads up to size - 1 bytes and ends them with a NUL. Returns their number. */
long sys_read_file(const char *path, char *buffer, size_t size);

/* Calls `visit` with each entry of a folder whose name is a number. */
int sys_each_number(const char *folder, void (*visit)(int number, void *context), void *context);

/* Zeroed private pages, or NULL. */
void *sys_map(size_t size);

/* The same for memory that will all be used: making its pages at once costs half as much. */
void *sys_map_filled(size_t size);

/* Gives back the pages that lie wholly in a range of ours. They stay mapped, and read as zeros. */
void sys_drop_pages(const void *start, size_t size);

/* Pages of a file, or NULL. */
void *sys_map_file(int fd, uint64_t offset, size_t size, int protection, int flags);
void sys_unmap(void *pages, size_t size);

/* Whether the eight bytes at `address` can be read. */
bool sys_readable(uintptr_t address);

void sys_sleep_micros(long micros);

#endif
