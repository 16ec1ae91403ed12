/* THREADS threads each allocate under the same 10,000 stacks. Prints the size that the ledger then has. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { STACKS = 10000, DEPTH = 14, MOST_THREADS = 64 };

static pthread_barrier_t all_done;
static void *volatile block;

__attribute__((noinline)) static void descend(int depth, int path)
{
    if (!depth) {
        void *own = malloc(16);

        block = own;
        free(own);
    } else if (path >> (depth - 1) & 1) {
        descend(depth - 1, path);
        __asm__ volatile("nop");
    } else {
        descend(depth - 1, path);
    }
    __asm__ volatile("");
}

static void *visit_all(void *unused)
{
    for (int path = 0; path < STACKS; path++)
        descend(DEPTH, path);
    pthread_barrier_wait(&all_done);
    return unused;
}

int main(int argc, char **argv)
{
    unsigned count = argc == 2 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    pthread_t threads[MOST_THREADS];
    struct stat ledger;

    if (count > MOST_THREADS || pthread_barrier_init(&all_done, NULL, count))
        return 2;
    for (unsigned i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, visit_all, NULL);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    return stat("run_meta.pb.live", &ledger) || printf("%lld\n", (long long)ledger.st_size) < 0;
}
