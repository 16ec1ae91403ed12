/* The malloc family. */
#include "apis/host/host.h"
#include "base/next.h"
#include "base/options.h"
#include "heap/heap.h"
#include "intercept/modules.h"
#include "intercept/patch.h"
#include "ledger/layout.h"

#include <errno.h>

static THREAD_LOCAL size_t size_before_rounding;

/* A hook that allocates. The functions that take one must be inlined, for the frame address. */
struct hook {
    struct thread *thread; /* NULL if it records nothing */
    struct expectation expected;
};

INLINE struct hook enter(void)
{
    struct hook hook = {guest_enter()};

    if (LIKELY(hook.thread))
        hook.expected = heap_site_expect(hook.thread, __builtin_frame_address(0));
    return hook;
}

INLINE struct hook enter_for(size_t size)
{
    return sampling_skips(size) ? (struct hook){NULL} : enter();
}

INLINE void *finish(struct hook hook, const char *call, void *block, size_t size)
{
    if (UNLIKELY(!hook.thread))
        return block;
    if (LIKELY(block))
        heap_allocated(hook.thread, block, size, __builtin_frame_address(0), hook.expected);
    guest_leave();
    if (UNLIKELY(!block))
        heap_failed(SPACE_HEAP, call, size);
    return block;
}

static FLATTEN NOINLINE void *recorded_malloc(size_t size)
{
    struct hook hook = enter();
    return LIKELY(hook.thread) ? finish(hook, "malloc", next.malloc(size), size) : NEXT(malloc)(size);
}

static FLATTEN NOINLINE void recorded_free(void *block)
{
    struct thread *thread = LIKELY(block) ? guest_enter() : NULL;

    if (LIKELY(thread)) {
        heap_freed(thread, block);
        next.free(block);
        guest_leave();
    } else if (block) {
        NEXT(free)(block);
    }
}

static size_t product_or_most(size_t count, size_t size)
{
    size_t product;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

static FLATTEN void *recorded_calloc(size_t count, size_t size)
{
    struct hook hook = enter();
    return finish(hook, "calloc", NEXT(calloc)(count, size), product_or_most(count, size));
}

static void *recorded_realloc(void *old, size_t size)
{
    bool skipped = sampling_skips(size);
    struct thread *thread = guest_enter();

    if (!thread)
        return NEXT(realloc)(old, size);

    struct heap_move move = heap_begin_move(thread, old);
    struct expectation expected =
        skipped ? (struct expectation){0} : heap_site_expect(thread, __builtin_frame_address(0));
    void *block = next.realloc(old, size);
    bool failed = !block && size;

    heap_settle_move(thread, &move, !failed);
    if (block && !skipped)
        heap_allocated(thread, block, size, __builtin_frame_address(0), expected);
    heap_end_move(thread);
    guest_leave();
    if (failed)
        heap_failed(SPACE_HEAP, "realloc", size);
    return block;
}

HOT static void *sampled_malloc(size_t size)
{
    return sampling_skips(size) ? next.malloc(size) : recorded_malloc(size);
}

HOT static void sampled_free(void *block)
{
    if (LIKELY(!sampling_may_hold(block)))
        next.free(block);
    else
        recorded_free(block);
}

HOT static void *sampled_calloc(size_t count, size_t size)
{
    return sampling_skips(product_or_most(count, size)) ? next.calloc(count, size)
                                                        : recorded_calloc(count, size);
}

HOT static void *sampled_realloc(void *old, size_t size)
{
    return !sampling_may_hold(old) && sampling_skips(size) ? next.realloc(old, size)
                                                           : recorded_realloc(old, size);
}

/* The most frequent calls go straight to the code for the mode, which may be the allocator. */
static struct routes {
    __typeof__(malloc) *malloc;
    __typeof__(free) *free;
    __typeof__(calloc) *calloc;
    __typeof__(realloc) *realloc;
} CACHE_ALIGNED routes = {recorded_malloc, recorded_free, recorded_calloc, recorded_realloc};

void host_route_calls(void)
{
    if (options.host == HOST_SAMPLE)
        routes = (struct routes){sampled_malloc, sampled_free, sampled_calloc, sampled_realloc};
    else if (options.host == HOST_OFF)
        routes = (struct routes){next.malloc, next.free, next.calloc, next.realloc};
}

void host_shorten_calls(void)
{
    struct patch direct[] = {{"malloc", (void *)routes.malloc},
                             {"free", (void *)routes.free},
                             {"calloc", (void *)routes.calloc},
                             {"realloc", (void *)routes.realloc}};

    patches_shorten_programs_calls(&(struct patches){direct, COUNT_OF(direct)});
}

HOT EXPORT void *malloc(size_t size)
{
    return routes.malloc(size);
}

HOT EXPORT void free(void *block)
{
    routes.free(block);
}

HOT EXPORT void *calloc(size_t count, size_t size)
{
    return routes.calloc(count, size);
}

HOT EXPORT void *realloc(void *old, size_t size)
{
    return routes.realloc(old, size);
}

EXPORT void cfree(void *block);
EXPORT void free_sized(void *block, size_t size);
EXPORT void free_aligned_sized(void *block, size_t alignment, size_t size);

void cfree(void *block)
{
    free(block);
}

void free_sized(void *block, size_t size)
{
    (void)size;
    free(block);
}

void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    (void)alignment, (void)size;
    free(block);
}

