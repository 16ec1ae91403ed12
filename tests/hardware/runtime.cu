// runtime MODE: programs for CUDA's runtime, which starts only on a real driver.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <sys/wait.h>
#include <unistd.h>
#ifdef WITH_LIBRARIES
#include <cublas_v2.h>
#endif

#define NEED(call) ((call) == 0 ? (void)0 : (fprintf(stderr, "%s failed\n", #call), exit(1)))

constexpr size_t MIB = 1 << 20;

__global__ void spin(float *values, int rounds)
{
    for (int i = 0; i < rounds; i++)
        values[threadIdx.x] = values[threadIdx.x] * 0.5f + 1;
}

// On the device 64 + 8 MiB, pinned 2 MiB, and five launches.
static void work()
{
    float *plain, *ordered, *pinned;

    NEED(cudaMalloc(&plain, 64 * MIB));
    NEED(cudaMallocAsync(&ordered, 8 * MIB, 0));
    NEED(cudaMallocHost(&pinned, 2 * MIB));
    NEED(cudaMemcpy(plain, pinned, 2 * MIB, cudaMemcpyHostToDevice));
    for (int i = 0; i < 5; i++)
        spin<<<1, 32>>>(plain, 1);
    NEED(cudaMemcpy(pinned, plain, MIB, cudaMemcpyDeviceToHost));
    NEED(cudaFreeHost(pinned));
    NEED(cudaFreeAsync(ordered, 0));
    NEED(cudaFree(plain));
}

// Prints the microseconds between its own events, or those that the host took for one launch.
static void launches(int count, int rounds, bool on_host)
{
    cudaEvent_t start, end;
    timespec before, after;
    float *values, millis;

    NEED(cudaMalloc(&values, MIB));
    NEED(cudaEventCreate(&start) || cudaEventCreate(&end));
    spin<<<1, 32>>>(values, 1);
    NEED(cudaEventRecord(start));
    clock_gettime(CLOCK_MONOTONIC, &before);
    for (int i = 0; i < count; i++)
        spin<<<1, 32>>>(values, rounds);
    clock_gettime(CLOCK_MONOTONIC, &after);
    NEED(cudaEventRecord(end) || cudaDeviceSynchronize() || cudaEventElapsedTime(&millis, start, end));
    printf("%f\n", on_host ? ((after.tv_sec - before.tv_sec) * 1e6 + (after.tv_nsec - before.tv_nsec) / 1e3) / count
                           : 1000.0 * millis);
    NEED(cudaEventDestroy(start) || cudaEventDestroy(end) || cudaFree(values));
}

static void work_and_fork()
{
    int status;

    work();
    if (fork() == 0)
        _exit(7);
    NEED(wait(&status) < 0 || WEXITSTATUS(status) != 7);
}

#ifdef WITH_LIBRARIES
static void multiply()
{
    const float one = 1;
    cublasHandle_t handle;
    float *values;

    NEED(cudaMalloc(&values, 3 * MIB) || cublasCreate(&handle));
    NEED(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 512, 512, 512, &one, values, 512, values + MIB / 4, 512, &one,
                     values + MIB / 2, 512));
    NEED(cudaDeviceSynchronize() || cublasDestroy(handle) || cudaFree(values));
}
#endif

int main(int, char **argv)
{
    std::string mode = argv[1];
    void *lost;

    if (mode == "work")
        work();
    if (mode == "fork")
        work_and_fork();
    if (mode == "timed")
        launches(10, 1 << 20, false);
    if (mode == "many")
        launches(100000, 1, true);
    if (mode == "leak" || mode == "leak-and-reset")
        NEED(cudaMalloc(&lost, 4 * MIB));
    if (mode == "leak-and-reset")
        NEED(cudaDeviceReset());
#ifdef WITH_LIBRARIES
    if (mode == "cublas")
        multiply();
#endif
    return 0;
}
