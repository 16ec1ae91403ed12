/* What the test programs share. Each takes a mode as its first argument. */
#ifndef TESTING_H
#define TESTING_H

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SITE __attribute__((noinline))
/* Keeps an allocation from being optimised away, or a call from becoming a jump. */
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "FAILED: line %d: %s\n", __LINE__, #condition), _exit(1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct mode {
    const char *name;
    void (*run)(void);
};
#define MODE(name)  \
    {               \
#name, name \
    }

/* What follows the mode. */
static char **arguments;

static inline long argument(int index)
{
    return strtol(arguments[index], NULL, 10);
}

static inline int run_mode(char **argv, const struct mode *modes, size_t count)
{
    for (size_t i = 0; argv[1] && i < count; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            arguments = argv + 2;
            modes[i].run();
            return 0;
        }
    }
    fputs("unknown mode\n", stderr);
    return 2;
}

#define MODES(...)                                                    \
    int main(int argc, char **argv)                                   \
    {                                                                 \
        static const struct mode modes[] = {__VA_ARGS__};             \
        return argc > 1 ? run_mode(argv, modes, COUNT_OF(modes)) : 2; \
    }

static inline __attribute__((always_inline)) void *kept(void *block)
{
    KEEP(block);
    return block;
}

static inline uint64_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
    return *state >> 33;
}

/* Overwrites dead frames, so that no stale copy makes a lost block look reachable. */
static SITE __attribute__((unused)) void wipe_stack(void)
{
    char pad[16384] = {0};
    KEEP(pad);
}

static inline long micros_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Runs `routine` on four threads at once. */
static inline void on_four_threads(void *(*routine)(void *))
{
    pthread_t threads[4];

    for (size_t i = 0; i < COUNT_OF(threads); i++)
        REQUIRE(pthread_create(&threads[i], NULL, routine, NULL) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
}

#endif
