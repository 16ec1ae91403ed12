/* Mappings, threads and pools whose resident or held bytes follow from this file. */
#include "testing.h"

#include <fcntl.h>
#include <memprof.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#define MIB ((size_t)1 << 20)
enum { STEPS = 40, READ_WRITE = PROT_READ | PROT_WRITE };

static void *volatile held[1024];

static char *fill(void *memory, size_t bytes)
{
    REQUIRE(memory && memory != MAP_FAILED);
    return kept(memset(memory, 1, bytes));
}

static SITE char *map(void *at, size_t bytes, int protection)
{
    /* With huge pages, a touch would make more resident than the arithmetic says. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    return kept(mmap(at, bytes, protection,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (at ? MAP_FIXED : 0), -1, 0));
}

static SITE void commit_by_mapping(char *at)
{
    fill(map(at, 2 * MIB, READ_WRITE), 2 * MIB);
}

/* With the argument 1, each step gives its 2 MiB back. */
static void fixed_commits(void)
{
    char *arena = map(NULL, 1024 * MIB, PROT_NONE);

    for (size_t step = 0; step < STEPS; step++) {
        commit_by_mapping(arena + step * 2 * MIB);
        if (argument(0))
            map(arena + step * 2 * MIB, 2 * MIB, PROT_NONE);
        memprof_step();
    }
}

/* With the argument 1, it writes to the pages again. */
static void lazily_freed(void)
{
    for (int step = 0; step < STEPS; step++) {
        char *region = fill(map(NULL, MIB, READ_WRITE), MIB);

        REQUIRE(madvise(region, MIB, MADV_FREE) == 0);
        if (argument(0))
            fill(region, MIB);
        memprof_step();
    }
}

static void moving_break(void)
{
    for (int step = 0; step < STEPS; step++) {
        fill(sbrk(3 * MIB), 3 * MIB);
        sbrk(-(intptr_t)MIB);
        memprof_step();
    }
}

/* 96 MiB is resident at once, though no call sees more than one. */
static void many_small(void)
{
    for (int i = 0; i < 96; i++)
        held[i] = map(NULL, 2 * MIB, READ_WRITE);
    for (int i = 0; i < 96; i++)
        fill(held[i], MIB);
    for (int i = 0; i < 96; i++)
        munmap(held[i], 2 * MIB);
}

/* 40 MiB of a mapping and 30 MiB of heap overlap, and the heap goes first. */
static void heap_on_mapping(void)
{
    char *region = fill(map(NULL, 256 * MIB, READ_WRITE), 40 * MIB);

    free(fill(malloc(30 * MIB), 30 * MIB));
    munmap(region, 256 * MIB);
}

static void zero_device(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    fill(mmap(NULL, 64 * MIB, READ_WRITE, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0), 24 * MIB);
}

/* Pages that were lazily freed are used again while others are resident, and those others go first. */
static void lazily_reused(void)
{
    char *first = fill(map(NULL, 40 * MIB, READ_WRITE), 40 * MIB);

    REQUIRE(madvise(first, 40 * MIB, MADV_FREE) == 0);

    char *second = fill(map(NULL, 30 * MIB, READ_WRITE), 30 * MIB);

    memprof_step();
    fill(first, 40 * MIB);
    munmap(second, 30 * MIB);
    munmap(first, 40 * MIB);
}

/* A reservation is reset as a whole, with only its middle in use. */
static void reset_arena(void)
{
    char *arena = map(NULL, 256 * MIB, PROT_NONE);

    fill(map(arena + 64 * MIB, 32 * MIB, READ_WRITE), 28 * MIB);
    map(arena, 256 * MIB, PROT_NONE);
}

static void moved_away(void)
{
    char *source = fill(map(NULL, 32 * MIB, READ_WRITE), 32 * MIB);

    memprof_step();
    held[0] = mremap(source, 32 * MIB, 32 * MIB, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    REQUIRE(held[0] != MAP_FAILED);
    memprof_step();
}

static void grown_by_pages(void)
{
    enum { PAGE = 1 << 16 };
    char *region = fill(map(NULL, PAGE, READ_WRITE), PAGE);

    for (size_t size = PAGE; size < 48 * MIB; size += PAGE) {
        region = mremap(region, size, size + PAGE, MREMAP_MAYMOVE);
        fill(region + size, PAGE);
    }
    munmap(region, 48 * MIB);
}

static void vast(void)
{
    size_t size = (size_t)1 << 40;
    char *region = map(NULL, size, READ_WRITE);

    fill(region + size / 2, 36 * MIB);
    munmap(region, size);
}

/* It has no steps of its own, and never calls malloc. */
static void maps_slowly(void)
{
    for (int i = 0; i < 2 * STEPS; i++) {
        fill(map(NULL, MIB, READ_WRITE), MIB);
        usleep(12000);
    }
}

/* The block is 64 MiB when it is freed. With the argument 1, realloc has grown it to that. */
static void one_large_block(void)
{
    char *block = NULL;

    for (size_t size = argument(0) ? 4 * MIB : 64 * MIB; size <= 64 * MIB; size *= 2)
        block = fill(realloc(block, size), size);
    free(block);
}

static char *volatile reserved;

static void commit_on_fault(int number, siginfo_t *fault, void *context)
{
    (void)number, (void)context;
    REQUIRE(mprotect(reserved + (size_t)((char *)fault->si_addr - reserved) / MIB * MIB, MIB, READ_WRITE) ==
            0);
}

static void faults(void)
{
    size_t size = (size_t)sysconf(_SC_MINSIGSTKSZ) + 4096;
    char *stack = map(NULL, MIB, PROT_NONE) + 65536;

    REQUIRE(mprotect(stack, size, READ_WRITE) == 0 && sigaltstack(&(stack_t){stack, 0, size}, NULL) == 0);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = commit_on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    reserved = map(NULL, 64 * MIB, PROT_NONE);
    fill(reserved, 20 * MIB);
}

/* Touches, gives back and unmaps at random, and prints how many bytes are resident by its own count. */
static void at_random(void)
{
    enum { UNIT = 1 << 16, UNITS = 1024 };
    static enum { UNTOUCHED, TOUCHED, GONE } state[UNITS];
    char *region = map(NULL, (size_t)UNITS * UNIT, READ_WRITE);
    uint64_t seed = (uint64_t)argument(0);
    size_t touched = 0;

    for (int round = 0; round < 3000; round++) {
        size_t unit = next_random(&seed) % UNITS;
        uint64_t choice = next_random(&seed) % 16;

        if (state[unit] == GONE)
            continue;
        state[unit] = choice < 11 ? TOUCHED : choice < 15 ? UNTOUCHED : GONE;
        if (state[unit] == TOUCHED)
            fill(region + unit * UNIT, UNIT);
        else
            REQUIRE((state[unit] == GONE ? munmap(region + unit * UNIT, UNIT)
                                         : madvise(region + unit * UNIT, UNIT, MADV_DONTNEED)) == 0);
    }
    for (size_t unit = 0; unit < UNITS; unit++)
        touched += state[unit] == TOUCHED;
    printf("%zu\n", touched * UNIT);
}

static void *finish(void *unused)
{
    return unused;
}

static void *detach_self(void *unused)
{
    REQUIRE(pthread_detach(pthread_self()) == 0);
    return unused;
}

static void *join_many(void *unused)
{
    struct timespec far = {time(NULL) + 600, 0};

    for (int i = 0; i < 500; i++) {
        pthread_t thread;

        REQUIRE(pthread_create(&thread, NULL, i % 5 ? finish : detach_self, NULL) == 0);
        if (i % 5 == 1)
            while (pthread_tryjoin_np(thread, NULL))
                sched_yield();
        if (i % 5 == 2)
            REQUIRE(pthread_timedjoin_np(thread, NULL, &far) == 0);
        if (i % 5 == 3)
            REQUIRE(pthread_clockjoin_np(thread, NULL, CLOCK_REALTIME, &far) == 0);
        if (i % 5 == 4)
            REQUIRE(pthread_detach(thread) == 0);
    }
    return unused;
}

/* Ids pass from one starter's threads to another's. */
static void racing_joins(void)
{
    pthread_t starters[4];

    for (size_t i = 0; i < COUNT_OF(starters); i++)
        REQUIRE(pthread_create(&starters[i], NULL, join_many, NULL) == 0);
    for (size_t i = 0; i < COUNT_OF(starters); i++)
        REQUIRE(pthread_join(starters[i], NULL) == 0);
    usleep(50000);
}

static SITE void *small_piece(void)
{
    return kept(malloc(100));
}

static SITE void *large_block(size_t bytes)
{
    return kept(malloc(bytes));
}

/* 10 MB of small blocks come and go with no other call, and then a higher peak. */
static void small_spike(void)
{
    static void *pieces[100000];

    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        pieces[i] = small_piece();
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        free(pieces[i]);
    free(large_block(32 * MIB));
}

/* Keeps as many MiB as the first argument says, and churns as many as the second. */
static void keeps_and_churns(void)
{
    held[0] = large_block(8 * MIB);
    for (long i = 0; i < argument(0) * 1024 / 100; i++)
        held[1 + i] = kept(malloc(100 << 10));
    for (long i = 0; i < argument(1) * 10486; i++)
        free(small_piece());
}

/* Touches a new page of one mapping in every so many steps, as the argument says. */
static void creeping_pages(void)
{
    char *arena = map(NULL, MIB, READ_WRITE);

    for (long step = 0; step < STEPS; step++) {
        fill(arena, (size_t)(1 + step / argument(0)) * 4096);
        memprof_step();
    }
}

/* A runtime's address space: 100 GiB reserved and 10,000 mappings, under as many steps of work as the
 * argument says. */
static void large_space(void)
{
    enum { MAPPINGS = 10000, SIZE = 1 << 16 };
    static char *mappings[MAPPINGS];
    char *space = map(NULL, (size_t)100 << 30, PROT_NONE);
    uint64_t state = 1;

    for (size_t i = 0; i < MAPPINGS; i++)
        mappings[i] = fill(map(space + i * 8 * MIB, SIZE, READ_WRITE), SIZE / 4);
    for (int step = 0; step < argument(0); step++) {
        for (int i = 0; i < 60000; i++)
            mappings[next_random(&state) % MAPPINGS][i % (SIZE / 4)]++;
        memprof_step();
    }
}

/* 16 MiB of heap, then 4,000 mappings with 32 KiB resident in each. After a step, the first argument is the
 * MiB of heap to add, and the second the KiB in each mapping. */
static void crowded_space(void)
{
    enum { MAPPINGS = 4000, SIZE = 1 << 16 };
    char *space = map(NULL, MAPPINGS * MIB, PROT_NONE);

    held[0] = fill(malloc(16 * MIB), 16 * MIB);
    free(fill(malloc(MIB), MIB));
    for (size_t i = 0; i < MAPPINGS; i++)
        fill(map(space + i * MIB, SIZE, READ_WRITE), SIZE / 2);
    memprof_step();
    for (long i = 1; i <= argument(0); i++)
        held[i] = fill(malloc(MIB), MIB);
    for (size_t i = 0; i < MAPPINGS; i++)
        fill(space + i * MIB, SIZE / 2 + (size_t)argument(1) * 1024);
}

/* Among 10,000 mappings, one takes the first argument's KiB in each of 12 steps, and the second's after them.
 */
static void creeping_in_crowd(void)
{
    char *space = map(NULL, 1024 * MIB, PROT_NONE);
    char *arena = map(NULL, 8 * MIB, READ_WRITE);

    held[0] = fill(malloc(16 * MIB), 16 * MIB);
    free(fill(malloc(MIB), MIB));
    for (size_t i = 0; i < 10000; i++)
        fill(map(space + i * 16384, 8192, READ_WRITE), 4096);
    for (size_t step = 1; step <= 12; step++) {
        fill(arena, step * (size_t)argument(0) * 1024);
        memprof_step();
    }
    fill(arena, (size_t)(12 * argument(0) + argument(1)) * 1024);
}

MODES(MODE(large_space), MODE(creeping_in_crowd), MODE(crowded_space), MODE(fixed_commits),
      MODE(lazily_freed), MODE(moving_break), MODE(many_small), MODE(heap_on_mapping), MODE(faults),
      MODE(at_random), MODE(racing_joins), MODE(small_spike), MODE(keeps_and_churns), MODE(zero_device),
      MODE(lazily_reused), MODE(reset_arena), MODE(moved_away), MODE(grown_by_pages), MODE(vast),
      MODE(maps_slowly), MODE(one_large_block), MODE(creeping_pages))
