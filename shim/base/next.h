/* The functions that our wrappers stand in front of. */
#ifndef MEMPROF_BASE_NEXT_H
#define MEMPROF_BASE_NEXT_H

#include "base/compiler.h"

#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <unistd.h>

// clang-format off
#define NEXT_FUNCTIONS(X) \
    X(malloc) X(free) X(calloc) X(realloc) X(posix_memalign) X(aligned_alloc) X(memalign) X(valloc) \
    X(pvalloc) X(strdup) X(strndup) X(mmap) X(munmap) X(mremap) X(pthread_create) X(dlclose) X(fclose) \
    X(exit) X(_exit) X(quick_exit) X(execve) X(execvpe) X(fexecve) X(execveat) X(posix_spawn) \
    X(posix_spawnp) X(fork) X(_Fork) X(forkpty) X(system) X(popen) X(dlopen) X(dlmopen) X(syscall) X(prctl) \
    X(sigaltstack) X(sbrk) X(brk) X(malloc_usable_size) X(mprotect) X(madvise) X(shmat) X(shmdt) \
    X(pthread_join) X(pthread_tryjoin_np) X(pthread_timedjoin_np) X(pthread_clockjoin_np) X(pthread_detach)
// clang-format on

#define NEXT_POINTER(name) __typeof__(name) *name;
extern struct next_functions {
    NEXT_FUNCTIONS(NEXT_POINTER)
} CACHE_ALIGNED next;
#undef NEXT_POINTER

/* Finds them all at once, so that none is looked up in a signal handler or a vforked child.
 * From glibc 2.34 on, a look-up that succeeds allocates nothing. */
void next_resolve(void);

#define NEXT(name) (LIKELY(next.name) ? next.name : (next_resolve(), next.name))

/* The real dlsym. */
typedef void *dlsym_function(void *handle, const char *name);
dlsym_function *next_dlsym(void);

/* Frees the thread's message for dlerror. Any dl function would, so call this first where the free would
 * otherwise go unrecorded. */
void forget_dl_error(void);

#endif
