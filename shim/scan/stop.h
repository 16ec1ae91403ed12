/* Stopping the other threads for the leak scan, and reading their registers.
 *
 * A helper process that shares our memory traces them. A signal would not do: threads may
 * block it, and it would make their system calls fail with EINTR. */
#ifndef MEMPROF_SCAN_STOP_H
#define MEMPROF_SCAN_STOP_H

#include "base/compiler.h"

#include <sys/user.h>

/* Up to the end of AVX-512's. */
enum { VECTOR_STATE_BYTES = 2688 };

struct stopped_thread {
    int tid;
    bool stopped; /* if not, the rest is unknown */
    int signal;   /* that it was about to take */
    uintptr_t sp, thread_pointer;
    uintptr_t calling_from; /* the address of the system call that it is in; else 0 */
    struct user_regs_struct registers;
    uint64_t vectors[VECTOR_STATE_BYTES / 8];
};

struct stopped_world {
    struct stopped_thread *threads;
    size_t count;
    bool whole; /* every other thread is stopped */
};

/* While threads are stopped, take no lock that one of them could hold. Always call
 * world_resume afterwards; the list is valid until then. */
struct stopped_world world_stop(void);
void world_resume(void);

#endif
