/* The mmap family. glibc's own mappings, for malloc and thread stacks, do not come here. */
#include "base/next.h"
#include "base/options.h"
#include "base/sys.h"
#include "heap/heap.h"
#include "heap/mappings.h"
#include "heap/readings.h"
#include "intercept/modules.h"
#include "ledger/layout.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

/* An allocator's mappings hold the blocks that are counted already. */
static struct thread *enter_from(const void *caller)
{
    struct thread *thread = guest_enter();

    if (!thread || (options.host != HOST_OFF && !module_is_allocator(caller) && account_can_be_locked()))
        return thread;
    guest_leave();
    return NULL;
}

/* Files in /tmp may be in memory too, but they are meant as files. */
static bool is_only_memory(const struct stat *status, const struct statfs *system)
{
    struct stat folder;

    return (system->f_type == TMPFS_MAGIC || system->f_type == HUGETLBFS_MAGIC) &&
           (!status->st_nlink || (sys_lstat("/dev/shm", &folder) == 0 && folder.st_dev == status->st_dev));
}

/* A device's memory can be disturbed even by reading, and sysfs has some as regular files. */
static enum mapping_kind kind_of_shared_file(int fd, int protection)
{
    struct stat status;
    struct statfs system;

    if (SYS(fstat, fd, &status) != 0 || !S_ISREG(status.st_mode) || SYS(fstatfs, fd, &system) != 0 ||
        system.f_type == SYSFS_MAGIC || system.f_type == PROC_SUPER_MAGIC ||
        system.f_type == ANON_INODE_FS_MAGIC)
        return MAPPING_OF_DEVICE;
    return protection != PROT_NONE && is_only_memory(&status, &system) ? MAPPING_SHARED_FILE
                                                                       : MAPPING_OF_FILE;
}

static bool is_dev_zero(int fd)
{
    struct stat status;

    return SYS(fstat, fd, &status) == 0 && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5);
}

static enum mapping_kind kind_of(int protection, int flags, int fd)
{
    if (flags & MAP_ANONYMOUS || is_dev_zero(fd))
        return protection == PROT_NONE ? MAPPING_RESERVED
               : flags & MAP_SHARED    ? MAPPING_SHARED
                                       : MAPPING_PRIVATE;
    if (guest.driver_call)
        return MAPPING_OF_DEVICE;
    return flags & MAP_SHARED ? kind_of_shared_file(fd, protection) : MAPPING_OF_FILE;
}

static void before_loss(void *start, size_t size)
{
    readings_see_release(size);
    mappings_read_before_loss(start, size);
}

EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    struct thread *thread = enter_from(__builtin_return_address(0));

    if (thread && flags & MAP_FIXED && mappings_are_counted_in(hint, size))
        before_loss(hint, size);

    void *start = NEXT(mmap)(hint, size, protection, flags, fd, offset);

    if (!thread)
        return start;
    if (start != MAP_FAILED)
        mapping_added(thread, start, size, kind_of(protection, flags, fd), __builtin_frame_address(0));
    guest_leave();
    if (start == MAP_FAILED && errno == ENOMEM && flags & MAP_ANONYMOUS && protection != PROT_NONE)
        heap_failed(SPACE_MMAP, "mmap", size);
    return start;
}

EXPORT __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

EXPORT int munmap(void *start, size_t size)
{
    struct thread *thread = enter_from(__builtin_return_address(0));

    if (!thread)
        return NEXT(munmap)(start, size);

    before_loss(start, size);

    int result = mapping_remove(thread, start, size, next.munmap);
    guest_leave();
    return result;
}

static void *remap(const struct remapping *request)
{
    return NEXT(mremap)(request->start, request->old_size, request->new_size, request->flags,
                        request->target);
}

