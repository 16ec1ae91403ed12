#include "base/sys.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#ifdef MEMPROF_SHIM
#include "base/next.h"
#define LIBC_SYSCALL NEXT(syscall)
#else
#define LIBC_SYSCALL syscall
#endif

long sys_call(long number, long a, long b, long c, long d, long e, long f)
{
    if (!seccomp_allows(number, (long[]){a, b, c, d, e, f}))
        return -EPERM;

    int saved_errno = errno;
    long result = LIBC_SYSCALL(number, a, b, c, d, e, f);

    if (result == -1) {
        result = -errno;
        errno = saved_errno;
    }
    return result;
}

long sys_futex(uint32_t *word, long operation, long value, const struct timespec *limit)
{
    if (!seccomp_allows(SYS_futex, (long[]){(long)word, operation, value, (long)limit, 0, 0}))
        return limit ? -ETIMEDOUT : -EPERM;
#ifdef __x86_64__
    register const struct timespec *fourth __asm__("r10") = limit;
    long result = SYS_futex;

    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(word), "S"(operation), "d"(value), "r"(fourth)
                     : "rcx", "r11", "memory");
#else
    register long number __asm__("x8") = SYS_futex;
    register long result __asm__("x0") = (long)word;
    register long second __asm__("x1") = operation;
    register long third __asm__("x2") = value;
    register const struct timespec *fourth __asm__("x3") = limit;

    __asm__ volatile("svc 0" : "+r"(result) : "r"(number), "r"(second), "r"(third), "r"(fourth) : "memory");
#endif
    return result;
}

int sys_pid(void)
{
    return SYS_ID(getpid);
}

int sys_tid(void)
{
    return SYS_ID(gettid);
}

int sys_open(const char *path, int flags)
{
    return (int)SYS(openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0600);
}

void sys_close(int fd)
{
    SYS(close, fd);
}

int sys_unlink(const char *path)
{
    return (int)SYS(unlinkat, AT_FDCWD, path, 0);
}

int sys_lstat(const char *path, struct stat *status)
{
    return (int)SYS(newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

bool sys_exists(const char *path)
{
    struct stat status;
    return sys_lstat(path, &status) == 0;
}

int sys_private_folder(const char *path)
{
    struct stat status;
    int made = (int)SYS(mkdirat, AT_FDCWD, path, 0700);

    if (sys_lstat(path, &status) < 0)
        return made < 0 ? made : -ENOENT;
    if (!S_ISDIR(status.st_mode))
        return -ENOTDIR;
    return status.st_uid == (uid_t)SYS_ID(geteuid) ? 0 : -EACCES;
}

bool sys_file_size_allowed(uint64_t size)
{
    struct rlimit limit;
    return SYS(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) == 0 && size <= limit.rlim_cur;
}

static int write_all(int fd, const char *data, size_t size)
{
    while (size > 0) {
        long written = SYS(write, fd, data, size);

        if (written == -EINTR)
            continue;
        if (written <= 0)
            return written ? (int)written : -EIO;
        data += written;
        size -= (size_t)written;
    }
    return 0;
}

/* ext4 writes a file to the disk before it renames it over another, but not before a swap. */
static int move_into_place(const char *temporary, const char *path)
{
    struct stat old;

    if (sys_lstat(path, &old) < 0 || !S_ISREG(old.st_mode) ||
        SYS(renameat2, AT_FDCWD, temporary, AT_FDCWD, path, RENAME_EXCHANGE) < 0)
        return (int)SYS(renameat, AT_FDCWD, temporary, AT_FDCWD, path);
    sys_unlink(temporary);
    return 0;
}

int sys_replace_file(const char *path, const char *temporary, const void *data, size_t size)
{
    if (!sys_file_size_allowed(size))
        return -EFBIG;

    int fd = sys_open(temporary, O_WRONLY | O_CREAT | O_EXCL);

    if (fd == -EEXIST && sys_unlink(temporary) == 0)
        fd = sys_open(temporary, O_WRONLY | O_CREAT | O_EXCL);
    if (fd < 0)
        return fd;

    int error = write_all(fd, data, size);
    int closed = (int)SYS(close, fd);

    if (!error)
        error = closed ? closed : move_into_place(temporary, path);
    if (error)
        sys_unlink(temporary);
    return error;
}

long sys_read_file(const char *path, char *buffer, size_t size)
{
    int fd = sys_open(path, O_RDONLY);
    size_t length = 0;
    long got = 0;

    buffer[0] = '\0';
    if (fd < 0)
        return fd;
    while (length < size - 1 && (got = SYS(read, fd, buffer + length, size - 1 - length)) > 0)
        length += (size_t)got;
    sys_close(fd);
    buffer[length] = '\0';
    return got < 0 ? got : (long)length;
}

int sys_each_number(const char *folder, void (*visit)(int number, void *context), void *context)
{
    _Alignas(struct dirent64) char entries[512];
    int fd = sys_open(folder, O_RDONLY | O_DIRECTORY);
    long size;

    if (fd < 0)
        return fd;
    while ((size = SYS(getdents64, fd, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(entries + at);

            if (entry->d_name[0] != '.')
                visit((int)strtol(entry->d_name, NULL, 10), context);
            at += entry->d_reclen;
        }
    }
    sys_close(fd);
    return (int)size;
}

void *sys_map_file(int fd, uint64_t offset, size_t size, int protection, int flags)
{
    long address = SYS(mmap, NULL, size, protection, flags, fd, offset);
    return address < 0 ? NULL : (void *)address;
}

/* That keeps them out of the program's core dumps, and is how smaps tells them from its own. */
static void *marked_as_ours(void *pages, size_t size)
{
    if (pages)
        SYS(madvise, pages, size, MADV_DONTDUMP);
    return pages;
}

void *sys_map(size_t size)
{
    void *pages =
        sys_map_file(-1, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE);

    /* Our large tables are sparse: a huge page would make all of one resident. */
    if (pages && size >= 1 << 20)
        SYS(madvise, pages, size, MADV_NOHUGEPAGE);
    return marked_as_ours(pages, size);
}

void *sys_map_filled(size_t size)
{
    return marked_as_ours(
        sys_map_file(-1, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE), size);
}

void sys_drop_pages(const void *start, size_t size)
{
    uintptr_t first = round_up((uintptr_t)start, LARGEST_PAGE);
    uintptr_t end = ((uintptr_t)start + size) / LARGEST_PAGE * LARGEST_PAGE;

    if (first < end)
        SYS(madvise, first, end - first, MADV_DONTNEED);
}

void sys_unmap(void *pages, size_t size)
{
    if (pages)
        SYS(munmap, pages, size);
}

bool sys_readable(uintptr_t address)
{
    /* The kernel reads the signal set before it rejects the request, so the error tells
     * the two cases apart, and nothing changes. */
    return address != 0 && SYS(rt_sigprocmask, ~0, address, NULL, 8) == -EINVAL;
}

void sys_sleep_micros(long micros)
{
    struct timespec pause = {.tv_sec = micros / 1000000, .tv_nsec = micros % 1000000 * 1000};
    SYS(nanosleep, &pause, NULL);
}
