/* More of what processes do. Each mode that ends normally prints "ok". */
#include "testing.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <memprof.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

static void *volatile held;

SITE void lose(size_t size)
{
    KEEP(malloc(size));
}

static void ok(void)
{
    // NOLINTNEXTLINE(bugprone-signal-handler): it prints only on a failure
    REQUIRE(write(STDOUT_FILENO, "ok\n", 3) == 3);
}

static void reap(pid_t child)
{
    int status;

    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void *churn(void *unused)
{
    for (size_t i = 0;; i++)
        // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): 0 is among the sizes tried
        free(kept(malloc(i % 3000)));
    return unused;
}

static void start_churning(int count)
{
    pthread_t thread;

    while (count--)
        REQUIRE(pthread_create(&thread, NULL, churn, NULL) == 0);
}

static void fork_storm(void)
{
    start_churning(8);
    for (long i = 0; i < argument(0); i += 10) {
        pid_t children[10];

        for (size_t j = 0; j < COUNT_OF(children); j++) {
            if ((children[j] = fork()) == 0) {
                lose(100);
                (j % 2 ? exit : _exit)(0);
            }
        }
        for (size_t j = 0; j < COUNT_OF(children); j++)
            reap(children[j]);
    }
    ok();
}

/* Each child frees a block of its parent's, keeps one through another, and loses 222 bytes. */
static void forks(void)
{
    void *inherited = kept(malloc(5000));

    held = calloc(1, 64);
    MEMPROF_OP("parent");
    for (int raw = 0; raw < 2; raw++) {
        pid_t child = raw ? _Fork() : fork();

        if (child == 0) {
            free(inherited);
            *(void **)held = malloc(111);
            lose(222);
            wipe_stack();
            exit(0);
        }
        reap(child);
    }
    free(inherited);
    ok();
}

static void lose_333(void)
{
    lose(333);
}

static void spawns(void)
{
    char *again[] = {arguments[-2], "lose_333", NULL};
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is what is tested

    if (child == 0) {
        execv("/no/such/program", again);
        execv(again[0], again);
        _exit(1);
    }
    reap(child);
    REQUIRE(posix_spawn(&child, again[0], NULL, NULL, again, environ) == 0);
    reap(child);
    REQUIRE(execlp("no-such-program", "no-such-program", NULL) == -1 && errno == ENOENT);
    lose(444);
    ok();
}

static void daemonize(void)
{
    REQUIRE(daemon(0, 1) == 0);
    lose(444);
    ok();
}

static void clear_environment(void)
{
    clearenv();
    lose(444);
    ok();
}

static void quick(void)
{
    lose(444);
    ok();
    quick_exit(0);
}

static void *outlive_main(void *unused)
{
    usleep(20000);
    lose(444);
    ok();
    return unused;
}

static void main_ends_first(void)
{
    pthread_t thread;

    REQUIRE(pthread_create(&thread, NULL, outlive_main, NULL) == 0);
    pthread_exit(NULL);
}

static void end_now(int number)
{
    (void)number;
    ok();
    _exit(0);
}

static void exit_in_handler(void)
{
    lose(444);
    signal(SIGALRM, end_now);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 5000}, NULL);
    churn(NULL);
}

/* Calls malloc from code that has no unwind table, with garbage for a frame pointer. */
static void generated_code(void)
{
#ifdef __x86_64__
    static const unsigned char code[] = {0x55, 0x48, 0x8d, 0x6c, 0x24, 0x40, 0xff, 0xd6, 0x5d, 0xc3};
    void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    ((void (*)(size_t, void (*)(size_t)))memcpy(page, code, sizeof code))(444, lose);
#else
    lose(444);
#endif
    ok();
}

/* The descriptors, signal handling and lookups that a native run has. */
static void untouched(void)
{
    struct sigaction action;

    for (int fd = 3; fd < 64; fd++)
        REQUIRE(fcntl(fd, F_GETFD) == -1);
    for (int number = 1; number < 32; number++)
        REQUIRE(sigaction(number, NULL, &action) == 0 &&
                (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
    char **entry = environ;
    while (*entry++)
        continue;
    REQUIRE(((const uintptr_t *)entry)[0] &&
            ((const uintptr_t *)entry)[1] == getauxval(((const uintptr_t *)entry)[0]));
    REQUIRE(!dlerror());
    for (const char *const *name =
             (const char *const[]){"clCreateBuffer", "_Znwm", "unw_backtrace", "protobuf_c_version", NULL};
         *name; name++)
        REQUIRE(!dlsym(RTLD_DEFAULT, *name) && dlerror());
    lose(444);
    ok();
}

static void plugin_operators(void)
{
    void *plugin = dlopen(arguments[0], RTLD_NOW);

    REQUIRE(plugin && ((int (*)(void))dlsym(plugin, "calls_of_own_new"))() == 1);
    ok();
}

static volatile sig_atomic_t parked;

static void park(int number)
{
    for (parked = number; parked;)
        // NOLINTNEXTLINE(bugprone-signal-handler): as collectors do
        usleep(100);
}

static void *map_and_pool(void *unused)
{
    for (;;) {
        munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
        memprof_pool_reset("pool");
    }
    return unused;
}

/* As a garbage collector does: suspends a thread wherever it is, and then maps memory. */
static void stop_the_world(void)
{
    pthread_t thread;

    signal(SIGUSR1, park);
    REQUIRE(pthread_create(&thread, NULL, map_and_pool, NULL) == 0);
    for (int i = 0; i < 30; i++) {
        usleep(1000);
        for (pthread_kill(thread, SIGUSR1); !parked;)
            usleep(100);
        munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);

        pid_t child = fork();
        if (child == 0) {
            memprof_pool_reset("pool");
            _exit(0);
        }
        reap(child);
        parked = 0;
    }
    lose(444);
    ok();
}

static void until_killed(void)
{
    lose(444);
    ok();
    start_churning(2);
    for (long i = 0;; i++) {
        char name[32];

        snprintf(name, sizeof name, "op %ld", i % 5000);
        MEMPROF_OP(name);
        held = realloc(held, 1 + (size_t)i % 9000);
        memprof_step();
    }
}

MODES(MODE(fork_storm), MODE(forks), MODE(lose_333), MODE(spawns), MODE(daemonize), MODE(clear_environment),
      MODE(quick), MODE(main_ends_first), MODE(exit_in_handler), MODE(generated_code), MODE(untouched),
      MODE(plugin_operators), MODE(stop_the_world), MODE(until_killed))
