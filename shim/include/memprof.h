/* memprof's markers and queries, for C and C++.
 *
 * Nothing needs to be linked. When libmemprof.so is not preloaded, each call costs one branch
 * and does nothing. Any thread may call any of them. Names are copied. The library exports
 * the same functions, for ctypes and other foreign function interfaces. */
#ifndef MEMPROF_H
#define MEMPROF_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum memprof_placement { MEMPROF_HOST = 0, MEMPROF_ACCELERATOR = 1 };

struct memprof_usage {
    uint64_t bytes;   /* live, in the placement */
    uint64_t objects; /* the allocations that hold them */
    uint64_t handles; /* accelerator only: events, kernels, views and other objects without bytes */
};

enum memprof_device_use {
    MEMPROF_USE_UNKNOWN = 0,  /* not profiled, or a GPU API that memprof does not watch is loaded */
    MEMPROF_USE_NONE = 1,     /* no device was opened */
    MEMPROF_USE_IDLE = 2,     /* a device was opened, and nothing was launched */
    MEMPROF_USE_SOFTWARE = 3, /* work ran, on software devices only */
    MEMPROF_USE_GPU = 4       /* work ran on a GPU */
};

#ifndef MEMPROF_BUILDING_LIBRARY

__attribute__((weak, visibility("default"))) void memprof_hook_op_begin(const char *name);
__attribute__((weak, visibility("default"))) void memprof_hook_op_end(void);
__attribute__((weak, visibility("default"))) uint64_t memprof_hook_op_handle(void);
__attribute__((weak, visibility("default"))) void memprof_hook_op_resume(uint64_t handle);
__attribute__((weak, visibility("default"))) void memprof_hook_step(void);
__attribute__((weak, visibility("default"))) int memprof_hook_live(int placement,
                                                                   struct memprof_usage *usage);
__attribute__((weak, visibility("default"))) int memprof_hook_device_used(char *name, size_t size);
__attribute__((weak, visibility("default"))) int memprof_hook_peak_begin(int placement, uint64_t limit);
__attribute__((weak, visibility("default"))) uint64_t memprof_hook_peak_end(int placement, char *lines,
                                                                            size_t size);
__attribute__((weak, visibility("default"))) void
memprof_hook_pool_alloc(const char *pool, int placement, const void *piece, size_t size, const char *name);
__attribute__((weak, visibility("default"))) void memprof_hook_pool_free(const char *pool, const void *piece);
__attribute__((weak, visibility("default"))) void memprof_hook_pool_reset(const char *pool);

/* In code that is not position-independent, the linker would settle a weak address as zero. */
#if defined(__x86_64__) && !defined(__PIC__)
#define MEMPROF_FIND(name)                 \
    __typeof__(&memprof_hook_##name) hook; \
    __asm__(".weak memprof_hook_" #name "\n\tmovq memprof_hook_" #name "@GOTPCREL(%%rip), %0" : "=r"(hook))
#else
#define MEMPROF_FIND(name) __typeof__(&memprof_hook_##name) hook = memprof_hook_##name
#endif

/* Opens a scope on this thread. What it allocates and launches belongs to the scope, until
 * the matching memprof_op_end. Scopes nest into paths such as If/then/MatMul. */
static inline void memprof_op_begin(const char *name)
{
    MEMPROF_FIND(op_begin);
    if (hook)
        hook(name);
}

static inline void memprof_op_end(void)
{
    MEMPROF_FIND(op_end);
    if (hook)
        hook();
}

/* Stands for this thread's innermost open scope, for memprof_op_resume. */
static inline uint64_t memprof_op_handle(void)
{
    MEMPROF_FIND(op_handle);
    return hook ? hook() : 0;
}

/* Continues another thread's scope on this one, until the matching memprof_op_end. */
static inline void memprof_op_resume(uint64_t handle)
{
    MEMPROF_FIND(op_resume);
    if (hook)
        hook(handle);
}

/* Ends a step: one frame, batch or iteration. */
static inline void memprof_step(void)
{
    MEMPROF_FIND(step);
    if (hook)
        hook();
}

/* Fills `usage` with what the process holds now in one memprof_placement, and returns 1.
 * Returns 0, with zeros, if that is not being recorded exactly. */
static inline int memprof_live(int placement, struct memprof_usage *usage)
{
    MEMPROF_FIND(live);
    usage->bytes = usage->objects = usage->handles = 0;
    return hook ? hook(placement, usage) : 0;
}

/* Starts to watch how far one memprof_placement rises from now, in the whole process, and returns 1.
 * Returns 0 if that is not being recorded exactly. A later call for the same placement starts again. */
static inline int memprof_peak_begin(int placement, uint64_t limit)
{
    MEMPROF_FIND(peak_begin);
    return hook ? hook(placement, limit) : 0;
}

/* Ends that, and returns the highest rise in bytes. If `size` is not 0, writes to `lines` the Python lines
 * that took it past the limit, or "". Returns UINT64_MAX if nothing was being watched, as after an inner pair
 * of calls. */
static inline uint64_t memprof_peak_end(int placement, char *lines, size_t size)
{
    MEMPROF_FIND(peak_end);
    if (size)
        lines[0] = '\0';
    return hook ? hook(placement, lines, size) : 0;
}

/* Says where work has run so far, as a memprof_device_use. If `size` is not 0, writes that
 * device's name, or "", to `name`. */
static inline int memprof_device_used(char *name, size_t size)
{
    MEMPROF_FIND(device_used);
    if (size)
        name[0] = '\0';
    return hook ? hook(name, size) : (int)MEMPROF_USE_UNKNOWN;
}

/* Reports a piece that the program's own allocator `pool` hands out. `piece` is any address
 * or offset that is unique in the pool, and is never read. `name` may be NULL. */
static inline void memprof_pool_alloc(const char *pool, int placement, const void *piece, size_t size,
                                      const char *name)
{
    MEMPROF_FIND(pool_alloc);
    if (hook)
        hook(pool, placement, piece, size, name);
}

static inline void memprof_pool_free(const char *pool, const void *piece)
{
    MEMPROF_FIND(pool_free);
    if (hook)
        hook(pool, piece);
}

/* Frees all of a pool's pieces. */
static inline void memprof_pool_reset(const char *pool)
{
    MEMPROF_FIND(pool_reset);
    if (hook)
        hook(pool);
}

static inline void memprof_op_end_at_exit(const int *unused)
{
    (void)unused;
    memprof_op_end();
}

#define MEMPROF_JOIN_NOW(a, b) a##b
#define MEMPROF_JOIN(a, b) MEMPROF_JOIN_NOW(a, b)

/* Opens a scope that ends with the enclosing block. */
#define MEMPROF_OP(name)                                                             \
    __attribute__((cleanup(memprof_op_end_at_exit), unused)) const int MEMPROF_JOIN( \
        memprof_op_, __COUNTER__) = (memprof_op_begin(name), 0)

#endif

#ifdef __cplusplus
}
#endif

#endif
