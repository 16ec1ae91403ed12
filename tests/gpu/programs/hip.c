/* hip MODE [ARGUMENT]: programs for HIP, linked with it. As in hipcc's output, a constructor registers the
 * kernel. */
#include "../../faults/device/modes.h"

#include <dlfcn.h>
#include <stdint.h>

typedef int function(uint64_t, ...);

#define TRY(name, ...)               \
    ({                               \
        extern function name;        \
        name((uint64_t)__VA_ARGS__); \
    })
#define HIP(...) NEED(TRY(__VA_ARGS__) == 0)

struct sizes {
    unsigned x, y, z;
};

int hipLaunchKernel(const void *stub, struct sizes grid, struct sizes block, void **parameters, size_t shared,
                    void *stream);
int hipGetLastError(void);

static const struct sizes one = {1, 1, 1};
static char stub, host[1000];

__attribute__((constructor)) static void register_kernel(void)
{
    HIP(__hipRegisterFunction, host, &stub, "_Z3incPfi", "_Z3incPfi", -1, NULL, NULL, NULL, NULL, NULL);
}

__attribute__((noinline)) static void *new_block(size_t size)
{
    void *block;

    HIP(hipMalloc, &block, size);
    return block;
}

/* As <<<>>> does, it learns of a failure only from the last error. */
static int launch(struct sizes grid, void *stream)
{
    hipLaunchKernel(&stub, grid, one, NULL, 0, stream);
    return hipGetLastError();
}

static void steps(void)
{
    void *weights = new_block(4 * MIB), *stream;

    HIP(hipStreamCreate, &stream);
    HIP(hipMemcpy, weights, host, sizeof host, 1);
    for (int step = 0; step < 20; step++) {
        void *scratch = new_block(MIB);

        NEED(launch(one, NULL) == 0 && launch((struct sizes){0}, NULL) == 1);
        /* That leaves the launch unfinished. */
        HIP(hipStreamSynchronize, stream);
        NEED(hipGetLastError() == 0);
        HIP(hipMemcpy, host, scratch, 100UL, 4);
        HIP(hipFree, scratch);
    }
    HIP(hipStreamDestroy, stream);
    HIP(hipFree, weights);
}

static void kinds(void)
{
    void *pitched, *pinned, *array, *pooled, *memory, *looked_up;
    function *allocate;
    size_t pitch;

    HIP(hipMemAllocPitch, &pitched, &pitch, 1000UL, 10UL, 4);
    HIP(hipMemAllocHost, &pinned, 5000UL);
    HIP(hipMallocArray, &array, ((int[]){32, 32, 0, 0, 2}), 64UL, 32UL, 0);
    HIP(hipMallocAsync, &pooled, MIB, NULL);
    HIP(hipMemCreate, &memory, 2 * MIB, ((int[8]){0, 1, 0}), 0UL);
    HIP(hipMemMap, (void *)0x7000000000, 2 * MIB, 0UL, memory, 0UL);
    HIP(hipMemRelease, memory);
    NEED(!new_block(0));
    HIP(hipGetProcAddress, "hipMalloc", &allocate, 500, 0UL, NULL);
    NEED(allocate((uint64_t)&looked_up, 700UL) == 0);
    NEED(((function *)dlsym(dlopen("libamdhip64.so.5", RTLD_NOW), "hipFree"))((uint64_t)looked_up) == 0);
    HIP(hipMemcpyPeer, pitched, 0, pooled, 0, 99UL);
    HIP(hipMemUnmap, (void *)0x7000000000, 2 * MIB);
    HIP(hipFreeAsync, pooled, NULL);
    HIP(hipFreeArray, array);
    HIP(hipFree, pinned);
    HIP(hipFree, pitched);
}

static void launch_five_times(void *graph)
{
    void *executable;

    HIP(hipGraphInstantiate, &executable, graph, NULL, NULL, 0UL);
    HIP(hipGraphDestroy, graph);
    for (int i = 0; i < 5; i++)
        HIP(hipGraphLaunch, executable, NULL);
    HIP(hipDeviceSynchronize, 0);
    HIP(hipGraphExecDestroy, executable);
}

static void graphs(void)
{
    void *stream, *graph, *scratch, *node;

    HIP(hipStreamCreate, &stream);
    HIP(hipStreamBeginCapture, stream, 0);
    HIP(hipMallocAsync, &scratch, 3 * MIB, stream);
    NEED(launch(one, stream) == 0);
    HIP(hipMemcpyAsync, host, scratch, 10UL, 2, stream);
    HIP(hipFreeAsync, scratch, stream);
    HIP(hipStreamEndCapture, stream, &graph);
    launch_five_times(graph);
    HIP(hipStreamDestroy, stream);
    HIP(hipGraphCreate, &graph, 0);
    HIP(hipGraphAddKernelNode, &node, graph, NULL, 0UL, ((void *[8]){[3] = &stub}));
    launch_five_times(graph);
}

/* A module's kernel gets 2 MiB in a packed buffer, on the second device. */
static void packed(void)
{
    void *module, *kernel, *block;

    HIP(hipSetDevice, 1);
    block = new_block(2 * MIB);
    HIP(hipModuleLoadData, &module, host);
    HIP(hipModuleGetFunction, &kernel, module, "blur");
    HIP(hipModuleLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL,
        ((void *[]){(void *)1, &block, (void *)2, &(size_t){8}, (void *)3}));
    HIP(hipModuleUnload, module);
    HIP(hipFree, block);
}

static void resets(void)
{
    for (int i = 0; i < 3; i++) {
        new_block(8 * MIB);
        HIP(hipDeviceReset, 0);
    }
}

static void one_block(void)
{
    HIP(hipFree, new_block(MIB));
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {MODE(steps),  MODE(kinds),     MODE(graphs), MODE(packed),
                                        MODE(resets), MODE(one_block), {0}};

    choose_mode(modes, argc, argv)->run();
    return 0;
}
