#include "core/account.h"

#include "base/arena.h"
#include "base/sys.h"
#include "core/mappings.h"
#include "core/objects.h"
#include "core/sampling.h"
#include "core/scopes.h"
#include "core/shadow.h"
#include "core/sites.h"
#include "core/spaces.h"
#include "core/steps.h"
#include "core/timeline.h"
#include "core/work.h"
#include "stack/fallback.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>

enum state { UNSTARTED, RECORDING, HOLDING, CLOSED };
enum { POLL_MICROS = 200, MOVE_WAIT_POLLS = 2500 };

THREAD_LOCAL struct guest guest = {.generation = UINT64_MAX};
const char DRIVER_THREAD[] = "(driver threads)";
struct gate gate;
struct account account;

static uint32_t state;
static uint64_t generations;

static void close_gate(void)
{
    PUBLISH(gate.generation, ADD_SHARED(generations, 1));
}

static bool start_tables(void)
{
    HOLD(&store_lock);
    stack_start_interning();
    threads_start();
    sites_start();
    steps_start();
    timeline_start();
    objects_start();
    work_start();
    mappings_start();
    sampling_start();
    return spaces_start() && places_start();
}

/* The parent's other threads are gone, in whatever state they were. So all is made anew,
 * except the records of the blocks and mappings that the child inherits. */
static bool start_in_child(void)
{
    lock_forget_holders();
    arena_restart();
    if (!__libc_single_threaded)
        fallback_disable();
    if (state != RECORDING || guest.driver_call)
        return false;

    scopes_remember(guest.incarnation == account.incarnation ? guest.thread : NULL);
    account.incarnation++;
    account.site_base = (uint32_t)min_u64(
        round_up(account.site_base + store_count(TABLE_SITE), SITES_PER_PAGE), 1 << SITE_BITS);
    return account_open_ledger(true) && start_tables();
}

static void start(void)
{
    bool started;

    if (state == UNSTARTED) {
        if ((size_t)getpagesize() == sizeof gate)
            SYS(madvise, &gate, sizeof gate, MADV_WIPEONFORK);
        account.incarnation = 1;
        account.first_descriptor = (uintptr_t)pthread_self();
        started = account_open_ledger(false) && start_tables();
    } else {
        started = start_in_child();
    }
    if (started)
        store_seal();
    account.pid = (uint32_t)getpid();
    PUBLISH(state, started ? RECORDING : CLOSED);
    close_gate();
}

static struct thread *own_thread(void)
{
    if (guest.incarnation != account.incarnation || !guest.thread) {
        guest.thread = thread_attach();
        guest.incarnation = account.incarnation;
        if (guest.thread)
            scopes_reopen(guest.thread);
    }
    if (guest.thread)
        stack_forget(&guest.thread->stack);
    return guest.thread;
}

NOINLINE struct thread *guest_enter_slowly(void)
{
    int saved_errno = errno;

    if (!ACQUIRE(gate.generation))
        start();

    uint64_t generation = ACQUIRE(gate.generation);
    while (ACQUIRE(state) == HOLDING && account_belongs_to_caller())
        sys_sleep_micros(POLL_MICROS);

    struct thread *thread = ACQUIRE(state) == RECORDING ? own_thread() : NULL;
    if (thread)
        guest.generation = generation;
    else
        guest_leave();
    errno = saved_errno;
    return thread;
}

struct guest_pause guest_pause(void)
{
    struct guest_pause pause = {guest.busy, errno};

    guest.busy = true;
    BARRIER();
    return pause;
}

void guest_resume(const struct guest_pause *pause)
{
    BARRIER();
    guest.busy = pause->was_busy;
    errno = pause->saved_errno;
}

struct thread *guest_enter_locked(void)
{
    struct thread *thread = guest_enter();

    if (thread)
        lock_acquire(&store_lock);
    return thread;
}

void guest_leave_locked(struct thread *const *thread)
{
    if (*thread) {
        lock_release(&store_lock);
        guest_leave();
    }
}

const struct stack *guest_own_stack(void)
{
    struct thread *thread = guest_enter();

    if (!thread)
        return NULL;
    stack_capture(&thread->stack, __builtin_frame_address(0));
    guest_leave();
    return &thread->stack;
}

bool guest_is_driver(void)
{
    const struct stack *stack = guest.driver_call ? NULL : guest_own_stack();
    return stack ? stack_driver_depth(stack) != 0 : guest.driver_call != NULL;
}

const char *outermost_driver(void)
{
    const struct stack *stack = guest_own_stack();
    size_t depth = stack ? stack_driver_depth(stack) : 0;
    struct loaded module;

    return depth && loaded_find(stack->frames[depth].return_address, &module) ? module.link->l_name : "";
}

bool account_belongs_to_caller(void)
{
    return LOAD(gate.generation) && account.pid == (uint32_t)getpid();
}

bool account_is_open(void)
{
    return account_belongs_to_caller() && ACQUIRE(state) == RECORDING;
}

void account_forked(void)
{
    /* An earlier child handler may have started the account already. */
    if (!account_belongs_to_caller())
        gate.generation = 0;
}

void account_modules_changed(void)
{
    bool changed;

    {
        ENTER_LOCKED(thread);
        changed = thread && places_forget_unloaded();
    }
    if (changed)
        close_gate();

    UNRECORDED();
    fallback_flush();
}

void account_catch_up(void)
{
    timeline_advance(timeline_now(), true);
}

void account_hold_threads(void)
{
    PUBLISH(state, HOLDING);
    close_gate();
    if (__libc_single_threaded)
        return;
    for (int poll = 0; poll == 0 || (poll < MOVE_WAIT_POLLS && threads_are_moving_blocks()); poll++)
        sys_sleep_micros(POLL_MICROS);
}

void account_close(void)
{
    PUBLISH(state, CLOSED);
    close_gate();
}
