/* Things ordinary processes do that break preloaded heap profilers.
 *
 * Every mode loses exactly 1000 blocks of 4,321 bytes in lose_blocks, prints
 * "ok" and ends with the status below (as a shell shows it). A failed check
 * prints "FAILED: ..." on stderr and exits 1. Modes marked * load plugins from
 * the program's own directory; the Makefile builds them.
 *
 *   mode            status  what happens
 *   exit              0     calls exit
 *   _exit             0     calls _exit: no exit handlers run
 *   abort           134     dies of SIGABRT
 *   segv            139     dies of SIGSEGV
 *   sigterm         143     dies of SIGTERM
 *   sigkill         137     dies of SIGKILL
 *   exec              0     becomes /bin/true
 *   fork              0     children allocate while a parent thread allocates
 *   close-fds [FILE]  0     closes descriptors 3 and up, reuses their numbers
 *                           for its own file and checks the contents. FILE is
 *                           kept: after the exit it must hold just "mine\n"
 *   chdir             0     ends in another directory, which it has removed
 *   dlclose *         0     lose_blocks is in a plugin that is unloaded; a
 *                           second one takes its address and must not be blamed
 *   preinit           0     allocates from .preinit_array
 *   tls-destructor    0     allocates in a thread's last destructor round
 *   coroutine         0     allocates on a 16 KiB makecontext stack
 *   small-stack       0     allocates in a PTHREAD_STACK_MIN thread
 *   sigaltstack       0     allocates in a handler on a SIGSTKSZ stack
 *   deep              0     allocates under 300 frames
 *   thread-storm      0     2,000 short threads; every other one loses a block
 *   cxx-unwind *      0     a C++ plugin's destructors must run on throw,
 *                           pthread_cancel and pthread_exit
 *   rtld-next *       0     dlsym(RTLD_NEXT) must be relative to its caller
 *   runpath *         0     dlopen of a bare name must use its caller's RUNPATH
 */
#include "testing.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <ucontext.h>

enum { BLOCKS = 1000, BLOCK_SIZE = 4321 };

static atomic_int lost;

static _Noreturn void fail(const char *what)
{
    fprintf(stderr, "FAILED: %s\n", what);
    _exit(1);
}

SITE void lose_blocks(int count)
{
    for (int i = 0; i < count; i++) {
        char *block = malloc(BLOCK_SIZE);
        REQUIRE(block != NULL);
        block[0] = 1;
        KEEP(block);
        lost++;
    }
}

static SITE void churn(int count)
{
    for (int i = 0; i < count; i++) {
        void *block = malloc(16 + i * 37 % 2000);
        KEEP(block);
        free(block);
    }
}

static void say_ok(void)
{
    REQUIRE(lost == BLOCKS);
    REQUIRE(write(STDOUT_FILENO, "ok\n", 3) == 3);
}

static void run_thread(void *(*body)(void *), const pthread_attr_t *attr)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, attr, body, NULL) == 0);
    REQUIRE(pthread_join(thread, NULL) == 0);
}

/* A stack that faults when overrun instead of corrupting its neighbour. */
static stack_t guarded_stack(size_t size)
{
    size_t guard = 1 << 20;
    char *base = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(base != MAP_FAILED);
    REQUIRE(mprotect(base + guard, size, PROT_READ | PROT_WRITE) == 0);
    return (stack_t){.ss_sp = base + guard, .ss_size = size};
}

static void temporary_template(char path[PATH_MAX])
{
    const char *directory = getenv("TMPDIR");
    snprintf(path, PATH_MAX, "%s/process-XXXXXX", directory ? directory : "/tmp");
}

static void *open_plugin(const char *name, int flags)
{
    char path[PATH_MAX + NAME_MAX] = "";
    REQUIRE(readlink("/proc/self/exe", path, PATH_MAX - 1) > 0);
    snprintf(strrchr(path, '/') + 1, NAME_MAX, "%s", name);
    void *plugin = dlopen(path, RTLD_NOW | flags);
    if (!plugin)
        fail(dlerror());
    return plugin;
}

static void *symbol(void *plugin, const char *name)
{
    void *address = dlsym(plugin, name);
    if (!address)
        fail(name);
    return address;
}

/* Ways to end */

static void before_ending(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    lose_blocks(BLOCKS);
    say_ok();
}

static void die_of(int signal_number)
{
    before_ending();
    kill(getpid(), signal_number);
    sleep(5);
    fail("survived a fatal signal");
}

static void mode_exit(void)
{
    before_ending();
    exit(0);
}

static void mode_raw_exit(void)
{
    before_ending();
    _exit(0);
}

static void mode_abort(void)
{
    before_ending();
    abort();
}

static void mode_sigterm(void)
{
    die_of(SIGTERM);
}

static void mode_sigkill(void)
{
    die_of(SIGKILL);
}

