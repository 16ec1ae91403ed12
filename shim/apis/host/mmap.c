/* The mmap family. glibc's own mappings, for malloc and thread stacks, do not come here. */
#include "base/next.h"
#include "base/options.h"
#include "heap/heap.h"
#include "heap/mappings.h"
#include "intercept/modules.h"
#include "ledger/layout.h"

#include <errno.h>
#include <stdarg.h>

/* An allocator's mappings hold the blocks that are counted already. */
static struct thread *enter_from(const void *caller)
{
    struct thread *thread = guest_enter();

    if (!thread || (options.host != HOST_OFF && !module_is_allocator(caller) && mappings_can_record()))
        return thread;
    guest_leave();
    return NULL;
}

static enum mapping_use use_of(int protection, int flags)
{
    if (flags & MAP_ANONYMOUS)
        return protection == PROT_NONE ? MAPPING_SCANNED : MAPPING_COUNTED;
    /* A shared file may be a device's memory, which even reading can disturb. */
    return flags & MAP_SHARED || guest.driver_call ? MAPPING_IGNORED : MAPPING_SCANNED;
}

EXPORT void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    struct thread *thread = enter_from(__builtin_return_address(0));
    void *start = NEXT(mmap)(hint, size, protection, flags, fd, offset);

    if (!thread)
        return start;
    if (start != MAP_FAILED)
        mapping_added(thread, start, size, use_of(protection, flags), __builtin_frame_address(0));
    guest_leave();
    if (start == MAP_FAILED && errno == ENOMEM && use_of(protection, flags) == MAPPING_COUNTED)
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
