/* Programs whose memory has different holders at different moments.
 *
 *   moments MODE
 *
 * test_moments.py describes the modes. With -DON_DEVICE, and -lOpenCL, every block is an OpenCL buffer.
 * Each holder is a function that allocates in a scope of its own name. No block is written to, so
 * that a large one can come and go quickly. A line "NAME MICROSECONDS" says when something happened,
 * counted from the start of the process's own code. */
#include <memprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

#ifdef ON_DEVICE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

static cl_context context;

static void prepare(void)
{
    cl_platform_id platform;
    cl_device_id device;

    if (clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        exit(2);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
}

static void *take(size_t bytes)
{
    return clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
}

static void give(void *block)
{
    clReleaseMemObject(block);
}
#else
static void prepare(void)
{
}

static void *take(size_t bytes)
{
    return malloc(bytes);
}

static void give(void *block)
{
    free(block);
}
#endif

#define HOLDER(name)                                       \
    __attribute__((noipa)) static void *name(size_t bytes) \
    {                                                      \
        MEMPROF_OP(#name);                                 \
        void *block = take(bytes);                         \
        if (!block)                                        \
            exit(2);                                       \
        return block;                                      \
    }

HOLDER(settings)
HOLDER(parse)
HOLDER(solve)
HOLDER(render)
HOLDER(decode)
HOLDER(assemble)
HOLDER(scratch)
HOLDER(history)
HOLDER(backlog)

static long started;

static long micros(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void mark(const char *name)
{
    char line[64];

    if (write(STDOUT_FILENO, line, (size_t)sprintf(line, "%s %ld\n", name, micros() - started)) < 0)
        exit(2);
}

/* Holds a block for ten steps of 60 ms, and marks their middle. */
static void phase(const char *name, void *block)
{
    for (int step = 1; step <= 10; step++) {
        usleep(60000);
        memprof_step();
        if (step == 5)
            mark(name);
    }
    give(block);
}

static void phases(void)
{
    void *throughout = settings(2 * MIB);

    phase("parse", parse(24 * MIB));
    phase("solve", solve(40 * MIB));
    phase("render", render(12 * MIB));
    give(throughout);
}

/* With no steps, and no call in the middle of either stay. */
static void quiet(void)
{
    void *first = parse(24 * MIB);

    usleep(300000);
    mark("parse");
    usleep(300000);
    give(first);

    void *second = render(12 * MIB);
    usleep(300000);
    mark("render");
    usleep(300000);
    give(second);
}

static void spike(void)
{
    void *throughout = settings(8 * MIB);

    usleep(400000);
    void *brief = decode(64 * MIB);
    mark("decode");
    usleep(5000);
    give(brief);
    usleep(400000);

    void *highest = assemble(128 * MIB);
    for (int ripple = 0; ripple < 100; ripple++) {
        void *small = scratch(256 * KIB);

        usleep(2000);
        give(small);
        usleep(2000);
    }
    give(highest);
    usleep(200000);
    give(throughout);
}

static void drift(void)
{
    enum { STEPS = 40, POOL = 8 };
    void *gained[STEPS], *waiting[STEPS], *pool[POOL] = {0};

    for (int i = 0; i < STEPS; i++)
        waiting[i] = backlog(128 * KIB);
    for (int step = 0; step < STEPS; step++) {
        gained[step] = history(512 * KIB);
        give(waiting[step]);
#pragma GCC unroll 1
        for (int i = 0; i < POOL; i++) {
            if (pool[i])
                give(pool[i]);
            pool[i] = scratch(4 * MIB);
        }
        usleep(2000);
        memprof_step();
    }
    for (int i = 0; i < STEPS; i++)
        give(gained[i]);
    for (int i = 0; i < POOL; i++)
        give(pool[i]);
}

/* Each depth is a site of its own. */
__attribute__((noipa)) static void *scratch_at_depth(int depth, size_t bytes)
{
    void *volatile block = depth ? scratch_at_depth(depth - 1, bytes) : scratch(bytes);

    return block;
}

static void long_run(void)
{
    enum { STEPS = 100000, SITES = 200 };
    static void *gained[STEPS], *churned[SITES];
    void *middle = NULL;

    for (int step = 1; step <= STEPS; step++) {
        int site = step % SITES;

        gained[step - 1] = history(256);
        if (churned[site])
            give(churned[site]);
        churned[site] = scratch_at_depth(site, 16 + (size_t)step % 61);
        if (step == 40000)
            middle = solve(32 * MIB);
        if (step == 60000)
            give(middle);
        memprof_step();
    }
    for (int i = 0; i < STEPS; i++)
        give(gained[i]);
    for (int i = 0; i < SITES; i++)
        give(churned[i]);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {
        {"phases", phases}, {"quiet", quiet}, {"spike", spike}, {"drift", drift}, {"long", long_run}};

    started = micros();
    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++) {
        if (!strcmp(modes[i].name, argv[1])) {
            prepare();
            modes[i].run();
            return 0;
        }
    }
    fputs("usage: moments MODE\n", stderr);
    return 2;
}
