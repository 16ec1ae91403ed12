#include "account/side_stack.h"

#include "base/sys.h"
#include "ledger/store.h"

#include <signal.h>

/* A handler of the program's may run on it too. Only the pages that are used cost memory. */
enum { SIDE_STACK_BYTES = 256 << 10 };

void side_stack_run(struct thread *thread, void (*work)(void *), void *context)
{
    uint64_t every_signal = UINT64_MAX;
    uint64_t previous;

    if (!thread->side_stack && !(thread->side_stack = sys_map(SIDE_STACK_BYTES))) {
        store_note_gap(GAP_NO_MEMORY);
        return;
    }

    /* Once we are off the signal stack, the kernel would put the next signal's frame over this one's. */
    bool blocked = thread_is_on_signal_stack(thread, &previous) &&
                   SYS(rt_sigprocmask, SIG_SETMASK, &every_signal, &previous, sizeof previous) == 0;

    call_on_stack(context, work, thread->side_stack + SIDE_STACK_BYTES);
    if (blocked)
        SYS(rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof previous);
}
