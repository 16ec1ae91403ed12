/* The start of a thread, and its stacks. */
#include "account/enter.h"
#include "account/side_stack.h"
#include "account/sites.h"
#include "account/thread.h"
#include "account/totals.h"
#include "apis/host/joins.h"
#include "base/loaded.h"
#include "base/next.h"
#include "base/sys.h"
#include "base/text.h"

#include <sys/auxv.h>

/* glibc gives the rest of a dead thread's stack back to the kernel. */
enum { KEPT_STACK_BYTES = 160 << 10, ROOM_FOR_CALLS = 4096 };

/* A thread that a driver starts is the driver's, whatever libraries it then runs. But these have one pool of
 * workers for all their users, so each allocation there is judged by its stack. */
static bool is_shared_worker(void *(*routine)(void *))
{
    struct loaded module;

    return loaded_find((uintptr_t)routine, &module) &&
           text_in_list(text_file_name(module.link->l_name),
                        TEXTS("libtbb*", "libgomp*", "libomp*", "libiomp*"));
}

/* glibc hands a dead thread's stack to a new one, and a pointer that is left on it would hide a leak. */
static NOINLINE void wipe_stack(size_t size)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    uintptr_t page_mask = ~(getauxval(AT_PAGESZ) - 1);
    uintptr_t end = (here - ROOM_FOR_CALLS) & page_mask;
    /* The floor is known only to within the alignment of the TLS block. */
    uintptr_t start = max_u64(end - KEPT_STACK_BYTES, guest.stack_floor + size / 4) & page_mask;

    if (start >= end)
        return;
    SYS(madvise, start, end - start, MADV_DONTNEED);

    char rest[here - end];
    explicit_bzero(rest, sizeof rest);
}

/* The lowest address of a stack that glibc made. */
static uintptr_t own_stack_floor(size_t size)
{
#ifdef __aarch64__
    /* Here the thread's descriptor lies below its TLS, whose size only glibc knows. */
    pthread_attr_t attributes;
    void *floor = __builtin_frame_address(0);

    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &floor, &size);
        pthread_attr_destroy(&attributes);
    }
    return (uintptr_t)floor;
#else
    return round_up((uintptr_t)pthread_self(), getauxval(AT_PAGESZ)) - size;
#endif
}

static NOINLINE struct thread_start begin_thread(struct thread_start *listed)
{
    UNRECORDED();
    struct thread_start start = *listed;

    guest.stack_floor = start.stack_address ? start.stack_address : own_stack_floor(start.stack_size);
    if (!start.stack_address)
        wipe_stack(start.stack_size);
    return thread_start_take(listed);
}

static void *run_thread(void *listed)
{
    /* Without us, glibc would have the argument for as long as the thread lives. */
    volatile struct thread_start start = begin_thread(listed);

    if (start.is_drivers) {
        guest.driver_call = DRIVER_THREAD;
        /* Its account tells the leak scan whose stack this is. */
        guest_attach();
    }
    if (start.is_joinable)
        joins_expect(start.site, start.stack_size);

    void *result = start.routine(start.argument);
    start.argument = NULL;
    return result;
}

static void describe_stack(struct thread_start *start, const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    void *address;
    size_t size;
    int state;

    pthread_attr_init(&defaults);
    pthread_attr_getdetachstate(attributes ? attributes : &defaults, &state);
    start->is_joinable = state == PTHREAD_CREATE_JOINABLE;
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &start->stack_size);
    /* With no stack given, the answer is one that ends at address 0. */
    if (attributes && pthread_attr_getstack(attributes, &address, &size) == 0 && (uintptr_t)address + size)
        start->stack_address = size ? (uintptr_t)address : (uintptr_t)address - start->stack_size;
}

struct starter {
    struct thread *thread;
    const void *frame;
    uint32_t site;
};

static void find_site(void *context)
{
    struct starter *starter = context;

    stack_capture(&starter->thread->stack, starter->frame);
    starter->site = site_find(site_key_for_object(starter->thread, SPACE_THREADS));
}

/* NULL if nothing is being recorded. */
static struct thread_start *announce(const pthread_attr_t *attributes, void *(*routine)(void *),
                                     void *argument, const void *frame)
{
    bool is_for_driver = guest_is_driver();
    struct thread_start start = {routine, argument, is_for_driver && !is_shared_worker(routine)};
    ENTER(thread);

    if (!thread || !account_can_be_locked())
        return NULL;
    totals_thread_starts_another(thread);
    describe_stack(&start, attributes);
    if (start.is_joinable && !is_for_driver) {
        struct starter starter = {thread, frame, 0};

        run_with_room(thread, frame, find_site, &starter);
        start.site = starter.site;
    }
    return thread_start_add(start);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                          void *argument)
{
    struct thread_start *start = announce(attributes, routine, argument, __builtin_frame_address(0));

    if (!start)
        return NEXT(pthread_create)(thread, attributes, routine, argument);

    int error = NEXT(pthread_create)(thread, attributes, run_thread, start);
    if (error) {
        UNRECORDED();
        thread_start_take(start);
    }
    return error;
}

EXPORT int sigaltstack(const stack_t *stack, stack_t *previous)
{
    int result = NEXT(sigaltstack)(stack, previous);

    if (result != 0 || !stack)
        return result;
    ENTER(thread);

    uintptr_t start = stack->ss_flags & SS_DISABLE ? 0 : (uintptr_t)stack->ss_sp;
    if (thread)
        thread->signal_stack = (struct range){start, start ? start + stack->ss_size : 0, 0};
    return result;
}
