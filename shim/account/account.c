#include "account/account.h"

#include "account/ops.h"
#include "account/progress.h"
#include "account/scopes.h"
#include "account/singles.h"
#include "account/spans.h"
#include "account/steps.h"
#include "account/tags.h"
#include "base/arena.h"
#include "base/loaded.h"
#include "base/sys.h"
#include "stack/fallback.h"
#include "stack/intern.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <unistd.h>

enum state { UNSTARTED, RECORDING, HOLDING, CLOSED };
enum { POLL_MICROS = 200, MOVE_WAIT_POLLS = 2500 };

/* The linker gathers the one ACCOUNT_OWNER here, so it is known before any constructor has run. */
extern const struct account_owner __start_memprof_owner[] __attribute__((visibility("hidden")));

static pthread_key_t ending_key;
static bool has_ending_key;

static uint32_t state;
static uint64_t epochs;

static void begin_epoch(void)
{
    PUBLISH(epoch.number, ADD_SHARED(epochs, 1));
}

/* Later destructors may still allocate, so the account stays the thread's until it is dead. */
static void note_thread_ending(void *unused)
{
    (void)unused;
    ENTER_LOCKED(thread, ACCOUNT);
    if (!thread)
        return;
    thread_note_ending(thread);
    totals_flush_thread(thread);
}

static bool open_account(bool forked)
{
    const struct account_owner *owner = __start_memprof_owner;

    if (!owner->open_ledger(forked))
        return false;
    if (!has_ending_key)
        has_ending_key = pthread_key_create(&ending_key, note_thread_ending) == 0;
    stack_start_interning();
    threads_start();
    totals_start();
    timeline_start();
    tags_start();
    steps_start();
    progress_start();
    spans_start();
    sites_start();
    singles_start();
    return owner->start_parts();
}

/* The parent's other threads are gone, in whatever state they were. So all is made anew,
 * except the records of the blocks and mappings that the child inherits. */
static bool start_in_child(void)
{
    lock_forget_holders();
    loaded_forget_other_threads();
    arena_restart();
    if (!__libc_single_threaded)
        fallback_disable();
    __start_memprof_owner->forked();
    if (state != RECORDING || guest.driver_call)
        return false;

    scopes_remember(guest.fork_depth == account.fork_depth ? guest.thread : NULL);
    account.fork_depth++;
    account.site_base = (uint32_t)min_u64(
        round_up(account.site_base + store_count(TABLE_SITE), SITES_PER_PAGE), 1 << SITE_BITS);
    account.single_base = (uint32_t)min_u64(account.single_base + store_count(TABLE_SINGLE), 1 << SITE_BITS);
    return open_account(true);
}

static void start(void)
{
    bool started;

    if (state == UNSTARTED) {
        /* Where that is refused, our wrappers of fork and its kin still tell each child that they make. */
        SYS(madvise, &epoch, sizeof epoch, MADV_WIPEONFORK);
        account.fork_depth = 1;
        account.first_descriptor = (uintptr_t)pthread_self();
        started = open_account(false);
    } else {
        started = start_in_child();
    }
    if (started)
        store_seal();
    account.pid = (uint32_t)sys_pid();
    PUBLISH(state, started ? RECORDING : CLOSED);
    begin_epoch();
}

static struct thread *attach_thread(void)
{
    struct thread *thread = thread_claim();

    if (!thread)
        return NULL;
    scopes_abandon(thread);
    scopes_reopen(thread);
    if (has_ending_key)
        pthread_setspecific(ending_key, thread);
    return thread;
}

static struct thread *own_thread(void)
{
    if (guest.fork_depth != account.fork_depth || !guest.thread) {
        guest.thread = attach_thread();
        guest.fork_depth = account.fork_depth;
    }
    if (guest.thread)
        stack_forget(&guest.thread->stack);
    return guest.thread;
}

NOINLINE struct thread *guest_enter_slowly(void)
{
    int saved_errno = errno;

    if (!ACQUIRE(epoch.number))
        start();

    uint64_t number = ACQUIRE(epoch.number);
    while (ACQUIRE(state) == HOLDING && account_belongs_to_caller())
        sys_sleep_micros(POLL_MICROS);

    struct thread *thread = ACQUIRE(state) == RECORDING ? own_thread() : NULL;
    if (thread)
        guest.epoch = number;
    else
        guest_leave();
    errno = saved_errno;
    return thread;
}

const struct stack *guest_own_stack(void)
{
    struct thread *thread = guest_enter();

    if (!thread)
        return NULL;
    stack_capture_machine(&thread->stack, __builtin_frame_address(0), 0);
    guest_leave();
    return &thread->stack;
}

bool guest_is_driver(void)
{
    const struct stack *stack = guest.driver_call ? NULL : guest_own_stack();
    return stack ? stack_driver_depth(stack) != 0 : guest.driver_call != NULL;
}

bool outermost_driver(struct loaded *module)
{
    const struct stack *stack = guest_own_stack();
    size_t depth = stack ? stack_driver_depth(stack) : 0;

    return depth && loaded_find(plain_return_address(stack->frames[depth].return_address), module);
}

bool account_belongs_to_caller(void)
{
    return LOAD(epoch.number) && account.pid && account.pid == (uint32_t)sys_pid();
}

bool account_is_open(void)
{
    return account_belongs_to_caller() && ACQUIRE(state) == RECORDING;
}

void account_forked(void)
{
    /* An earlier child handler may have started the account already. */
    if (!account_belongs_to_caller())
        epoch.number = 0;
}

void account_modules_changed(void)
{
    bool changed = false;

    if (guest_enter()) {
        changed = places_forget_unloaded();
        guest_leave();
    }
    if (changed)
        begin_epoch();

    UNRECORDED();
    fallback_flush();
}

bool account_can_be_locked(void)
{
    enum { PATIENCE_MILLIS = 1000, PATIENCE_ONCE_KNOWN_MILLIS = 10 };
    bool happened_before = LOAD(store.header->process.gaps) & 1U << GAP_MAPPING_MISSED;
    bool is_free = locks_come_free_within(happened_before ? PATIENCE_ONCE_KNOWN_MILLIS : PATIENCE_MILLIS);

    if (!is_free)
        store_note_gap(GAP_MAPPING_MISSED);
    return is_free;
}

void account_note_gap(unsigned gap)
{
    if (guest_enter()) {
        store_note_gap(gap);
        guest_leave();
    }
}

bool account_is_valid(void)
{
    return store_is_valid() && ops_are_valid() && sites_are_valid() && timeline_is_valid();
}

void account_hold_threads(void)
{
    PUBLISH(state, HOLDING);
    begin_epoch();
    if (__libc_single_threaded)
        return;
    for (int poll = 0; poll == 0 || (poll < MOVE_WAIT_POLLS && threads_are_moving_blocks()); poll++)
        sys_sleep_micros(POLL_MICROS);
}

void account_close(void)
{
    PUBLISH(state, CLOSED);
    begin_epoch();
}