static void mode_segv(void)
{
    volatile int *volatile nowhere = NULL;
    before_ending();
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the crash under test
    *nowhere = 1;
    fail("survived a null write");
}

static void mode_exec(void)
{
    before_ending();
    execl("/bin/true", "true", (char *)NULL);
    fail("exec /bin/true");
}

/* Process state */

static void *churn_until(void *stop)
{
    while (!atomic_load((atomic_int *)stop))
        churn(100);
    return NULL;
}

static void mode_fork(void)
{
    atomic_int stop = 0;
    pthread_t thread;

    REQUIRE(pthread_create(&thread, NULL, churn_until, &stop) == 0);
    for (int i = 0; i < 100; i++) {
        int status;
        pid_t child = fork();
        REQUIRE(child >= 0);
        if (child == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL); /* a stuck child goes with its parent */
            churn(200);
            if (i % 2)
                exit(0);
            _exit(0);
        }
        REQUIRE(waitpid(child, &status, 0) == child);
        REQUIRE(status == 0);
    }
    stop = 1;
    REQUIRE(pthread_join(thread, NULL) == 0);
    lose_blocks(BLOCKS); /* last, so that no child inherits the blocks */
}

static void mode_close_fds(void)
{
    int numbers[256], count = 0, file;
    char path[PATH_MAX], contents[16];
    DIR *directory = opendir("/proc/self/fd");

    lose_blocks(BLOCKS / 2);
    REQUIRE(directory != NULL);
    for (struct dirent *entry; (entry = readdir(directory)) && count < 256;)
        if (atoi(entry->d_name) > STDERR_FILENO)
            numbers[count++] = atoi(entry->d_name);
    closedir(directory);
    closefrom(STDERR_FILENO + 1);

    if (arguments[0]) {
        file = open(arguments[0], O_RDWR | O_CREAT | O_TRUNC, 0644);
    } else {
        temporary_template(path);
        file = mkstemp(path);
        unlink(path);
    }
    REQUIRE(file >= 0);
    /* A busy server gets every closed number back sooner or later. */
    for (int i = 0; i < count; i++)
        REQUIRE(dup2(file, numbers[i]) == numbers[i]);
    REQUIRE(write(file, "mine\n", 5) == 5);

    lose_blocks(BLOCKS / 2);
    churn(200000); /* fills any buffer, and the pause lets any timer fire */
    usleep(200000);
    for (int i = 0; i < count; i++)
        REQUIRE(fcntl(numbers[i], F_GETFD) >= 0);
    if (pread(file, contents, sizeof contents, 0) != 5 || memcmp(contents, "mine\n", 5) != 0)
        fail("foreign data in the program's own file");
}

static void mode_chdir(void)
{
    char path[PATH_MAX], absolute[PATH_MAX];

    temporary_template(path);
    REQUIRE(mkdtemp(path) != NULL);
    REQUIRE(realpath(path, absolute) != NULL);
    REQUIRE(chdir(absolute) == 0);
    REQUIRE(rmdir(absolute) == 0);
    lose_blocks(BLOCKS);
}

/* Unusual moments and stacks */

static void preinit(int argc, char **argv, char **envp)
{
    (void)envp;
    if (argc > 1 && !strcmp(argv[1], "preinit"))
        lose_blocks(BLOCKS);
}
__attribute__((section(".preinit_array"), used)) static void (*const preinit_entry)(int, char **,
                                                                                    char **) = preinit;

static void mode_preinit(void)
{
}

static pthread_key_t key;

static void key_destructor(void *value)
{
    uintptr_t round = (uintptr_t)value;

    churn(10);
    if (round < PTHREAD_DESTRUCTOR_ITERATIONS)
        pthread_setspecific(key, (void *)(round + 1));
    else
        lose_blocks(BLOCKS);
}

static void *set_key(void *unused)
{
    churn(10);
    pthread_setspecific(key, (void *)1);
    return unused;
}

static void mode_tls_destructor(void)
{
    REQUIRE(pthread_key_create(&key, key_destructor) == 0);
    run_thread(set_key, NULL);
}

static ucontext_t scheduler, coroutine;

static void coroutine_body(void)
{
    for (int i = 0; i < 10; i++) {
        lose_blocks(BLOCKS / 10);
        swapcontext(&coroutine, &scheduler);
    }
}

static void mode_coroutine(void)
{
    REQUIRE(getcontext(&coroutine) == 0);
    coroutine.uc_stack = guarded_stack(16 * 1024);
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, coroutine_body, 0);
    for (int i = 0; i <= 10; i++) {
        REQUIRE(swapcontext(&scheduler, &coroutine) == 0);
        churn(10);
    }
}

static void *lose_in_thread(void *unused)
{
    lose_blocks(BLOCKS);
    return unused;
}

