#include "process/ending.h"

#include "account/account.h"
#include "account/progress.h"
#include "account/thread.h"
#include "account/timeline.h"
#include "apis/host/joins.h"
#include "base/log.h"
#include "base/next.h"
#include "base/options.h"
#include "base/sys.h"
#include "base/text.h"
#include "heap/mappings.h"
#include "heap/readings.h"
#include "heap/shadow.h"
#include "intercept/modules.h"
#include "intercept/unwatched.h"
#include "ledger/store.h"
#include "objects/drm.h"
#include "objects/unreleased.h"
#include "process/files.h"
#include "scan/leaks.h"
#include "stack/intern.h"

#include <sys/single_threaded.h>

enum { POLL_MICROS = 500, OWN_LOCK_MILLIS = 100, OTHERS_LOCK_MILLIS = 10000 };

int __cxa_at_quick_exit(void (*handler)(void), void *module);

/* The thread that is writing the profile. It holds the process's pid too, which makes the
 * value a forked child inherits mean "nobody". */
static uint64_t writer;
static const char *written_before_exec;
static int quick_exit_status = -1;

static uint64_t own_identity(void)
{
    return (uint64_t)account.pid << 32 | (uint32_t)sys_tid();
}

/* Waits while another thread writes, lest the process end under it. False if there is then
 * nothing to do, or this thread was itself interrupted while it wrote. */
static bool become_writer(void)
{
    while (account_belongs_to_caller()) {
        uint64_t seen = ACQUIRE(writer);

        if (seen == own_identity())
            break;
        if (seen >> 32 == account.pid)
            sys_sleep_micros(POLL_MICROS);
        else if (!account_is_open())
            break;
        else if (__atomic_compare_exchange_n(&writer, &seen, own_identity(), false, __ATOMIC_ACQ_REL,
                                             __ATOMIC_RELAXED))
            return true;
    }
    return false;
}

/* A signal handler may end the process while its own thread, or a suspended one, holds a lock. Then none
 * is taken, and the result is false. */
static bool take_locks(long millis)
{
    if (!locks_come_free_within(millis))
        return false;
    for (int rank = RANK_MAPPINGS; rank <= RANK_ACCOUNT; rank++) {
        if (lock_acquire_within(&ranked_locks[rank].lock, millis))
            continue;
        while (--rank >= RANK_MAPPINGS)
            lock_release(&ranked_locks[rank].lock);
        return false;
    }
    return true;
}

static void release_locks(void)
{
    for (int rank = RANK_ACCOUNT; rank >= RANK_MAPPINGS; rank--)
        lock_release(&ranked_locks[rank].lock);
}

/* Those that need the locks. */
static void take_last_readings(bool interrupted)
{
    progress_advance(timeline_now(), true);
    threads_refresh_names();
    if (interrupted)
        return;
    drm_sample(true);
    ASSERT(account_is_valid() && mappings_are_valid() && objects_are_valid());
}

/* Before the leak scan and the encoding add to it. */
static void read_resident_memory(bool for_exec)
{
    if (!account_is_open())
        return;

    ENTER(thread);
    if (thread && locks_come_free_within(OWN_LOCK_MILLIS))
        readings_finish(for_exec);
}

static void announce(const char *path)
{
    const struct ledger_header *header = store.header;
    const char *name = strchr(options.out, '/') ? path : text_file_name(path);

    if (options.quiet || !files_is_started_process())
        return;
    if (header->process.gaps & (1U << GAP_HOST_OFF | 1U << GAP_OWN_MALLOC))
        log_line("host memory not recorded, accelerator peak %s; wrote %s",
                 text_of_size((uint64_t)header->totals.peak[PLACEMENT_ACCELERATOR]).text, name);
    else
        log_line("host peak %s%s, accelerator peak %s; wrote %s", options.sample_interval ? "about " : "",
                 text_of_size((uint64_t)header->totals.peak[PLACEMENT_HOST]).text,
                 text_of_size((uint64_t)header->totals.peak[PLACEMENT_ACCELERATOR]).text, name);
}

/* Or encoding a large one would set the process's peak. Other threads have long been held, or wait for a
 * lock. */
