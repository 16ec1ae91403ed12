/* Allocates under random stacks, and prints each stack as libunwind sees it.
 * Usage: stacks SEED PATHS COUNT makes COUNT blocks, coming back to PATHS random paths in random order.
 * A line is a block's size, then the functions. */
#include "testing.h"

#include <alloca.h>
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>

typedef void step_function(int depth);

static int (*oracle)(void **frames, int room);
static uint64_t state, path_state;
static size_t serial;
static int pending_depth;
static sigjmp_buf escape;

static void descend(int depth);

static SITE void allocate(void)
{
    void *frames[512];
    int count = oracle(frames, COUNT_OF(frames));
    size_t size = 1 + next_random(&state) % 5000;
    Dl_info module;

    serial++;
    free(kept(malloc(size)));
    printf("%zu", size);
#ifdef __aarch64__
    /* There libunwind gives the address before the return address. */
    for (int i = 1; i < count; i++)
        frames[i] = (void *)(((uintptr_t)frames[i] + 3) & ~(uintptr_t)3);
#endif
    for (int i = 1; i < count; i++)
        printf(" %lx", dladdr(frames[i], &module) ? (uintptr_t)frames[i] - (uintptr_t)module.dli_fbase : 0);
    putchar('\n');
}

static SITE void plain(int depth)
{
    descend(depth);
    KEEP(depth);
}

static SITE void large(int depth)
{
    char locals[3000];

    descend(depth);
    KEEP(locals);
}

/* Leaves its area unwritten, so that old return addresses survive in it. */
static SITE void variable(int depth)
{
    void *area = alloca(16 * (next_random(&state) % 8));

    descend(depth);
    KEEP(area);
}

static SITE void realigned(int depth)
{
    _Alignas(64) char locals[64];
    void *area = alloca(16 * (next_random(&state) % 3));

    descend(depth);
    KEEP(locals);
    KEEP(area);
}

static SITE void twice(int depth)
{
    descend(depth / 2);
    descend(depth);
    KEEP(depth);
}

static SITE void with_arguments(int depth, ...)
{
    descend(depth);
    KEEP(depth);
}

#define CALL_IF(number, ...) \
    if (choice == (number))  \
    with_arguments(depth, 1, 2, 3, 4, 5, (number), __VA_ARGS__)
#define FOUR_CALLS(first)                \
    CALL_IF((first), 1);                 \
    CALL_IF((first) + 1, 1, 2, 3);       \
    CALL_IF((first) + 2, 1, 2, 3, 4, 5); \
    CALL_IF((first) + 3, 1, 2, 3, 4, 5, 6, 7)
#define SIXTEEN_CALLS(first) \
    FOUR_CALLS(first);       \
    FOUR_CALLS((first) + 4); \
    FOUR_CALLS((first) + 8); \
    FOUR_CALLS((first) + 12)

/* Each argument that is pushed has a row in its unwind table, which so is long. */
static SITE void many_calls(int depth)
{
    volatile uint64_t choice = next_random(&path_state) % 32;

    SIXTEEN_CALLS(0);
    SIXTEEN_CALLS(16);
    KEEP(depth);
}

static int compare(const void *a, const void *b)
{
    descend(pending_depth);
    return a != b;
}

static SITE void through_libc(int depth)
{
    pending_depth = depth;
    qsort((int[]){1, 2}, 2, sizeof(int), compare);
    KEEP(depth);
}

static void on_signal(int number)
{
    descend(pending_depth);
    KEEP(number);
}

static SITE void through_signal(int depth)
{
    pending_depth = depth;
    raise(SIGUSR1);
    KEEP(depth);
}

static SITE void descend(int depth)
{
    static step_function *const steps[] = {plain,    plain,     large, variable,     variable,
                                           variable, realigned, twice, through_libc, many_calls};
    uint64_t choice = next_random(&path_state);

    if (depth && choice % 97 == 0)
        through_signal(depth - 1);
    else if (depth)
        steps[choice % COUNT_OF(steps)](depth - 1);
    else
        allocate();
    if (choice % 211 == 0)
        siglongjmp(escape, 1);
}

int main(int argc, char **argv)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW);

    REQUIRE(argc == 4 && library);
    oracle = dlsym(library, "unw_backtrace");
    state = strtoull(argv[1], NULL, 10);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_NODEFER}, NULL);
    sigsetjmp(escape, 1);
    while (serial < strtoull(argv[3], NULL, 10)) {
        path_state = next_random(&state) % strtoull(argv[2], NULL, 10) * 7919 + strtoull(argv[1], NULL, 10);
        descend((int)(next_random(&path_state) % 12));
    }
    return 0;
}
