/* cuda MODE [ARGUMENT]: programs for CUDA's driver API. It is linked with the driver if LINKED is defined.
 * Else DOOR in the environment is "dlsym", or the version and flags to give cuGetProcAddress. */
#include "../../faults/device/modes.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>

typedef int function(uint64_t, ...);

#ifdef LINKED
#define FIND(family, suffix)            \
    ({                                  \
        extern function family##suffix; \
        &family##suffix;                \
    })
#else
#define FIND(family, suffix) find(#family, #family #suffix)

static function *find(const char *family, const char *symbol)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    function *look_up = dlsym(driver, "cuGetProcAddress");
    function *found = NULL;
    char *flags;
    long version = strtol(getenv("DOOR") ?: "", &flags, 10);

    if (!version)
        return dlsym(driver, symbol);
    /* As cudart does, it asks the look-up for itself. */
    NEED(!look_up((uint64_t) "cuGetProcAddress", &look_up, 12000, 0UL));
    NEED(!look_up((uint64_t)family, &found, (int)version, strtoul(flags, NULL, 10), NULL));
    return found;
}
#endif

#define TRY(family, suffix, ...) FIND(family, suffix)((uint64_t)__VA_ARGS__)
#define CU(...) NEED(TRY(__VA_ARGS__) == 0)
#define APART __attribute__((noinline)) static

static const char code[] =
    ".entry _Z5scalePfi(.param .u64 a, .param .u32 b) .entry blur(.param .align 8 .b8 c[24], .param .u32 d)"
    ".entry listed(.param .u64 a)";
static void *module, *scale, *blur;
static char host[MIB];

APART char *new_block(size_t size)
{
    char *block;

    CU(cuMemAlloc, _v2, &block, size);
    return block;
}

static void *new_stream(void)
{
    void *stream;

    CU(cuStreamCreate, , &stream, 0);
    return stream;
}

static void launch(void *kernel, void *stream, void *first)
{
    CU(cuLaunchKernel, , kernel, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){first, &(int){7}}, NULL);
}

static void wait_for_device(void)
{
    CU(cuCtxSynchronize, , NULL);
}

/* 4 MiB of weights go to `blur` inside a struct, and in each of 20 steps the middle of 1 MiB goes to `scale`.
 */
static void steps(void)
{
    char *weights = new_block(4 * MIB);
    void *stream = new_stream();

    CU(cuMemcpyHtoD, _v2, weights, host, sizeof host);
    for (int step = 0; step < 20; step++) {
        char *scratch = new_block(MIB);

        launch(blur, stream, (void *[]){NULL, (void *)77777, weights});
        launch(scale, NULL, &(char *){scratch + 5000});
        CU(cuMemcpyDtoHAsync, _v2, host, scratch, 100UL, stream);
        CU(cuStreamSynchronize, , stream);
        if (strcmp(argument, "grow") != 0)
            CU(cuMemFree, _v2, scratch);
    }
    CU(cuStreamDestroy, _v2, stream);
    CU(cuMemFree, _v2, weights);
}