static void make_room_for_profile(void)
{
    enum { MANY_FRAMES = 1 << 18 };

    if (store_count(TABLE_FRAME) < MANY_FRAMES)
        return;
    sequence_map_clear(&guest.thread->sites);
    stack_drop_index();
    shadow_forget_all();
}

/* Returns whether it has scanned. */
static bool finish_account(bool scans, const struct stack *stack, bool was_busy)
{
    /* First, since a thread that we hold may be in dlclose. */
    if (!was_busy && locks_come_free_within(OTHERS_LOCK_MILLIS))
        unwatched_note_loaded();
    account_hold_threads();
    if (!take_locks(was_busy ? OWN_LOCK_MILLIS : OTHERS_LOCK_MILLIS))
        return false;
    take_last_readings(was_busy);
    if (scans) {
        leaks_find(stack);
        joins_report_missing();
    }
    if (!was_busy)
        unreleased_retire_storage();
    if (scans && !was_busy && guest.thread)
        make_room_for_profile();
    release_locks();
    return scans;
}

static void finish(unsigned ending, int status)
{
    read_resident_memory(false);

    /* The leak scan needs to know how exit was reached, unless there can be nothing to look for. */
    bool may_scan = ending == ENDING_EXIT && account_is_open();
    bool has_nothing = may_scan && store_has_no_sites() && __libc_single_threaded && !guest.busy;
    const struct stack *stack = may_scan && !has_nothing ? guest_own_stack() : NULL;

    UNRECORDED();
    if (!become_writer())
        return;

    bool scanned = finish_account(stack || has_nothing, stack, guest_paused.was_busy);

    /* Without the scan there can be no verdict on leaks, as after _exit. */
    store.header->process.ending = scanned ? ENDING_EXIT : ENDING_RAW_EXIT;
    store.header->process.end_code = status < 0 && ending == ENDING_RAW_EXIT ? -1 : status & 0xff;
    account_close();

    const char *path = files_write_profile(false);
    if (path) {
        files_remove_ledger();
        announce(path);
    }
    PUBLISH(writer, 0);
}

static void after_exit_handlers(int status, void *unused)
{
    (void)unused;
    finish(ENDING_EXIT, status);
}

static void after_quick_exit_handlers(void)
{
    finish(ENDING_RAW_EXIT, quick_exit_status);
}

void ending_register(void)
{
    on_exit(after_exit_handlers, NULL);
    /* Not at_quick_exit, whose handler is dropped with the module's destructors. */
    __cxa_at_quick_exit(after_quick_exit_handlers, NULL);
}

__attribute__((used)) void ending_forward_exit(int status)
{
    NEXT(exit)(status);
}

void ending_without_handlers(int status)
{
    finish(ENDING_RAW_EXIT, status & 0xff);
}

EXPORT void _exit(int status)
{
    ending_without_handlers(status);
    NEXT(_exit)(status);
    __builtin_unreachable();
}

EXPORT void _Exit(int status)
{
    _exit(status);
}

EXPORT void quick_exit(int status)
{
    quick_exit_status = status & 0xff;
    NEXT(quick_exit)(status);
    __builtin_unreachable();
}

void ending_before_exec(const char *program)
{
    read_resident_memory(true);
    UNRECORDED();
    if (!become_writer())
        return;

    struct ledger_process *process = &store.header->process;
    if (!guest_paused.was_busy && take_locks(OTHERS_LOCK_MILLIS)) {
        unwatched_note_loaded();
        take_last_readings(false);
        process->successor = store_text(program);
        release_locks();
    }
    process->ending = ENDING_EXEC;
    written_before_exec =
        !store_has_no_sites() || store_count(TABLE_CHILD) > 1 ? files_write_profile(true) : NULL;
    /* The next image replaces the ledger, if it loads the shim. */
    process->ending = ENDING_EXEC_UNSEEN;
}

void ending_exec_failed(void)
{
    if (!account_is_open() || ACQUIRE(writer) != own_identity())
        return;
    store.header->process.ending = ENDING_UNKNOWN;
    store.header->process.successor = 0;
    if (written_before_exec)
        sys_unlink(written_before_exec);
    PUBLISH(writer, 0);
}
