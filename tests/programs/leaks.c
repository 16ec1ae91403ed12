/* Lost and reachable blocks. Each mode but `clean` loses some; valgrind says how much. */
#include "testing.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/mman.h>

struct node {
    struct node *next;
    char payload[32];
};

static void *volatile global;
static __thread void *volatile in_tls;
static sem_t ready;

static SITE void *chain(int length, int closed)
{
    struct node *first = calloc(1, sizeof *first);
    struct node *last = first;

    while (--length)
        last = last->next = calloc(1, sizeof *last);
    last->next = closed ? first : NULL;
    return kept(first);
}

static SITE void lose(size_t size)
{
    KEEP(calloc(1, size));
}

static void list(void)
{
    chain(5, 0);
    global = chain(3, 0);
}

static void cycle(void)
{
    chain(4, 1);
    chain(1, 1);
    global = chain(3, 1);
}

static void interior(void)
{
    static char *volatile inside[4];
    static const size_t sizes[] = {24, 300, 5000, 1 << 20};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        // NOLINTNEXTLINE(bugprone-misplaced-pointer-arithmetic-in-alloc): the case under test
        inside[i] = (char *)calloc(1, sizes[i]) + sizes[i] - 1;
        lose(sizes[i]);
    }
    KEEP(inside);
}

/* The last block borders glibc's top chunk, whose header lies inside it. */
static void last_block(void)
{
    lose(24);
}

/* glibc remembers where it last split a chunk, even once the halves are one block again. */
static void last_split(void)
{
    enum { SMALL = 200, LARGE = 5000, THREAD_CACHE_SLOTS = 7 };
    void *cached[THREAD_CACHE_SLOTS];

    for (size_t i = 0; i < COUNT_OF(cached); i++)
        cached[i] = kept(malloc(SMALL));

    void *whole = kept(malloc(LARGE));

    global = malloc(LARGE); /* keeps `whole` apart from the top chunk */
    free(whole);

    void *part = kept(malloc(SMALL));

    for (size_t i = 0; i < COUNT_OF(cached); i++)
        free(cached[i]);
    free(part);
    lose(LARGE);
}

static void own_mapping(void)
{
    void **reserved = mmap(NULL, (size_t)1 << 32, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    REQUIRE(mprotect(reserved, 1 << 24, PROT_READ | PROT_WRITE) == 0);
    reserved[1 << 20] = chain(2, 0);
    lose(11);
}

static void *hold_and_wait(void *unused)
{
    void *on_stack = chain(2, 0);
    struct epoll_event event;
    int poller = epoll_create1(0);

    in_tls = chain(2, 0);
    lose(77);
    wipe_stack();
    sem_post(&ready);
    epoll_wait(poller, &event, 1, -1);
    REQUIRE(!"the scan interrupted a system call");
    KEEP(on_stack);
    return unused;
}

static void *hold_and_spin(void *unused)
{
    void *in_register = calloc(1, 99);

    wipe_stack();
    sem_post(&ready);
    for (;;)
        KEEP(in_register);
    return unused;
}

static void running_threads(void)
{
    pthread_t thread;

    in_tls = chain(2, 0);
    sem_init(&ready, 0, 0);
    REQUIRE(pthread_create(&thread, NULL, hold_and_wait, NULL) == 0);
    REQUIRE(pthread_create(&thread, NULL, hold_and_spin, NULL) == 0);
    sem_wait(&ready);
    sem_wait(&ready);
    usleep(20000);
}

/* Has so many blocks that the scan can be caught at work. */
static void long_scan(void)
{
    global = chain(3000000, 0);
    running_threads();
    lose(13);
}

enum { SIEVED_ROUNDS = 200, REPEATS = 100000 };
/* All stay in the brk heap: a stale address of the linker's may lie in a block that has its own mapping. */
static const size_t sieved_sizes[] = {8, 24, 255, 256, 1000, 4095, 4096, 70000, 100000};

/* Before any pointer in `rest` is followed, the scan has met far more that lead to a marked block. */
struct sieve {
    void *repeats[REPEATS];
    void *rest;
};

static SITE void *sieve_before(void *rest)
{
    struct sieve *sieve = malloc(sizeof *sieve);

    for (size_t i = 0; i < REPEATS; i++)
        sieve->repeats[i] = sieve;
    sieve->rest = rest;
    return kept(sieve);
}

/* A list with one block of each size. Each is held only by a pointer to its start, middle or last byte. */
static SITE void *list_of_sizes(size_t halves)
{
    char *next = NULL;

    for (size_t i = 0; i < COUNT_OF(sieved_sizes); i++) {
        char **block = calloc(1, sieved_sizes[i]);

        *block = next;
        next = (char *)block + (sieved_sizes[i] - 1) * halves / 2;
    }
    return kept(next);
}

/* Reachable and lost lists lie side by side. The scan's filter is in use by the time it meets either. */
static void many_repeats(void)
{
    void **held = calloc(SIEVED_ROUNDS, sizeof *held);

    for (size_t i = 0; i < SIEVED_ROUNDS; i++) {
        held[i] = list_of_sizes(i % 3);
        list_of_sizes(i % 3);
    }
    global = sieve_before(held);
    wipe_stack();
}

static void exit_with_locals(void)
{
    void *volatile local = chain(2, 0);

    lose(13);
    KEEP(&local);
    exit(0);
}

static void *late;

__attribute__((destructor)) static void free_late(void)
{
    free((void *)~(uintptr_t)(late ? late : (void *)~(uintptr_t)0));
}

static void *grow_forever(void *unused)
{
    void **volatile items = NULL;

    for (size_t i = 0;; i++) {
        items = realloc(items, (i % 2000 + 1) * sizeof *items);
        if (i)
            free(items[0]);
        items[0] = malloc(50);
    }
    return unused;
}

/* A block that only a destructor can find, and threads that are in mid-realloc at the exit. */
static void clean(void)
{
    pthread_t thread;

    late = (void *)~(uintptr_t)malloc(31);
    putenv(strdup("PATH=/replaced"));
    // NOLINTNEXTLINE(bugprone-misplaced-pointer-arithmetic-in-alloc): the case under test
    global = (char *)calloc(1, 8) + 8; /* as new T[0] gives */
    for (int i = 0; i < 4; i++)
        REQUIRE(pthread_create(&thread, NULL, grow_forever, NULL) == 0);
    usleep(10000);
}

MODES(MODE(list), MODE(cycle), MODE(interior), MODE(last_block), MODE(last_split), MODE(own_mapping),
      MODE(running_threads), MODE(exit_with_locals), MODE(clean), MODE(long_scan), MODE(many_repeats))
