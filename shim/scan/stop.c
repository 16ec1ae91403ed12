#include "scan/stop.h"

#include "base/sys.h"
#include "base/text.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/single_threaded.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREAD_LIMIT = 1 << 15,
    TID_LIMIT = 1 << 22, /* the kernel's */
    HELPER_STACK_BYTES = 64 << 10,
    PATIENCE_SECONDS = 5,
    JOB_STOP_POLL_NANOS = 20000000,
    RESTART_UNLESS_HANDLED = 514
};

/* The kernel writes GONE when the helper ends, however that happens. */
enum phase { GONE, CREATED, MAY_TRACE, STOPPED, MAY_RESUME };

struct stat_path {
    char text[64];
};

static struct {
    struct stopped_world world;
    char *memory;
    char task_folder[32];
    struct stat_path caller_stat;
    int caller, pid;
    uint32_t phase;
    bool found_more;
} helper;

/* Its stack, the threads, and a bit for each tid among them. */
#define MEMORY_BYTES \
    (HELPER_STACK_BYTES + THREAD_LIMIT * sizeof(struct stopped_thread) + TID_LIMIT / CHAR_BIT)

static void enter_phase(enum phase from, enum phase to)
{
    uint32_t expected = from;

    __atomic_compare_exchange_n(&helper.phase, &expected, to, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
    sys_futex(&helper.phase, FUTEX_WAKE, 1, NULL);
}

static void wait_during(enum phase phase, const struct timespec *limit)
{
    while (ACQUIRE(helper.phase) == phase && sys_futex(&helper.phase, FUTEX_WAIT, phase, limit) != -ETIMEDOUT)
        continue;
}

static bool read_registers(struct stopped_thread *thread)
{
    struct iovec all = {&thread->registers, sizeof thread->registers};
    struct iovec vectors = {thread->vectors, sizeof thread->vectors};

    if (SYS(ptrace, PTRACE_GETREGSET, thread->tid, NT_PRSTATUS, &all) < 0)
        return false;
#ifdef __x86_64__
    thread->sp = thread->registers.rsp;
    thread->thread_pointer = thread->registers.fs_base;
    thread->calling_from = (long)thread->registers.orig_rax >= 0 ? thread->registers.rip : 0;
    if (SYS(ptrace, PTRACE_GETREGSET, thread->tid, NT_X86_XSTATE, &vectors) < 0)
        SYS(ptrace, PTRACE_GETREGSET, thread->tid, NT_PRFPREG, &vectors);
    /* Most calls restart by themselves after a stop. epoll_wait and a few others need telling. */
    if ((long)thread->registers.orig_rax >= 0 && (long)thread->registers.rax == -EINTR) {
        thread->registers.rax = (unsigned long long)-RESTART_UNLESS_HANDLED;
        SYS(ptrace, PTRACE_SETREGSET, thread->tid, NT_PRSTATUS, &all);
    }
#else
    thread->sp = thread->registers.sp;
    SYS(ptrace, PTRACE_GETREGSET, thread->tid, NT_PRFPREG, &vectors);
    SYS(ptrace, PTRACE_GETREGSET, thread->tid, NT_ARM_TLS, (&(struct iovec){&thread->thread_pointer, 8}));
#endif
    return true;
}

static struct stat_path stat_path_of(int tid)
{
    struct stat_path path;

    TEXT_SET(path.text, "%s/%d/stat", helper.task_folder, tid);
    return path;
}

/* The letter of a thread's state, as in ps; X for one that is gone. */
static char state_at(struct stat_path path)
{
    char status[128];
    long length = sys_read_file(path.text, status, sizeof status);
    const char *name_end = strrchr(status, ')');

    if (length == -ENOENT || length == -ESRCH)
        return 'X';
    return name_end && name_end[1] && name_end[2] ? name_end[2] : (char)'?';
}

static bool await_stop(struct stopped_thread *thread)
{
    int status = 0;

    if (SYS(wait4, thread->tid, &status, __WALL) != thread->tid || !WIFSTOPPED(status))
        return false;
    thread->signal = status >> 16 ? 0 : WSTOPSIG(status);
    return true;
}

static void stop_thread(int tid, void *unused)
{
    struct stopped_world *world = &helper.world;
    uint8_t *listed = (uint8_t *)(world->threads + THREAD_LIMIT);

    (void)unused;
    if (tid == helper.caller || (unsigned)tid >= TID_LIMIT || listed[tid / CHAR_BIT] & 1U << tid % CHAR_BIT)
        return;
    if (world->count == THREAD_LIMIT) {
        world->whole = false;
        return;
    }
    listed[tid / CHAR_BIT] |= 1U << tid % CHAR_BIT;

    struct stopped_thread *thread = &world->threads[world->count++];
    thread->tid = tid;
    helper.found_more = true;
    thread->stopped = SYS(ptrace, PTRACE_SEIZE, tid) == 0 && SYS(ptrace, PTRACE_INTERRUPT, tid) == 0 &&
                      await_stop(thread) && read_registers(thread);
    /* A main thread that has called pthread_exit stays listed, and cannot be traced. */
    if (!thread->stopped && !strchr("ZX", state_at(stat_path_of(tid))))
        world->whole = false;
}

/* After Ctrl-Z or SIGSTOP, the shell hears of the stop only once every thread has joined it, and one
 * that we hold cannot. So each is let go, with an interrupt waiting to catch it before it runs any code. */
static void join_job_stop(void)
{
    for (struct stopped_thread *thread = helper.world.threads;
         thread < helper.world.threads + helper.world.count; thread++)
        if (thread->stopped && SYS(ptrace, PTRACE_INTERRUPT, thread->tid) == 0 &&
            SYS(ptrace, PTRACE_CONT, thread->tid, 0, thread->signal) == 0)
            await_stop(thread);
}

/* The helper shares the caller's errno, and the caller is scanning: a SYS that failed here, or a TEXT_SET,
 * could change the result of one of the caller's. */
static void hold_threads(void)
{
    for (;;) {
        wait_during(STOPPED, &(struct timespec){.tv_nsec = JOB_STOP_POLL_NANOS});
        if (ACQUIRE(helper.phase) != STOPPED)
            return;
        if (state_at(helper.caller_stat) == 'T')
            join_job_stop();
    }
}

static int run_helper(void *unused)
{
    (void)unused;
    SYS(prctl, PR_SET_PDEATHSIG, SIGKILL);
    wait_during(CREATED, &(struct timespec){.tv_sec = PATIENCE_SECONDS});

    /* A thread may start another before it is stopped. */
    helper.world.whole = true;
    do {
        helper.found_more = false;
        if (sys_each_number(helper.task_folder, stop_thread, NULL) < 0)
            helper.world.whole = false;
    } while (helper.found_more && helper.world.whole);

    enter_phase(MAY_TRACE, STOPPED);
    hold_threads();
    for (size_t i = 0; i < helper.world.count; i++)
        SYS(ptrace, PTRACE_DETACH, helper.world.threads[i].tid, 0, helper.world.threads[i].signal);
    return 0;
}

static void count_thread(int tid, void *count)
{
    (void)tid;
    ++*(int *)count;
}

static bool filters_allow_helper(int flags)
{
    static const long calls[] = {SYS_clone,  SYS_exit,  SYS_wait4,     SYS_kill,
                                 SYS_ptrace, SYS_futex, SYS_getdents64};

    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (!seccomp_allows(calls[i], (long[SYSTEM_CALL_ARGUMENTS]){calls[i] == SYS_clone ? flags : 0}))
            return false;
    return true;
}

/* The helper has no exit signal, so the program's SIGCHLD handler and wait never see it. */
static void start_helper(void)
{
    uint64_t every_signal = UINT64_MAX;
    uint64_t previous;
    int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED | CLONE_CHILD_CLEARTID;

    if (!filters_allow_helper(flags) ||
        SYS(rt_sigprocmask, SIG_SETMASK, &every_signal, &previous, sizeof previous) < 0)
        return;
    helper.phase = CREATED;
    helper.pid =
        clone(run_helper, helper.memory + HELPER_STACK_BYTES, flags, NULL, NULL, NULL, &helper.phase);
    SYS(rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof previous);
}

struct stopped_world world_stop(void)
{
    int count = 0;

    memset(&helper, 0, sizeof helper);
    if (__libc_single_threaded ||
        (sys_each_number("/proc/self/task", count_thread, &count) == 0 && count == 1))
        return (struct stopped_world){.whole = true};

    helper.caller = sys_tid();
    TEXT_SET(helper.task_folder, "/proc/%d/task", sys_pid());
    helper.caller_stat = stat_path_of(helper.caller);
    helper.memory = sys_map(MEMORY_BYTES);
    if (helper.memory) {
        helper.world.threads = (struct stopped_thread *)(helper.memory + HELPER_STACK_BYTES);
        start_helper();
    }
    if (helper.pid <= 0)
        return (struct stopped_world){0};

    /* Under Yama, a child may trace its parent only if that says so. */
    SYS(prctl, PR_SET_PTRACER, helper.pid);
    enter_phase(CREATED, MAY_TRACE);
    wait_during(MAY_TRACE, &(struct timespec){.tv_sec = PATIENCE_SECONDS});
    if (ACQUIRE(helper.phase) == STOPPED)
        return helper.world;
    SYS(kill, helper.pid, SIGKILL);
    return (struct stopped_world){0};
}

void world_resume(void)
{
    if (helper.pid > 0) {
        enter_phase(STOPPED, MAY_RESUME);
        while (SYS(wait4, helper.pid, NULL, __WALL) == -EINTR)
            continue;
    }
    /* If the wait failed, the helper may still be on its stack. */
    if (helper.pid <= 0 || ACQUIRE(helper.phase) == GONE)
        sys_unmap(helper.memory, MEMORY_BYTES);
}
