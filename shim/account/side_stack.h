/* A stack of our own, for when the program allocates on a signal stack or a fiber's. Those may have little
 * more room than the program needs, and walking a stack takes several KiB. */
#ifndef MEMPROF_ACCOUNT_SIDE_STACK_H
#define MEMPROF_ACCOUNT_SIDE_STACK_H

#include "account/thread.h"

INLINE bool thread_is_on_signal_stack(const struct thread *thread, const void *frame)
{
    return (uintptr_t)frame - thread->signal_stack.start <
           thread->signal_stack.end - thread->signal_stack.start;
}

INLINE bool side_stack_is_needed(struct thread *thread, const void *frame)
{
    return thread_is_on_signal_stack(thread, frame) || !stack_is_own(&thread->stack, (uintptr_t)frame);
}

/* Calls `work` on it. With no memory for one, notes the gap instead. Call between guest_enter and
 * guest_leave. */
void side_stack_run(struct thread *thread, void (*work)(void *), void *context);

/* Calls `work`, on it if that is needed. */
INLINE void run_with_room(struct thread *thread, const void *frame, void (*work)(void *), void *context)
{
    if (side_stack_is_needed(thread, frame))
        side_stack_run(thread, work, context);
    else
        work(context);
}

/* In side_stack_entry.S. Unwinders can follow it back. */
void call_on_stack(void *context, void (*work)(void *), void *top);

#endif
