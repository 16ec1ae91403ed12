/* Programs that end with status 0 by themselves, and must do so when they are profiled. */
#include "common.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

enum { STACK_BYTES = 256 << 10, FIBERS = 2 };

static void churn_often(void)
{
    churn(20);
}

static void churn_once(void)
{
    churn(1);
}

static void run_fiber(char *stack, void (*work)(void))
{
    ucontext_t scheduler, fiber;

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, work, 0);
    swapcontext(&scheduler, &fiber);
}

static void *schedule(void *pool)
{
    char *lower = pool, *upper = lower + STACK_BYTES;

    run_fiber(lower, churn_often);
    run_fiber(upper, churn_often);
    munmap(upper, STACK_BYTES);
    run_fiber(lower, churn_once);
    return NULL;
}

/* One pool gives a thread its stack, and below that its fibers theirs. One is unmapped after use. */
static void fibers(char **unused)
{
    char *pool = map((FIBERS + 1) * STACK_BYTES);
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, pool + FIBERS * STACK_BYTES, STACK_BYTES);
    need(pthread_create(&thread, &attributes, schedule, pool) == 0, "pthread_create");
    pthread_join(thread, NULL);
}

#define ALLOW(call) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

/* The filter allows what malloc, write and exit need, and kills for anything else. */
static void seccomp(char **unused)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(brk),
        ALLOW(mmap),
        ALLOW(munmap),
        ALLOW(getrandom),
        ALLOW(write),
        ALLOW(exit_group),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};

    need(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
             prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
         "seccomp");
    churn(1000);
    need(write(STDOUT_FILENO, "done\n", 5) == 5, "write");
}

static volatile int is_waiting;

static void *wait_for_ever(void *unused)
{
    is_waiting = 1;
    for (;;)
        pause();
    return NULL;
}

/* Takes the number of a system call, for which the process is killed. A child and a thread are under the
 * filter too. */
static void seccomp_one(char **arguments)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_STMT(BPF_MISC | BPF_TAX, 0),
        BPF_STMT(BPF_LD | BPF_IMM, (uint32_t)strtoul(arguments[0], NULL, 10)),
        BPF_STMT(BPF_ALU | BPF_SUB | BPF_X, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    int status = 1;

    /* A thread makes system calls as it starts. */
    start(wait_for_ever, NULL);
    while (!is_waiting)
        usleep(200);
    need(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
             syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -1 &&
             syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter) == 0,
         "seccomp");
    churn(1000);

    pid_t child = fork();
    if (child)
        waitpid(child, &status, 0);
    churn(1000);
    if (child && (status || write(STDOUT_FILENO, "done\n", 5) != 5))
        exit(1);
}

static void seccomp_strict(char **unused)
{
    churn(1);
    need(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0, "seccomp");
    churn(1000);
    syscall(SYS_exit, write(STDOUT_FILENO, "done\n", 5) != 5);
}

/* Takes the size of a fiber's stack, under which lies a guard page. */
static void small_fiber(char **arguments)
{
    size_t size = strtoul(arguments[0], NULL, 10);
    char *stack = (char *)map(PAGE + size) + PAGE;
    ucontext_t scheduler, fiber;

    mprotect(stack - PAGE, PAGE, PROT_NONE);
    churn(1);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, churn_often, 0);
    swapcontext(&scheduler, &fiber);
}

static void allocate_in_handler(int unused)
{
    churn(1);
}

/* Takes the size of the signal stack, under which lies a guard page. Prints how much of it was used. */
static void signal_stack(char **arguments)
{
    size_t size = strtoul(arguments[0], NULL, 10), unused = 0;
    char *stack = (char *)map(PAGE + size) + PAGE;

    mprotect(stack - PAGE, PAGE, PROT_NONE);
    memset(stack, 'x', size);
    churn(1);
    need(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = size}, NULL) == 0, "sigaltstack");
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = allocate_in_handler, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    while (stack[unused] == 'x')
        unused++;
    printf("%zu\n", size - unused);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"fibers", fibers},
        {"seccomp", seccomp},
        {"seccomp-one", seccomp_one},
        {"seccomp-strict", seccomp_strict},
        {"small-fiber", small_fiber},
        {"signal-stack", signal_stack},
        {0},
    };

    return run_mode(modes, argv);
}
