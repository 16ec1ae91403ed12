/* Programs whose resident memory differs from what they have allocated.
 *
 *   resident MODE [FILE]
 *
 * test_resident.py describes the modes. Each process prints, as its last act, one line of JSON with its pid
 * and the kernel's figures for it, in bytes. What a mode keeps is reachable, and is held until the exit. */
#define _GNU_SOURCE 1
#include <fcntl.h>
#include <memprof.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#define SITE __attribute__((noinline))
#define MIB ((size_t)1 << 20)
#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), exit(2)))

enum { STEPS = 40, SMALL_BLOCKS = 100000, READ_WRITE = PROT_READ | PROT_WRITE };

static void *volatile kept[SMALL_BLOCKS];
static const char *file_name;

/* The number after `key` in a file of /proc. It allocates nothing. */
static long figure(const char *path, const char *key)
{
    char text[8192] = "";
    int file = open(path, O_RDONLY);

    REQUIRE(file >= 0 && read(file, text, sizeof text - 1) > 0 && strstr(text, key));
    close(file);
    return atol(strstr(text, key) + strlen(key));
}

static long status(const char *key)
{
    return figure("/proc/self/status", key);
}

static void print_figures(const char *role)
{
    long private = figure("/proc/self/smaps_rollup", "Private_Clean:") +
                   figure("/proc/self/smaps_rollup", "Private_Dirty:");

    dprintf(STDOUT_FILENO,
            "{\"role\": \"%s\", \"pid\": %d, \"rss\": %ld, \"peak\": %ld, \"anonymous\": %ld, \"file\": %ld, "
            "\"shared\": %ld, \"private\": %ld}\n",
            role, getpid(), status("VmRSS:") << 10, status("VmHWM:") << 10, status("RssAnon:") << 10,
            status("RssFile:") << 10, status("RssShmem:") << 10, private << 10);
}

static void *fill(void *memory, size_t bytes)
{
    REQUIRE(memory && memory != MAP_FAILED);
    memset(memory, 1, bytes);
    __asm__ volatile("" : : "r"(memory) : "memory");
    return memory;
}

SITE static char *map_region(size_t bytes, int protection, int sharing)
{
    char *region = mmap(NULL, bytes, protection, sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    REQUIRE(region != MAP_FAILED);
    return region;
}

static void fragmented(void)
{
    for (int i = 0; i < SMALL_BLOCKS; i++)
        kept[i] = fill(malloc(1000), 1000);
    for (int i = 0; i < SMALL_BLOCKS; i++)
        if (i % 100 != 99)
            free(kept[i]);
}

static void untouched_heap(void)
{
    kept[0] = fill(malloc(512 * MIB), 32 * MIB);
}

SITE static void *map_frame(size_t bytes)
{
    int file = memfd_create("frame", 0);

    REQUIRE(file >= 0 && ftruncate(file, (off_t)bytes) == 0);
    void *frame = fill(mmap(NULL, bytes, READ_WRITE, MAP_SHARED, file, 0), bytes);
    close(file);
    return frame;
}

static void memfd_frames(void)
{
    for (int step = 0; step < STEPS; step++) {
        kept[step] = map_frame(2 * MIB);
        memprof_step();
    }
}

static void shared_kinds(void)
{
    int segment = shmget(IPC_PRIVATE, 24 * MIB, 0600);

    REQUIRE(segment >= 0);
    void *attached = shmat(segment, NULL, 0);
    REQUIRE(shmctl(segment, IPC_RMID, NULL) == 0);
    kept[0] = fill(attached, 24 * MIB);
    kept[1] = fill(map_region(40 * MIB, READ_WRITE, MAP_SHARED), 40 * MIB);
}

static void read_file(void)
{
    int file = open(file_name, O_RDONLY);
    off_t size = lseek(file, 0, SEEK_END);
    const volatile char *contents = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, file, 0);

    REQUIRE(contents != MAP_FAILED);
    kept[0] = fill(malloc(MIB), MIB);
    for (off_t offset = 0; offset < size; offset += 4096)
        (void)contents[offset];
}

SITE static void commit_pages(char *pages, size_t bytes)
{
    REQUIRE(mprotect(pages, bytes, READ_WRITE) == 0);
    fill(pages, bytes);
}

static void reserve_and_commit(void)
{
    char *arena = kept[0] = map_region(1024 * MIB, PROT_NONE, MAP_PRIVATE);

    for (size_t step = 0; step < STEPS; step++) {
        commit_pages(arena + step * 2 * MIB, 2 * MIB);
        memprof_step();
    }
}

