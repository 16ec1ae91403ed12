// 1 MiB, and three launches.
#include <hip/hip_runtime.h>

__global__ void inc(float *values, int step)
{
    values[threadIdx.x] += step;
}

int main()
{
    float *values, first = 0;

    if (hipMalloc(&values, 1 << 20) || hipMemcpy(values, &first, sizeof first, hipMemcpyHostToDevice))
        return 1;
    for (int i = 0; i < 3; i++)
        inc<<<1, 32>>>(values, i);
    return hipGetLastError() || hipDeviceSynchronize() || hipFree(values);
}