static void mode_small_stack(void)
{
    pthread_attr_t attr;

    pthread_attr_init(&attr);
    REQUIRE(pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN) == 0);
    run_thread(lose_in_thread, &attr);
    pthread_attr_destroy(&attr);
}

/* Raised synchronously, so it never interrupts the allocator. */
static void lose_in_handler(int signal_number)
{
    lose_blocks(BLOCKS);
    KEEP(signal_number);
}

static void mode_sigaltstack(void)
{
    stack_t stack = guarded_stack(SIGSTKSZ);
    struct sigaction action = {.sa_handler = lose_in_handler, .sa_flags = SA_ONSTACK};

    REQUIRE(sigaltstack(&stack, NULL) == 0);
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
    REQUIRE(raise(SIGUSR1) == 0);
}

static SITE void descend(int frames)
{
    if (frames > 1)
        descend(frames - 1);
    else
        lose_blocks(BLOCKS);
    KEEP(frames);
}

static void mode_deep(void)
{
    descend(300);
}

static void *short_thread(void *index)
{
    churn(5);
    lose_blocks((uintptr_t)index % 2);
    return malloc(64); /* freed by the thread that joins this one */
}

static void mode_thread_storm(void)
{
    enum { WAVE = 20 };

    for (uintptr_t started = 0; started < 2 * BLOCKS;) {
        pthread_t threads[WAVE];
        for (int i = 0; i < WAVE; i++)
            REQUIRE(pthread_create(&threads[i], NULL, short_thread, (void *)started++) == 0);
        for (int i = 0; i < WAVE; i++) {
            void *result;
            REQUIRE(pthread_join(threads[i], &result) == 0);
            free(result);
        }
    }
}

/* The dynamic loader */

static void drop(void *block)
{
    REQUIRE(block != NULL);
    lost++;
}

/* Both plugins are called from one place and have the same layout, so their
 * call stacks are equal address for address. The second stays loaded. */
static void mode_dlclose(void)
{
    static const struct {
        const char *file, *function;
        size_t size;
        void (*take)(void *);
    } plugins[2] = {
        {"process_first.so", "lose_blocks", BLOCK_SIZE, drop},
        {"process_second.so", "lend_blocks", 1234, free},
    };
    void (*entry[2])(int, size_t, void (*)(void *));

    for (volatile int i = 0; i < 2; i++) {
        void *plugin = open_plugin(plugins[i].file, RTLD_LOCAL);
        entry[i] = symbol(plugin, plugins[i].function);
        entry[i](BLOCKS, plugins[i].size, plugins[i].take);
        if (i == 0) {
            Dl_info info;
            REQUIRE(dlclose(plugin) == 0);
            if (dladdr(entry[0], &info) && strstr(info.dli_fname, plugins[0].file))
                fail("the first plugin is still loaded after dlclose");
        }
    }
    if (entry[0] != entry[1])
        fprintf(stderr, "note: the second plugin got a different address\n");
}

/* Calls a plugin's check, which returns NULL or what went wrong. */
static void check_in_plugin(const char *file, int flags)
{
    const char *(*check)(void) = symbol(open_plugin(file, flags), "plugin_check");
    const char *problem = check();

    if (problem)
        fail(problem);
    lose_blocks(BLOCKS);
}

static void mode_cxx_unwind(void)
{
    check_in_plugin("process_unwind.so", RTLD_LOCAL);
}

static void mode_runpath(void)
{
    check_in_plugin("process_loader.so", RTLD_LOCAL);
}

static void mode_rtld_next(void)
{
    /* This program defines no malloc, so the next one is the one in use. */
    REQUIRE(dlsym(RTLD_NEXT, "malloc") == dlsym(RTLD_DEFAULT, "malloc"));
    check_in_plugin("process_interposer.so", RTLD_GLOBAL);
}

static const struct mode modes[] = {
    {"exit", mode_exit},
    {"_exit", mode_raw_exit},
    {"abort", mode_abort},
    {"segv", mode_segv},
    {"sigterm", mode_sigterm},
    {"sigkill", mode_sigkill},
    {"exec", mode_exec},
    {"fork", mode_fork},
    {"close-fds", mode_close_fds},
    {"chdir", mode_chdir},
    {"dlclose", mode_dlclose},
    {"preinit", mode_preinit},
    {"tls-destructor", mode_tls_destructor},
    {"coroutine", mode_coroutine},
    {"small-stack", mode_small_stack},
    {"sigaltstack", mode_sigaltstack},
    {"deep", mode_deep},
    {"thread-storm", mode_thread_storm},
    {"cxx-unwind", mode_cxx_unwind},
    {"rtld-next", mode_rtld_next},
    {"runpath", mode_runpath},
};

int main(int argc, char **argv)
{
    int status = argc > 1 ? run_mode(argv, modes, COUNT_OF(modes)) : 2;

    if (status == 0)
        say_ok();
    return status;
}
