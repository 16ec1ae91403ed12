/* Does what its input says, under thousands of stacks. Each line is a letter and two numbers:
 *   a PATH SIZE  allocates the next block, under the stack that the path's bits choose
 *   f N 0        frees block N, and with `t` another thread does
 *   l N 0        loses block N
 *   s 0 0        ends a step
 *   q 0 0        prints the live blocks and bytes
 *   w 0 LIMIT    starts to watch the peak, and `e` prints its rise and what took it there
 *   n 0 0        asks for more than there is
 *   c 0 0        forks; the child goes on
 *   k 0 0        is killed */
#include "testing.h"

#include <memprof.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

enum { DEPTH = 17 };

static void *volatile blocks[1 << 17];
static size_t count;

static void turn(int depth, long path, size_t size);

static SITE void left(int depth, long path, size_t size)
{
    turn(depth, path, size);
    KEEP(path);
}

static SITE void right(int depth, long path, size_t size)
{
    turn(depth, path, size);
    KEEP(depth);
}

static SITE void turn(int depth, long path, size_t size)
{
    if (depth)
        (path >> (depth - 1) & 1 ? right : left)(depth - 1, path, size);
    else
        blocks[count++] = calloc(1, size);
    KEEP(size);
}

static void *free_block(void *index)
{
    free(blocks[(long)index]);
    blocks[(long)index] = NULL;
    return NULL;
}

static void free_on_another_thread(long index)
{
    pthread_t thread;

    REQUIRE(pthread_create(&thread, NULL, free_block, (void *)index) == 0 && pthread_join(thread, NULL) == 0);
}

static void print_live(void)
{
    struct memprof_usage usage;

    REQUIRE(memprof_live(MEMPROF_HOST, &usage));
    printf("%llu %llu\n", (unsigned long long)usage.objects, (unsigned long long)usage.bytes);
}

static void print_rise(void)
{
    char lines[256];
    uint64_t rise = memprof_peak_end(MEMPROF_HOST, lines, sizeof lines);

    printf("%llu %s", (unsigned long long)rise, lines);
}

static void go_on_as_child(void)
{
    int status;

    if (fork() > 0)
        _exit(wait(&status) < 0 || status);
}

static SITE void obey(char letter, long number, long size)
{
    if (letter == 'a')
        turn(DEPTH, number, (size_t)size);
    else if (letter == 'f')
        free_block((void *)number);
    else if (letter == 't')
        free_on_another_thread(number);
    else if (letter == 'l')
        blocks[number] = NULL;
    else if (letter == 's')
        memprof_step();
    else if (letter == 'q')
        print_live();
    else if (letter == 'w')
        REQUIRE(memprof_peak_begin(MEMPROF_HOST, (uint64_t)size));
    else if (letter == 'e')
        print_rise();
    else if (letter == 'n')
        REQUIRE(!kept(malloc((size_t)1 << 60)));
    else if (letter == 'c')
        go_on_as_child();
    else
        raise(SIGKILL);
}

int main(void)
{
    static char input[BUFSIZ];
    char line[64];

    setvbuf(stdin, input, _IOFBF, sizeof input);
    setvbuf(stdout, NULL, _IONBF, 0);
    while (fgets(line, sizeof line, stdin)) {
        char *rest;
        long number = strtol(line + 1, &rest, 10);

        obey(*line, number, strtol(rest, NULL, 10));
    }
    return 0;
}
