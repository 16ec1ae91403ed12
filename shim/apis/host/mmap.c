/* The mmap family. glibc's own mappings, for malloc and thread stacks, do not come here. */
#include "base/next.h"
#include "base/options.h"
#include "base/sys.h"
#include "heap/heap.h"
#include "heap/mappings.h"
#include "intercept/modules.h"
#include "ledger/layout.h"

#include <errno.h>
#include <linux/magic.h>
#include <stdarg.h>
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

/* A device's memory can be disturbed even by reading, and sysfs has some as regular files. */
static bool is_plain_file(int fd)
{
    struct stat status;
    struct statfs system;

    return SYS(fstat, fd, &status) == 0 && S_ISREG(status.st_mode) && SYS(fstatfs, fd, &system) == 0 &&
           system.f_type != SYSFS_MAGIC && system.f_type != PROC_SUPER_MAGIC &&
           system.f_type != ANON_INODE_FS_MAGIC;
}

static enum mapping_use use_of(int protection, int flags, int fd)
{
    if (flags & MAP_ANONYMOUS)
        return protection == PROT_NONE ? MAPPING_SCANNED : MAPPING_COUNTED;
    return guest.driver_call || (flags & MAP_SHARED && !is_plain_file(fd)) ? MAPPING_IGNORED
                                                                           : MAPPING_SCANNED;
}

EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    struct thread *thread = enter_from(__builtin_return_address(0));
    void *start = NEXT(mmap)(hint, size, protection, flags, fd, offset);

    if (!thread)
        return start;
    if (start != MAP_FAILED)
        mapping_added(thread, start, size, use_of(protection, flags, fd), __builtin_frame_address(0));
    guest_leave();
    if (start == MAP_FAILED && errno == ENOMEM && use_of(protection, flags, fd) == MAPPING_COUNTED)
        heap_failed(SPACE_MMAP, "mmap", size);
    return start;
}

EXPORT __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

EXPORT int munmap(void *start, size_t size)
{
    struct thread *thread = enter_from(__builtin_return_address(0));

    if (!thread)
        return NEXT(munmap)(start, size);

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

    void *moved = mapping_move(thread, &request, __builtin_frame_address(0));
    guest_leave();
    return moved;
}

static void note_break(const void *caller, const void *before, const void *after)
{
    struct thread *thread = before != after ? enter_from(caller) : NULL;

    if (thread) {
        mapping_break_moved((uintptr_t)before, (uintptr_t)after);
        guest_leave();
    }
}

EXPORT void *sbrk(intptr_t change)
{
    char *before = NEXT(sbrk)(change);

    if ((intptr_t)before != -1)
        note_break(__builtin_return_address(0), before, before + change);
    return before;
}

EXPORT int brk(void *end)
{
    void *before = NEXT(sbrk)(0);
    int result = NEXT(brk)(end);

    if (result == 0)
        note_break(__builtin_return_address(0), before, next.sbrk(0));
    return result;
}
