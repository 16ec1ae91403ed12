/* What each thread knows about itself, and about whose code it is running. */
#ifndef MEMPROF_ACCOUNT_GUEST_H
#define MEMPROF_ACCOUNT_GUEST_H

#include "base/compiler.h"

#include <unwind.h>

struct thread;

/* Where a thread passed from the program's code into a driver's, or back, and what held before. */
struct crossing {
    const struct crossing *outer;
    const char *driver_call;
    uintptr_t callback_sp;
};

/* Each thread's own. The linker rounds the static TLS block up to 64 bytes and lets plugins have the rest, so
 * the shim's TLS must be a multiple of that in all, or a plugin that just fits would not. */
struct guest {
    uint64_t epoch; /* in which `thread` was last checked */
    struct thread *thread;
    const char *driver_call; /* the API call or driver thread that we are in; NULL in the program's code */
    uintptr_t callback_sp;   /* frames above this called the program back; 0 outside a callback */
    size_t unsampled;        /* bytes that may be allocated before one may have to be recorded */
    size_t unsampled_later;  /* the rest of the distance to the next sample */
    const struct crossing *crossing; /* the innermost */
    uintptr_t stack_floor; /* the lowest address of the stack that it was started with; 0 if unknown */
    uint32_t fork_depth;
    bool sampled_before;
    bool busy; /* inside the shim or the allocator: what is allocated now is not the program's */
};

extern THREAD_LOCAL struct guest guest;

/* The driver_call of a thread that a driver started. */
extern const char DRIVER_THREAD[];

/* Which process the account is of. */
extern struct account {
    uint32_t fork_depth;  /* 1 in a new image, and one more in each forked child */
    uint32_t site_base;   /* a site's number less its row; see site_numbered */
    uint32_t single_base; /* the numbers that its ancestors' singles have taken */
    uint32_t pid;
    uintptr_t first_descriptor; /* pthread_self() of the thread that the kernel started */
} account;

/* Its number changes whenever threads must take the slow way in. It is zero before
 * the start, and the kernel zeroes it in a forked child, however that was made. */
extern struct epoch {
    _Alignas(LARGEST_PAGE) uint64_t number;
} epoch;

/* For the shim's own use of libc: nothing is recorded until the end of the enclosing block,
 * and errno is then restored. */
#define UNRECORDED() \
    __attribute__((cleanup(guest_resume), unused)) struct guest_pause guest_paused = guest_pause()

struct guest_pause {
    bool was_busy;
    int saved_errno;
};
struct guest_pause guest_pause(void);
void guest_resume(const struct guest_pause *pause);

/* Marks the rest of the enclosing function as a driver's work on behalf of the API call `name`, a literal. */
#define IN_DRIVER(name) CROSS(guest.driver_call ? guest.driver_call : (name), guest.callback_sp)

/* Marks it as the program's own code, although a driver called it. */
#define IN_CALLBACK() CROSS(NULL, (uintptr_t)__builtin_frame_address(0))

/* An exception that leaves the function runs no C cleanup, which would take libgcc. It does call the
 * function's personality routine, so the function must not be inlined. 0x1b says that a relative address
 * follows. */
#define CROSS(driver_call, callback_sp)                                  \
    __asm__(".cfi_personality 0x1b, guest_unwound");                     \
    __attribute__((cleanup(guest_cross_back))) struct crossing crossing; \
    guest_cross(&crossing, (driver_call), (callback_sp))

INLINE void guest_cross(struct crossing *crossing, const char *driver_call, uintptr_t callback_sp)
{
    *crossing = (struct crossing){guest.crossing, guest.driver_call, guest.callback_sp};
    guest.crossing = crossing;
    guest.driver_call = driver_call;
    guest.callback_sp = callback_sp;
}

INLINE void guest_cross_back(const struct crossing *crossing)
{
    guest.crossing = crossing->outer;
    guest.driver_call = crossing->driver_call;
    guest.callback_sp = crossing->callback_sp;
}

/* That routine. */
_Unwind_Reason_Code guest_unwound(int version, _Unwind_Action actions);

#endif
