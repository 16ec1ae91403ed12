/* Programs that hold one block at exit in a way that a leak scan may not expect. Only reused-stack loses it.
 */
#include "common.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <malloc.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <ucontext.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif
#ifdef __x86_64__
#define IN_VECTOR "+x"
#else
#define IN_VECTOR "+w"
#endif

enum { HELD_BYTES = 200, AREA_BYTES = 16 * PAGE };

static void *volatile anchor;
static volatile int holding;

APART void hold_at(void *place)
{
    *(void *volatile *)place = malloc(HELD_BYTES);
}

static void nothing(char **unused)
{
    churn(100);
}

APART uintptr_t inverted_block(void)
{
    return ~(uintptr_t)malloc(HELD_BYTES);
}

static void *spin_with_vector(void *unused)
{
    uintptr_t inverted = inverted_block();

    scrub();
    uintptr_t __attribute__((vector_size(16))) pair = {inverted, inverted};
    __asm__ volatile("" : IN_VECTOR(pair));
    pair = ~pair;
    for (;;) {
        __asm__ volatile("" : IN_VECTOR(pair));
        holding = 1;
    }
    return NULL;
}

static void vector_register(char **unused)
{
    start(spin_with_vector, NULL);
    while (!holding)
        usleep(1000);
}

static void memfd(char **unused)
{
    int fd = memfd_create("table", 0);

    need(fd >= 0 && ftruncate(fd, PAGE) == 0, "memfd");
    anchor = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    hold_at(anchor);
}

static void sysv_segment(char **unused)
{
    int id = shmget(IPC_PRIVATE, PAGE, 0600);

    need(id >= 0, "shmget");
    anchor = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    hold_at(anchor);
}

static void break_area(char **unused)
{
    anchor = sbrk(PAGE);
    hold_at(anchor);
}

static void usable_slack(char **unused)
{
    anchor = malloc(25);
    need(malloc_usable_size(anchor) >= 40, "malloc_usable_size");
    hold_at((char *)anchor + 32);
}

static void tagged(char **unused)
{
    anchor = (void *)((uintptr_t)malloc(HELD_BYTES) | (uintptr_t)0xbeef << 48);
}

static void exit_now(void)
{
    exit(0);
}

APART void hold_and_switch(ucontext_t *coroutine)
{
    static ucontext_t suspended;
    void *local;

    hold_at(&local);
    scrub();
    swapcontext(&suspended, coroutine);
    free(local);
}

/* The coroutine's stack is a local array, so the frame that holds the block lies below it. */
static void coroutine_exit(char **unused)
{
    static ucontext_t coroutine;
    char stack[256 << 10];

    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutine, exit_now, 0);
    hold_and_switch(&coroutine);
}

static void guard_region(char **unused)
{
    char *area = anchor = map(AREA_BYTES);

    need(madvise(area, PAGE, MADV_GUARD_INSTALL) == 0, "MADV_GUARD_INSTALL");
    hold_at(area + AREA_BYTES - PAGE);
}

static void *serve_faults(void *descriptor)
{
    int fd = (int)(intptr_t)descriptor;
    struct uffd_msg fault;

    while (read(fd, &fault, sizeof fault) == sizeof fault)
        ioctl(fd, UFFDIO_ZEROPAGE,
              &(struct uffdio_zeropage){.range = {fault.arg.pagefault.address & -(uint64_t)PAGE, PAGE}});
    return NULL;
}

/* A thread fills pages on demand, and only the last one is ever asked for. */
static void userfault_range(char **unused)
{
    int fd = (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    char *area = anchor = map(AREA_BYTES);
    struct uffdio_register range = {{(uintptr_t)area, AREA_BYTES}, UFFDIO_REGISTER_MODE_MISSING};

    need(fd >= 0 && ioctl(fd, UFFDIO_API, &(struct uffdio_api){UFFD_API}) == 0 &&
             ioctl(fd, UFFDIO_REGISTER, &range) == 0,
         "userfaultfd");
    start(serve_faults, (void *)(intptr_t)fd);
    hold_at(area + AREA_BYTES - PAGE);
}

static void *lose_from_local(void *unused)
{
    void *locals[64];

    hold_at(locals);
    return NULL;
}

static void *wait_for_input(void *unused)
{
    char buffer[2048];
    int ends[2];

    need(pipe(ends) == 0, "pipe");
    holding = 1;
    return (void *)read(ends[0], buffer, sizeof buffer);
}

/* glibc hands the joined thread's stack to the next, whose buffer lies over the dead local. */
static void reused_stack(char **unused)
{
    pthread_join(start(lose_from_local, NULL), NULL);
    start(wait_for_input, NULL);
    while (!holding)
        usleep(1000);
}

static void epoll_data(char **unused)
{
    struct epoll_event event = {EPOLLIN, {.ptr = malloc(HELD_BYTES)}};

    need(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, eventfd(0, 0), &event) == 0, "epoll");
}

static void timer_value(char **unused)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1, .sigev_value.sival_ptr = malloc(HELD_BYTES)};
    timer_t timer;

    need(access("/proc/self/timers", R_OK) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0,
         "timer");
}

static void signal_stack(char **unused)
{
    need(sigaltstack(&(stack_t){.ss_sp = malloc(AREA_BYTES), .ss_size = AREA_BYTES}, NULL) == 0,
         "sigaltstack");
}

static void *ignore_argument(void *unused)
{
    scrub();
    for (;;)
        pause();
    return NULL;
}

/* Some of these will have started by the exit, and some not. */
static void thread_arguments(char **unused)
{
    for (int i = 0; i < 50; i++)
        start(ignore_argument, malloc(HELD_BYTES));
}

static void guard_in_block(char **unused)
{
    char *block = anchor = aligned_alloc(PAGE, AREA_BYTES);

    need(madvise(block + PAGE, PAGE, MADV_GUARD_INSTALL) == 0, "MADV_GUARD_INSTALL");
    hold_at(block + AREA_BYTES - PAGE);
}

static void shared_file(char **unused)
{
    int fd = open("table", O_RDWR | O_CREAT, 0600);

    need(fd >= 0 && ftruncate(fd, PAGE) == 0, "open");
    hold_at(anchor = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0));
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"nothing", nothing},
        {"vector-register", vector_register},
        {"memfd", memfd},
        {"sysv-segment", sysv_segment},
        {"break-area", break_area},
        {"usable-slack", usable_slack},
        {"tagged", tagged},
        {"coroutine-exit", coroutine_exit},
        {"guard-region", guard_region},
        {"userfault-range", userfault_range},
        {"reused-stack", reused_stack},
        {"epoll-data", epoll_data},
        {"timer-value", timer_value},
        {"signal-stack", signal_stack},
        {"thread-arguments", thread_arguments},
        {"guard-in-block", guard_in_block},
        {"shared-file", shared_file},
        {0},
    };

    return run_mode(modes, argv);
}
