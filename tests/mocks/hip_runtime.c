/* A libamdhip64.so.5 with two devices: see gpu_core.h. As in 5.2, every call sets the thread's last error,
 * and some call other exports. With ON_CUDA it takes its memory from CUDA. */
#include "gpu_core.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { INVALID_VALUE = 1, VERSION = 50221153 };

struct sizes {
    unsigned x, y, z;
};

static struct registration {
    const void *stub;
    struct kernel *kernel;
    struct registration *next;
} * registrations;

static __thread int last_error;
static __thread struct configuration {
    struct sizes grid, block;
    size_t shared;
    void *stream;
} configured;
static struct stream *joined;

#define HERE (&in_use[current_device])

static int give(int *answer, int value)
{
    *answer = value;
    return 0;
}

static int register_kernel(const void *stub, const char *name)
{
    LOCKED;
    struct registration *added = malloc(sizeof *added);

    *added = (struct registration){stub, new_kernel(name), registrations};
    registrations = added;
    return 0;
}

static struct kernel *kernel_of(const void *stub)
{
    LOCKED;
    const struct registration *found = registrations;

    while (found->stub != stub)
        found = found->next;
    return found->kernel;
}

#ifdef ON_CUDA
int cuCtxCreate_v2(void **context, unsigned flags, int device);
int cuMemAlloc_v2(void **made, size_t size);
int cuMemFree_v2(void *address);

static int allocate_on_device(void **made, size_t size)
{
    static void *context;

    return !context && cuCtxCreate_v2(&context, 0, 0) ? INVALID_VALUE : cuMemAlloc_v2(made, size);
}

#define FREE(address) cuMemFree_v2(address)
#else
static int allocate_on_device(void **made, size_t size)
{
    *made = NULL;
    return size ? allocate(made, size, DEVICE, HERE) : 0;
}

#define FREE(address) ((address) && !free_block(address, ~0U))
#endif

int hipGetLastError(void);
int hipGetLastError(void)
{
    int error = last_error;

    last_error = 0;
    return error;
}

void *__hipRegisterFatBinary(void *code);
void *__hipRegisterFatBinary(void *code)
{
    return code;
}

const char *hipGetErrorString(int error);
const char *hipGetErrorString(int error)
{
    return "an error";
}

#define API(name, parameters, answer) \
    int name parameters;              \
    int name parameters               \
    {                                 \
        return last_error = (answer); \
    }
#include "hip_runtime.def"