static void kinds(void)
{
    struct {
        size_t width, height;
        int format, channels;
    } picture = {64, 32, 1, 4};
    char *pitched, *managed, *pinned, *array;
    size_t pitch;

    CU(cuMemAllocPitch, _v2, &pitched, &pitch, 1000UL, 10UL, 4);
    CU(cuMemAllocManaged, , &managed, 3000UL, 1);
    CU(cuMemHostAlloc, , &pinned, 5000UL, 0);
    CU(cuArrayCreate, _v2, &array, &picture);
    CU(cuMemHostRegister, _v2, host, sizeof host, 0);
    CU(cuMemcpy, , pitched, pinned + 10, 11UL);
    CU(cuMemcpy, , host, pitched + 20, 22UL);
    CU(cuMemcpy, , pitched, managed, 33UL);
    CU(cuMemcpy, , pinned, host, 44UL);
    CU(cuMemcpy2D, _v2,
       ((size_t[]){0, 0, 1, (size_t)host, 0, 0, 100, 0, 0, 2, 0, (size_t)pitched, 0, pitch, 60, 5}));
    CU(cuMemsetD8, _v2, managed, 0, 10UL);
    NEED(TRY(cuMemFree, _v2, pinned) && TRY(cuMemFreeHost, , managed) &&
         TRY(cuMemAlloc, _v2, &(char *){0}, 0UL));
    NEED(TRY(cuLaunchKernel, , scale, 0, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    CU(cuMemFree, _v2, new_block(MIB));
    CU(cuMemHostUnregister, , host);
    CU(cuArrayDestroy, , array);
    CU(cuMemFreeHost, , pinned);
    CU(cuMemFree, _v2, managed);
    CU(cuMemFree, _v2, pitched);
}

/* 40 MiB at most come from the device's pool, and 2 MiB from one on the host. */
static void pools(void)
{
    void *first, *second, *on_host, *pool;

    CU(cuMemAllocAsync, , &first, 30 * MIB, NULL);
    CU(cuMemAllocAsync, , &second, 10 * MIB, NULL);
    CU(cuMemFreeAsync, , first, NULL);
    CU(cuMemFree, _v2, second);
    CU(cuMemPoolCreate, , &pool, ((int[22]){1, 0, 3, 0}));
    CU(cuMemAllocFromPoolAsync, , &on_host, 2 * MIB, pool, NULL);
    CU(cuMemFreeAsync, , on_host, NULL);
    CU(cuMemPoolDestroy, , pool);
}

/* Three handles of 2 MiB are released once they are mapped. With an argument, the last stays mapped. */
static void mappings(void)
{
    char *start;

    CU(cuMemAddressReserve, , &start, 6 * MIB, 0UL, 0UL, 0UL);
    for (int i = 0; i < 3; i++) {
        void *memory;

        CU(cuMemCreate, , &memory, 2 * MIB, ((int[8]){1, 0, 1, 0}), 0UL);
        CU(cuMemMap, , start + 2 * MIB * i, 2 * MIB, 0UL, memory, 0UL);
        CU(cuMemRelease, , memory);
    }
    launch(scale, NULL, &(char *){start + 3 * MIB});
    CU(cuMemUnmap, , start, (*argument ? 4 : 6) * MIB);
    CU(cuMemFree, _v2, new_block(5 * MIB));
}

static void launch_five_times(void *graph)
{
    void *executable;

    CU(cuGraphInstantiateWithFlags, , &executable, graph, 0UL);
    CU(cuGraphDestroy, , graph);
    for (int i = 0; i < 5; i++) {
        CU(cuGraphLaunch, , executable, NULL);
        wait_for_device();
    }
    CU(cuGraphExecDestroy, , executable);
}

/* A capture with its own 3 MiB, and a second stream that joins it. One launch runs before it, and one during
 * it. */
static void captured(void)
{
    void *stream = new_stream(), *side = new_stream(), *free_stream = new_stream();
    void *graph, *event, *scratch;

    CU(cuEventCreate, , &event, 0);
    launch(blur, free_stream, (void *[3]){0});
    CU(cuStreamBeginCapture, _v2, stream, 0);
    CU(cuMemAllocAsync, , &scratch, 3 * MIB, stream);
    CU(cuMemcpyHtoDAsync, _v2, scratch, host, 300UL, stream);
    CU(cuEventRecord, , event, stream);
    CU(cuStreamWaitEvent, , side, event, 0);
    launch(scale, side, &scratch);
    CU(cuEventRecord, , event, side);
    CU(cuStreamWaitEvent, , stream, event, 0);
    launch(blur, free_stream, (void *[3]){0});
    CU(cuStreamSynchronize, , free_stream);
    launch(scale, stream, &scratch);
    if (!*argument)
        CU(cuMemFreeAsync, , scratch, stream);
    CU(cuStreamEndCapture, , stream, &graph);
    launch_five_times(graph);
    CU(cuEventDestroy, _v2, event);
    CU(cuStreamDestroy, _v2, stream);
    CU(cuStreamDestroy, _v2, side);
    CU(cuStreamDestroy, _v2, free_stream);
}

/* It needs the look-up's per-thread flag. */
static void captured_on_thread(void)
{
    void *graph;

    CU(cuStreamBeginCapture, _v2, NULL, 0);
    launch(scale, NULL, &(void *){0});
    CU(cuStreamEndCapture, , NULL, &graph);
    launch_five_times(graph);
}

static void built_by_hand(void)
{
    char *block = new_block(MIB);
    void *settings[9] = {scale, [5] = (void *[]){&block, &(int){0}}};
    void *graph, *node;

    CU(cuGraphCreate, , &graph, 0);
    CU(cuGraphAddKernelNode, _v2, &node, graph, NULL, 0UL, settings);
    launch_five_times(graph);
    CU(cuMemFree, _v2, block);
}

/* Each of three kernels gets a block of its own by another way: 1, 2 and 3 MiB. */
static void other_launches(void)
{
    char *blocks[] = {new_block(MIB), new_block(2 * MIB), new_block(3 * MIB)};
    void *library, *kernel, *listed;

    CU(cuLibraryLoadData, , &library, code, NULL, NULL, 0, NULL, NULL, 0);
    CU(cuLibraryGetKernel, , &kernel, library, "_Z5scalePfi");
    CU(cuLaunchKernelEx, , (void *[7]){0}, kernel, (void *[]){&blocks[0], &(int){0}}, NULL);
    CU(cuLaunchKernel, , blur, 1, 1, 1, 1, 1, 1, 0, NULL, NULL,
       (void *[]){(void *)1, &blocks[1], (void *)2, &(size_t){8}, NULL});
    CU(cuModuleEnumerateFunctions, , &listed, 1, module);
    launch(listed, NULL, &blocks[2]);
    CU(cuLibraryUnload, , library);
    for (int i = 0; i < 3; i++)
        CU(cuMemFree, _v2, blocks[i]);
}

APART void lose(void)
{
    static void *volatile lost;

    if (strcmp(argument, "memory") == 0)
        new_block(123456);
    if (strcmp(argument, "stream") == 0)
        new_stream();
    if (strcmp(argument, "event") == 0)
        CU(cuEventCreate, , &lost, 0);
    if (strcmp(argument, "module") == 0)
        CU(cuModuleLoadData, , &lost, code);
    if (strcmp(argument, "block") == 0)
        lost = malloc(77);
    lost = NULL;
}

/* Ten times, 8 MiB are left to a reset, which the pool's 1 MiB outlives. */
static void resets(void)
{
    void *pooled;

    CU(cuModuleUnload, , module);
    CU(cuMemAllocAsync, , &pooled, MIB, NULL);
    for (int i = 0; i < 10; i++) {
        new_block(8 * MIB);
        CU(cuDevicePrimaryCtxReset, _v2, 0);
    }
    CU(cuMemFree, _v2, pooled);
    CU(cuModuleLoadData, , &module, code);
}

static void out_of_memory(void)
{
    char *holder = new_block(900 * MIB);

    launch(scale, NULL, &holder);
    NEED(TRY(cuMemAlloc, _v2, &(char *){0}, 3500 * MIB) == 2);
    CU(cuMemFree, _v2, holder);
}

static void never_used(void)
{
    char *unused = new_block(24 * MIB), *used = new_block(MIB);

    launch(scale, NULL, &used);
    CU(cuMemFree, _v2, unused);
    CU(cuMemFree, _v2, used);
}

static void *churn_on(void *ordinal)
{
    void *context;

    CU(cuDevicePrimaryCtxRetain, , &context, (int)(intptr_t)ordinal);
    CU(cuCtxSetCurrent, , context);
    for (int i = 0; i < 500; i++) {
        char *block = new_block(1000);

        launch(scale, NULL, &block);
        CU(cuMemFree, _v2, block);
    }
    wait_for_device();
    return NULL;
}

/* Two threads on each of two devices. */
static void threads(void)
{
    pthread_t all[4];
    char *weights = new_block(MIB);

    for (intptr_t i = 0; i < 4; i++)
        pthread_create(&all[i], NULL, churn_on, (void *)(i % 2));
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
    CU(cuMemFree, _v2, weights);
}

/* It needs a look-up of version 14. */
static void future_form(void)
{
    void *block;

    CU(cuMemAlloc, _v9, 3, &block);
    CU(cuMemFree, _v2, block);
}

/* Prints the CPU seconds of ARGUMENT launches. */
static void launch_loop(void)
{
    function *launch_kernel = FIND(cuLaunchKernel, );
    char *block = new_block(MIB);
    double start = cpu_seconds();

    for (int i = atoi(argument); i > 0; i--)
        launch_kernel((uint64_t)scale, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&block, &i}, NULL);
    printf("%f\n", cpu_seconds() - start);
    CU(cuMemFree, _v2, block);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {MODE(steps),         MODE(kinds),
                                        MODE(pools),         MODE(mappings),
                                        MODE(captured),      MODE(captured_on_thread),
                                        MODE(built_by_hand), MODE(other_launches),
                                        MODE(lose),          MODE(resets),
                                        MODE(out_of_memory), MODE(never_used),
                                        MODE(threads),       MODE(future_form),
                                        MODE(launch_loop),   {0}};
    const struct mode *mode = choose_mode(modes, argc, argv);
    void *context;

    CU(cuInit, , 0);
    CU(cuDevicePrimaryCtxRetain, , &context, 0);
    CU(cuCtxSetCurrent, , context);
    CU(cuModuleLoadData, , &module, code);
    CU(cuModuleGetFunction, , &scale, module, "_Z5scalePfi");
    CU(cuModuleGetFunction, , &blur, module, "blur");
    mode->run();
    CU(cuModuleUnload, , module);
    if (!getenv("KEEP_CONTEXT"))
        CU(cuDevicePrimaryCtxRelease, _v2, 0);
    return 0;
}