/* No allocator can give SIZE_MAX bytes, so an overflow fails with ENOMEM as it should. */
EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    return realloc(old, product_or_most(count, size));
}

EXPORT size_t malloc_usable_size(void *block)
{
    if (UNLIKELY(!LOAD(heap_slack_is_used)))
        STORE(heap_slack_is_used, true);
    return NEXT(malloc_usable_size)(block);
}

void host_expect_rounded(size_t size)
{
    size_before_rounding = size;
}

static size_t requested_size(size_t alignment, size_t size)
{
    size_t expected = size_before_rounding;

    size_before_rounding = 0;
    return expected && round_up(expected, alignment) == size ? expected : size;
}

EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    struct hook hook = enter_for(size);
    int error = NEXT(posix_memalign)(block, alignment, size);

    if (error == EINVAL && hook.thread)
        guest_leave();
    else
        finish(hook, "posix_memalign", error ? NULL : *block, requested_size(alignment, size));
    return error;
}

EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    size_t requested = requested_size(alignment, size);
    struct hook hook = enter_for(requested);

    return finish(hook, "aligned_alloc", NEXT(aligned_alloc)(alignment, size), requested);
}

EXPORT void *memalign(size_t alignment, size_t size)
{
    struct hook hook = enter_for(size);
    return finish(hook, "memalign", NEXT(memalign)(alignment, size), size);
}

EXPORT void *valloc(size_t size)
{
    struct hook hook = enter_for(size);
    return finish(hook, "valloc", NEXT(valloc)(size), size);
}

EXPORT void *pvalloc(size_t size)
{
    struct hook hook = enter_for(size);
    return finish(hook, "pvalloc", NEXT(pvalloc)(size), size);
}

void *host_allocate(const char *call, size_t alignment, size_t size)
{
    struct hook hook = enter_for(size);
    return finish(hook, call, alignment ? NEXT(aligned_alloc)(alignment, size) : NEXT(malloc)(size), size);
}

void *host_record(void *block, size_t size)
{
    return block ? finish(enter_for(size), "", block, size) : NULL;
}

void host_forget(void *block)
{
    struct thread *thread = block && !sampling_skipped(block) ? guest_enter() : NULL;

    if (thread) {
        heap_freed(thread, block);
        guest_leave();
    }
}

/* mimalloc has these two of its own, which do not call malloc. */
static bool bypasses_malloc(const void *function)
{
    return UNLIKELY(!allocator_is_glibc) && module_is_allocator(function);
}

EXPORT char *strdup(const char *text)
{
    if (bypasses_malloc((const void *)NEXT(strdup)))
        return host_record(next.strdup(text), strlen(text) + 1);
    return next.strdup(text);
}

EXPORT char *strndup(const char *text, size_t most)
{
    if (bypasses_malloc((const void *)NEXT(strndup)))
        return host_record(next.strndup(text, most), strnlen(text, most) + 1);
    return next.strndup(text, most);
}