EXPORT void *mremap(void *start, size_t old_size, size_t new_size, int flags, ...)
{
    struct remapping request = {start, old_size, new_size, flags, NULL, remap};
    va_list rest;

    va_start(rest, flags);
    if (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP))
        request.target = va_arg(rest, void *);
    va_end(rest);

    struct thread *thread = enter_from(__builtin_return_address(0));
    if (!thread)
        return remap(&request);

    if (new_size < old_size)
        before_loss(start, old_size);
    if (flags & MREMAP_FIXED && mappings_are_counted_in(request.target, new_size))
        before_loss(request.target, new_size);

    void *moved = mapping_move(thread, &request, __builtin_frame_address(0));
    guest_leave();
    return moved;
}

EXPORT int mprotect(void *start, size_t size, int protection)
{
    int result = NEXT(mprotect)(start, size, protection);
    struct thread *thread = result == 0 ? enter_from(__builtin_return_address(0)) : NULL;

    if (thread) {
        mappings_protected(thread, start, size, protection != PROT_NONE, __builtin_frame_address(0));
        guest_leave();
    }
    return result;
}

EXPORT int madvise(void *start, size_t size, int advice)
{
    enum { DONTNEED_LOCKED = 24 };
    bool gives_back =
        advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE || advice == DONTNEED_LOCKED;

    if (gives_back && enter_from(__builtin_return_address(0))) {
        readings_see_release(size);
        mappings_give_back(start, size, advice == MADV_FREE);
        guest_leave();
    }
    return NEXT(madvise)(start, size, advice);
}

EXPORT void *shmat(int id, const void *hint, int flags)
{
    void *start = NEXT(shmat)(id, hint, flags);
    struct thread *thread = (intptr_t)start != -1 ? enter_from(__builtin_return_address(0)) : NULL;
    struct shmid_ds segment;

    if (!thread)
        return start;
    if (SYS(shmctl, id, IPC_STAT, &segment) == 0)
        mapping_added(thread, start, segment.shm_segsz, MAPPING_SEGMENT, __builtin_frame_address(0));
    guest_leave();
    return start;
}

static int detach_segment(void *start, size_t size)
{
    (void)size;
    return NEXT(shmdt)(start);
}

EXPORT int shmdt(const void *start)
{
    struct thread *thread = enter_from(__builtin_return_address(0));

    if (!thread)
        return NEXT(shmdt)(start);

    size_t size = mapping_size_at(start, MAPPING_SEGMENT);

    before_loss((void *)start, size);

    int result = mapping_remove(thread, (void *)start, size, detach_segment);
    guest_leave();
    return result;
}

static void before_break_falls(const void *caller, char *to)
{
    char *from = NEXT(sbrk)(0);

    if (to && to < from && enter_from(caller)) {
        before_loss((void *)round_up((uintptr_t)to, getauxval(AT_PAGESZ)), (size_t)(from - to));
        guest_leave();
    }
}

static void note_break(const void *caller, char *before, char *after, const void *frame)
{
    struct thread *thread = before != after ? enter_from(caller) : NULL;

    if (!thread)
        return;
    if (after > before)
        mapping_added(thread, before, (size_t)(after - before), MAPPING_BREAK, frame);
    else
        mapping_break_lowered(thread, (uintptr_t)before, (uintptr_t)after);
    guest_leave();
}

EXPORT void *sbrk(intptr_t change)
{
    if (change < 0)
        before_break_falls(__builtin_return_address(0), (char *)NEXT(sbrk)(0) + change);

    char *before = NEXT(sbrk)(change);

    if ((intptr_t)before != -1)
        note_break(__builtin_return_address(0), before, before + change, __builtin_frame_address(0));
    return before;
}

EXPORT int brk(void *end)
{
    before_break_falls(__builtin_return_address(0), end);

    void *before = NEXT(sbrk)(0);
    int result = NEXT(brk)(end);

    if (result == 0)
        note_break(__builtin_return_address(0), before, next.sbrk(0), __builtin_frame_address(0));
    return result;
}