static void given_back(void)
{
    for (int step = 0; step < STEPS; step++) {
        kept[step] = fill(map_region(8 * MIB, READ_WRITE, MAP_PRIVATE), 8 * MIB);
        REQUIRE(madvise(kept[step], 8 * MIB, MADV_DONTNEED) == 0);
        memprof_step();
    }
}

static void sparse(void)
{
    char *table = kept[0] = map_region(1024 * MIB, READ_WRITE, MAP_PRIVATE);

    for (size_t piece = 0; piece < 16; piece++)
        fill(table + piece * 64 * MIB, MIB / 4);
}

static void touched_by_steps(void)
{
    char *journal = kept[0] = map_region(256 * MIB, READ_WRITE, MAP_PRIVATE);

    for (size_t step = 0; step < STEPS; step++) {
        fill(journal + step * 2 * MIB, 2 * MIB);
        memprof_step();
    }
}

static void passing_peak(void)
{
    char *scratch = fill(map_region(96 * MIB, READ_WRITE, MAP_PRIVATE), 96 * MIB);

    usleep(200000);
    REQUIRE(munmap(scratch, 96 * MIB) == 0);
    kept[0] = fill(malloc(16 * MIB), 16 * MIB);
}

static void *finish(void *unused)
{
    return unused;
}

static void *stay(void *barrier)
{
    char frame[4 * MIB];

    fill(frame, sizeof frame);
    pthread_barrier_wait(barrier);
    for (;;)
        pause();
    return NULL;
}

SITE static pthread_t start_worker(void *(*work)(void *), void *argument, int detach_state)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 * MIB);
    pthread_attr_setdetachstate(&attributes, detach_state);
    REQUIRE(pthread_create(&thread, &attributes, work, argument) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

static void await_thread_count(long count)
{
    while (status("Threads:") > count)
        usleep(1000);
}

static void unjoined(void)
{
    long before = status("Threads:");

    for (int i = 0; i < 40; i++)
        start_worker(finish, NULL, PTHREAD_CREATE_JOINABLE);
    await_thread_count(before);
}

static void deep_stacks(void)
{
    static pthread_barrier_t all_deep;

    pthread_barrier_init(&all_deep, NULL, 8 + 1);
    for (int i = 0; i < 8; i++)
        start_worker(stay, &all_deep, PTHREAD_CREATE_JOINABLE);
    pthread_barrier_wait(&all_deep);
}

static void tidy_threads(void)
{
    long before = status("Threads:");

    for (int i = 0; i < 10; i++) {
        pthread_join(start_worker(finish, NULL, PTHREAD_CREATE_JOINABLE), NULL);
        pthread_detach(start_worker(finish, NULL, PTHREAD_CREATE_JOINABLE));
        start_worker(finish, NULL, PTHREAD_CREATE_DETACHED);
    }
    await_thread_count(before);
    deep_stacks();
}

static void workers(void)
{
    char *model = kept[0] = fill(malloc(96 * MIB), 96 * MIB);

    for (int worker = 0; worker < 3; worker++) {
        pid_t child = fork();

        REQUIRE(child >= 0);
        if (child == 0) {
            kept[1] = fill(malloc(4096), 4096);
            fill(model, worker == 1 ? 48 * MIB : 0);
            print_figures(worker == 1 ? "writer" : "reader");
            exit(0);
        }
    }
    while (wait(NULL) > 0)
        continue;
}

#define MODE(function) #function, function

static const struct {
    const char *name;
    void (*run)(void);
} modes[] = {
    {MODE(fragmented)},   {MODE(untouched_heap)}, {MODE(memfd_frames)},
    {MODE(shared_kinds)}, {MODE(read_file)},      {MODE(reserve_and_commit)},
    {MODE(given_back)},   {MODE(sparse)},         {MODE(touched_by_steps)},
    {MODE(passing_peak)}, {MODE(unjoined)},       {MODE(deep_stacks)},
    {MODE(tidy_threads)}, {MODE(workers)},
};

int main(int argc, char **argv)
{
    /* With huge pages, a touch would make more resident than the arithmetic says. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (!strcmp(modes[i].name, argv[1])) {
            file_name = argv[2];
            modes[i].run();
            print_figures("main");
            return 0;
        }
    }
    fputs("usage: resident MODE [FILE]\n", stderr);
    return 2;
}
