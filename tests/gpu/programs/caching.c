/* A caching allocator that reports as PyTorch's does: pieces of 3 MiB and 1 MiB in a segment of 20 MiB, which
 * it never gives back. With AS_C10 it is the library that is reported to. */
#include <memprof.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#define MIB ((int64_t)1 << 20)
#define REPORT _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE

struct device {
    int8_t type, index;
};

void REPORT(void *block, int64_t change, size_t allocated, size_t reserved, struct device device);

#ifdef AS_C10
void REPORT(void *block, int64_t change, size_t allocated, size_t reserved, struct device device)
{
    printf("%ld on %d\n", (long)change, device.type);
}

void _ZN2at14RecordFunction3endEv(void)
{
}
#else
int cuCtxCreate_v2(void **context, unsigned flags, int device);
int cuMemAlloc_v2(char **made, size_t size);

void *context;

/* With an argument, a load of 16 MiB comes and goes first, and the program then idles. */
int main(int argc, char **argv)
{
    const struct device gpu = {1, 0};
    char *segment;

    cuCtxCreate_v2(&context, 0, 0);
    memprof_op_begin("weights");
    cuMemAlloc_v2(&segment, 20 * MIB);
    REPORT(segment, 3 * MIB, 0, 0, gpu);
    memprof_op_end();
    for (int sign = 1; argc == 2 && argv[1] && sign >= -1; sign -= 2) {
        REPORT(segment + 4 * MIB, sign * 16 * MIB, 0, 0, gpu);
        usleep(sign > 0 ? 100000 : 400000);
    }
    for (int step = 0; step < 5; step++) {
        MEMPROF_OP("forward");
        REPORT(segment + 3 * MIB, MIB, 0, 0, gpu);
        REPORT(segment + 3 * MIB, -MIB, 0, 0, gpu);
        REPORT(&segment, 77, 0, 0, (struct device){0, -1});
    }
    return 0;
}
#endif
