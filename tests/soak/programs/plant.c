/* A preload that plants growth in any program: its thread keeps another 4 KiB every 10 ms. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile newest;

static void *planted_growth(void *unused)
{
    for (;; usleep(10000)) {
        void **block = malloc(4096);

        *block = newest;
        newest = block;
    }
    return unused;
}

__attribute__((constructor)) static void start(void)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, planted_growth, NULL) == 0)
        pthread_detach(thread);
}
