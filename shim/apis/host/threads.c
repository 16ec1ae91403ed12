/* A thread that a driver starts is the driver's, whatever libraries it then runs. */
#include "account/enter.h"
#include "base/arena.h"
#include "base/next.h"

struct thread_start {
    void *(*routine)(void *);
    void *argument;
};

static void *run_driver_thread(void *context)
{
    struct thread_start start = *(struct thread_start *)context;

    guest.driver_call = DRIVER_THREAD;
    ARENA_DELETE((struct thread_start *)context);
    /* Its account tells the leak scan whose stack this is. */
    guest_attach();
    return start.routine(start.argument);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                          void *argument)
{
    struct thread_start *start = guest_is_driver() ? ARENA_NEW(struct thread_start) : NULL;

    if (!start)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    *start = (struct thread_start){routine, argument};

    int error = NEXT(pthread_create)(thread, attributes, run_driver_thread, start);
    if (error)
        ARENA_DELETE(start);
    return error;
}
