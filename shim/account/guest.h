/* What each thread knows about itself, and about whose code it is running. */
#ifndef MEMPROF_ACCOUNT_GUEST_H
#define MEMPROF_ACCOUNT_GUEST_H

#include "base/compiler.h"

struct thread;

/* Each thread's own. It is all the shim keeps in TLS, where space is scarce. */
struct guest {
    uint64_t epoch; /* in which `thread` was last checked */
    struct thread *thread;
    const char *driver_call; /* the API call or driver thread that we are in; NULL in the program's code */
    uintptr_t callback_sp;   /* frames above this called the program back; 0 outside a callback */
    size_t unsampled;        /* bytes that may be allocated before one may have to be recorded */
    size_t unsampled_later;  /* the rest of the distance to the next sample */
    uint32_t fork_depth;
    bool sampled_before;
    bool busy; /* inside the shim or the allocator: what is allocated now is not the program's */
};

extern THREAD_LOCAL struct guest guest;

/* The driver_call of a thread that a driver started. */
extern const char DRIVER_THREAD[];

/* Which process the account is of. */
extern struct account {
    uint32_t fork_depth; /* 1 in a new image, and one more in each forked child */
    uint32_t site_base;  /* a site's number less its row; see site_numbered */
    uint32_t pid;
    uintptr_t first_descriptor; /* pthread_self() of the thread that the kernel started */
} account;

/* Its number changes whenever threads must take the slow way in. It is zero before
 * the start, and the kernel zeroes it in a forked child, however that was made. */
extern struct epoch {
    _Alignas(4096) uint64_t number;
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

/* Marks the enclosing block as a driver's work on behalf of the API call `name`, a literal. */
#define IN_DRIVER(name)                                                                  \
    __attribute__((cleanup(guest_leave_driver), unused)) const char *outer_driver_call = \
        guest_enter_driver(name)

static inline const char *guest_enter_driver(const char *name)
{
    const char *outer = guest.driver_call;

    guest.driver_call = outer ? outer : name;
    return outer;
}

static inline void guest_leave_driver(const char *const *outer)
{
    guest.driver_call = *outer;
}

/* Marks the enclosing block as the program's own code, although a driver called it. */
#define IN_CALLBACK()                                                                            \
    __attribute__((cleanup(guest_leave_callback), unused)) struct guest_caller callback_caller = \
        guest_enter_callback(__builtin_frame_address(0))

struct guest_caller {
    const char *driver_call;
    uintptr_t callback_sp;
};

static inline struct guest_caller guest_enter_callback(const void *frame)
{
    struct guest_caller caller = {guest.driver_call, guest.callback_sp};

    guest.driver_call = NULL;
    guest.callback_sp = (uintptr_t)frame;
    return caller;
}

static inline void guest_leave_callback(const struct guest_caller *caller)
{
    guest.driver_call = caller->driver_call;
    guest.callback_sp = caller->callback_sp;
}

#endif
