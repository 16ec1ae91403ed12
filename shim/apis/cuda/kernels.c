#include "apis/cuda/cuda.h"

/* A kernel's `detail`. Its `parameters` are their sizes, once they have been asked for. */
enum { IS_KERNEL = 1, WAS_ASKED = 2, HAS_SIZES = 4 };

enum { PARAMETER_LIMIT = 1 << 15 };

static struct gpu_kernel *name_kernel(gpu_handle handle, enum cuda_handle kind, const char *name,
                                      gpu_handle module)
{
    struct gpu_kernel *kernel = gpu_kernel_named(&cuda_runtime, handle, name, module);

    if (kernel && kind == CUDA_KERNEL)
        __atomic_fetch_or(&kernel->detail, IS_KERNEL, __ATOMIC_RELAXED);
    return kernel;
}

void cuda_kernel_found(gpu_handle handle, enum cuda_handle kind, const char *name, gpu_handle module)
{
    name_kernel(handle, kind, name, module);
}

void cuda_function_found(gpu_handle function, gpu_handle handle)
{
    const struct gpu_kernel *kernel = gpu_kernel_find(&cuda_runtime, handle);

    if (kernel && function != handle)
        name_kernel(function, CUDA_FUNCTION, kernel->name, kernel->module);
}

/* For a handle that came by a way that we do not follow. Nothing tells us of its end, so we ask each time. */
static struct gpu_kernel *ask_name(gpu_handle handle)
{
    for (enum cuda_handle kind = CUDA_FUNCTION; kind <= CUDA_KERNEL; kind++) {
        const char *name = NULL;

        if (cuda_calls()->get_name[kind](&name, handle) == 0 && name)
            return name_kernel(handle, kind, name, 0);
    }
    return NULL;
}

/* The list ends where the driver calls the index invalid. */
static bool ask_sizes(gpu_handle handle, enum cuda_handle kind, struct vector *sizes)
{
    while (sizes->count < PARAMETER_LIMIT) {
        size_t offset = 0;
        size_t size = 0;
        int error = cuda_calls()->get_parameter[kind](handle, sizes->count, &offset, &size);

        if (error || !size)
            return error == CUDA_INVALID_VALUE;
        if (!VECTOR_PUSH(sizes, size_t, size))
            break;
    }
    return false;
}

static void learn_parameters(struct gpu_kernel *kernel, gpu_handle handle)
{
    struct vector sizes = {0};
    bool known = ask_sizes(handle, LOAD(kernel->detail) & IS_KERNEL ? CUDA_KERNEL : CUDA_FUNCTION, &sizes);

    HOLD(&cuda_runtime.lock);
    if (!known || kernel->detail & WAS_ASKED)
        vector_clear(&sizes);
    else
        kernel->parameters = sizes;
    __atomic_fetch_or(&kernel->detail, WAS_ASKED | (known ? HAS_SIZES : 0), __ATOMIC_RELEASE);
}

static void add_parameters(struct gpu_launch *launch, struct gpu_kernel *kernel, gpu_handle handle,
                           void *const *parameters)
{
    if (!(ACQUIRE(kernel->detail) & WAS_ASKED))
        learn_parameters(kernel, handle);
    launch->sees_all = LOAD(kernel->detail) & HAS_SIZES &&
                       (parameters ? kernel->parameters.count > 0 : !kernel->parameters.count);
    for (size_t i = 0; parameters && i < kernel->parameters.count; i++)
        gpu_launch_add(launch, parameters[i], *VECTOR_AT(&kernel->parameters, size_t, i));
}

uint32_t cuda_launched(const struct gpu_target *target, gpu_handle function, void *const *parameters,
                       void *const *extra)
{
    struct gpu_kernel *kernel = gpu_kernel_find(&cuda_runtime, function);
    struct gpu_launch launch;

    if (!kernel || !kernel->module)
        kernel = ask_name(function);
    gpu_launch_start(&launch, kernel, false);
    if (extra && !parameters)
        gpu_launch_add_extra(&launch, extra);
    else if (kernel)
        add_parameters(&launch, kernel, function, parameters);
    return gpu_launched(target, &launch);
}
