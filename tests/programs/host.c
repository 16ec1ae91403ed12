/* Host memory with known answers. The tests say what each mode must give. */
#include "testing.h"

#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <memprof.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>

static void *volatile held[4096];

SITE void every_allocator(void)
{
    void *aligned;

    REQUIRE(posix_memalign(&aligned, 64, 100) == 0);
    free(kept(aligned));
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): the case under test
    free(kept(malloc(0)));
    free(kept(calloc(10, 30)));
    free(kept(realloc(kept(malloc(500)), 70000)));
    free(kept(reallocarray(NULL, 9, 100)));
    free(kept(aligned_alloc(256, 1024)));
    free(kept(memalign(32, 13)));
    free(kept(valloc(1700)));
    free(kept(strdup(arguments[0])));
}

SITE void mappings(void)
{
    size_t page = (size_t)getpagesize();
    char *map = mmap(NULL, 10 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *reserved = mmap(NULL, 1 << 30, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    REQUIRE(munmap(map + 2 * page, 3 * page) == 0);
    REQUIRE(mmap(reserved, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == reserved);
    REQUIRE(munmap(reserved, 1 << 30) == 0);
    REQUIRE(mremap(map, 2 * page, 20 * page, MREMAP_MAYMOVE) != MAP_FAILED);
}

SITE void failures(void)
{
    volatile size_t impossible = (size_t)1 << 60;

    held[0] = malloc(12345);
    errno = EDOM;
    free(kept(malloc(1 << 20)));
    REQUIRE(errno == EDOM);
    REQUIRE(!kept(malloc(impossible)) && errno == ENOMEM);
    REQUIRE(!kept(realloc(held[0], impossible)));
}

/* Each has a name of its own, so each is an op. */
#define MAKER(name)                \
    SITE void *name(size_t size)   \
    {                              \
        return kept(malloc(size)); \
    }
MAKER(model);
MAKER(brief);
MAKER(third);
MAKER(one_step);
MAKER(two_steps);
MAKER(spike);
MAKER(unbounded);
MAKER(cache);
MAKER(pool);
MAKER(sawtooth);

static void without_steps(void)
{
    void *whole = model(5000);
    void *early = third(700);

    for (int i = 0; i < 3000; i++) {
        free(brief(10));
        if (i == 1000)
            free(early);
    }
    free(whole);
}

static void with_steps(void)
{
    for (int i = 0; i < 10; i++) {
        void *crosses_one = one_step(100);
        void *crosses_two = two_steps(1000);

        free(brief(10));
        memprof_step();
        free(crosses_one);
        memprof_step();
        free(crosses_two);
    }
}

static void peak(void)
{
    held[0] = model(1 << 20);
    usleep(30000);
    free(spike(8 << 20));
    usleep(30000);
    held[1] = cache(2 << 20);
}

/* Only `unbounded` grows. All is freed in the end. */
static void growth(void)
{
    long steps = argument(0);
    void **list = calloc(2 * (size_t)steps, sizeof *list);
    void *teeth[3] = {0};

    for (long step = 0; step < steps; step++) {
        list[step] = argument(1) ? unbounded(100) : NULL;
        list[steps + step] = step < steps / 5 ? cache(64) : NULL;
        free(held[step % 3]);
        held[step % 3] = pool(300);
        teeth[step % 3] = sawtooth(500);
        for (int i = 0; step % 3 == 2 && i < 3; i++) {
            free(teeth[i]);
            teeth[i] = NULL;
        }
        memprof_step();
    }
    for (long i = 0; i < 2 * steps; i++)
        free(list[i]);
    for (int i = 0; i < 3; i++)
        free(teeth[i]);
    free(list);
}

static void steady(void)
{
    for (long step = 0; step < argument(0); step++) {
        MEMPROF_OP("step");
        for (int i = 0; i < 100; i++) {
            free(held[i]);
            held[i] = brief(32 + (size_t)(step + i) % 64);
        }
        memprof_step();
    }
}

static _Atomic(void *) exchange[256];

SITE void *swap_blocks(void *seed)
{
    uint64_t state = (uintptr_t)seed;

    for (int i = 0; i < 20000; i++)
        free(atomic_exchange(&exchange[next_random(&state) % COUNT_OF(exchange)],
                             malloc(1 + (size_t)i % 5000)));
    return NULL;
}

static void threads(void)
{
    pthread_t all[16];

    for (uintptr_t i = 0; i < COUNT_OF(all); i++)
        REQUIRE(pthread_create(&all[i], NULL, swap_blocks, (void *)i) == 0);
    for (size_t i = 0; i < COUNT_OF(all); i++)
        pthread_join(all[i], NULL);
    for (size_t i = 0; i < COUNT_OF(exchange); i++)
        free(exchange[i]);
}

static void *work_for(void *handle)
{
    pthread_setname_np(pthread_self(), "worker");
    memprof_op_resume(*(uint64_t *)handle);
    held[0] = malloc(600);
    {
        MEMPROF_OP("inner");
        held[1] = malloc(70);
    }
    memprof_op_end();
    return NULL;
}

static void handover(void)
{
    MEMPROF_OP("outer");
    uint64_t handle = memprof_op_handle();
    pthread_t worker;

    REQUIRE(pthread_create(&worker, NULL, work_for, &handle) == 0);
    pthread_join(worker, NULL);
    free(held[0]);
}

static void named(void)
{
    for (size_t i = 0; arguments[i]; i++) {
        MEMPROF_OP(arguments[i]);
        KEEP(malloc(1000 * (i + 1)));
    }
    wipe_stack();
}

static void queries(void)
{
    struct memprof_usage before;
    struct memprof_usage after;
    int profiled = memprof_live(MEMPROF_HOST, &before);

    held[0] = malloc(4242);
    memprof_live(MEMPROF_HOST, &after);
    printf("%d %d %d %d\n", profiled, (int)(after.bytes - before.bytes),
           (int)(after.objects - before.objects), memprof_device_used(NULL, 0));
}

SITE void arena(void)
{
    char *base = held[0] = malloc(100000);

    MEMPROF_OP("layer");
    memprof_pool_alloc("arena", MEMPROF_HOST, base, 3000, "activations");
    memprof_pool_alloc("arena", MEMPROF_HOST, base + 3000, 500, "bias");
    memprof_pool_free("arena", base);
    memprof_pool_alloc("frame", MEMPROF_HOST, base + 4000, 40, NULL);
    memprof_pool_reset("frame");
}

static void all_scopes(void)
{
    for (int i = 0; i < 20; i++) {
        MEMPROF_OP("outer");
        usleep(5000);
        MEMPROF_OP("inner");
        usleep(10000);
    }
}

static double seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Prints the seconds for ten million scopes, or as many pairs of malloc and free. */
static void timed_loop(void)
{
    double start = seconds();

    for (long i = 0, scopes = argument(0); i < 10000000; i++) {
        if (scopes) {
            MEMPROF_OP("scope");
        } else {
            free(kept(malloc(64)));
        }
    }
    printf("%f\n", seconds() - start);
}

/* A site for each path through two call sites. */
static SITE void branch(int depth, long path)
{
    if (!depth) {
        held[path % COUNT_OF(held)] = realloc(held[path % COUNT_OF(held)], 16 + (size_t)path % 999);
    } else if (path >> (depth - 1) & 1) {
        branch(depth - 1, path);
        __asm__ volatile("nop");
    } else {
        branch(depth - 1, path);
    }
    KEEP(path);
}

static void many_sites(void)
{
    for (long path = 0; path < argument(0); path++)
        branch(20, path);
}

static void turn(int depth, long path);

static SITE void left(int depth, long path)
{
    turn(depth, path);
    KEEP(path);
}

static SITE void right(int depth, long path)
{
    turn(depth, path);
    KEEP(depth);
}

/* An odd factor gives each of the 65,536 paths a size of its own, in no order. The path of any second
 * argument takes the next factor. */
static SITE void turn(int depth, long path)
{
    long factor = argument(0) + (arguments[1] && path == argument(1));
    void *block = depth ? NULL : malloc(1 + (size_t)(path * factor % 65536));

    if (depth)
        (path >> (depth - 1) & 1 ? left : right)(depth - 1, path);
    KEEP(block);
    free(block);
}

/* Unlike those of many_sites, these stacks differ in their functions' names. */
static void many_named_sites(void)
{
    for (long path = 0; path < 65536; path++)
        turn(16, path);
}

static void *turn_for_ever(void *unused)
{
    for (long path = 0; path < LONG_MAX; path++)
        turn(16, path);
    return unused;
}

static void many_sites_in_company(void)
{
    pthread_t other;

    REQUIRE(pthread_create(&other, NULL, turn_for_ever, NULL) == 0);
    many_sites();
}

/* Each new stack is followed by an earlier one, which is often among the latest. */
static void revisited_sites(void)
{
    uint64_t state = 1;

    for (long call = 0; call < 2 * argument(0); call++) {
        uint64_t reach = call % 4 == 1 ? 8 : UINT64_MAX;
        long path = call / 2 - (long)(call % 2 * next_random(&state) % reach % (uint64_t)(call / 2 + 1));

        KEEP(path);
        branch(20, path);
    }
}

/* Holds a list until the exit, and prints the time at which that starts. */
static void hold_list(void)
{
    for (long i = 0; i < argument(0); i++) {
        void **node = malloc(24);

        *node = held[i % COUNT_OF(held)];
        held[i % COUNT_OF(held)] = node;
    }
    printf("%f\n", seconds());
}

static void keep_growing(void)
{
    for (int i = 0; i < 3000; i++) {
        held[i] = unbounded(100000);
        if (i == 9)
            REQUIRE(write(STDOUT_FILENO, "ready\n", 6) == 6);
        usleep(10000);
    }
}

MODES(MODE(every_allocator), MODE(mappings), MODE(failures), MODE(without_steps), MODE(with_steps),
      MODE(peak), MODE(growth), MODE(steady), MODE(threads), MODE(handover), MODE(named), MODE(queries),
      MODE(arena), MODE(all_scopes), MODE(timed_loop), MODE(many_sites), MODE(many_sites_in_company),
      MODE(many_named_sites), MODE(revisited_sites), MODE(hold_list), MODE(keep_growing))
