/* A scope for each kernel, on the thread that runs it. */
#include "account/enter.h"
#include "account/scopes.h"
#include "ledger/layout.h"
#include "names/tensorflow/tensorflow.h"

#include <string.h>

/* "node:Type". An eager op has no node, and stands under the type that it was rewritten to. */
static struct op_name name_in(char *trace)
{
    char *colon = strrchr(trace, ':');
    const char *type = colon ? colon + 1 : trace;

    if (colon)
        *colon = '\0';
    if (strcmp(trace, type) != 0)
        return (struct op_name){OP_OPERATOR, trace, type};

    const char *asked = tensorflow.annotation ? *tensorflow.annotation() : NULL;

    /* A graph's node may be named as its type too, and there the annotation is that name. */
    type = asked && *asked && *type == '_' ? asked : type;
    return (struct op_name){OP_OPERATOR, type, type};
}

/* A node's name is whole, whichever other kernel happens to be running it. Returns what end_kernel needs. */
static uint32_t begin_kernel(const void *kernel, const void *context)
{
    ENTER(thread);
    struct cxx_string trace;

    if (!thread)
        return 0;

    uint32_t outer = scopes_set_aside(thread);

    tensorflow.trace_string(&trace, kernel, context, false);
    framework_scope_begin(thread, name_in(trace.text), context);
    tensorflow.free_string(&trace);
    return outer;
}

static void end_kernel(const void *context, uint32_t outer)
{
    ENTER(thread);
    if (!thread)
        return;
    framework_scope_end(thread, context);
    scopes_restore(thread, outer);
}

/* X(id, symbol). The first is in every build. An asynchronous kernel's scope is the part that starts it. */
#define COMPUTE(device) "_ZN10tensorflow" device "7ComputeEPNS_8OpKernelEPNS_15OpKernelContextE"
#define COMPUTE_ASYNC(device) \
    "_ZN10tensorflow" device "12ComputeAsyncEPNS_13AsyncOpKernelEPNS_15OpKernelContextESt8functionIFvvEE"
// clang-format off
#define DEVICES(X) \
    X(cpu, COMPUTE("16ThreadPoolDevice")) X(cpu_async, COMPUTE_ASYNC("16ThreadPoolDevice")) \
    X(gpu, COMPUTE("13BaseGPUDevice")) X(gpu_async, COMPUTE_ASYNC("13BaseGPUDevice")) \
    X(plugin, COMPUTE("15PluggableDevice")) X(plugin_async, COMPUTE_ASYNC("15PluggableDevice"))
// clang-format on

#define PATCH_ID(id, symbol) PATCH_##id,
enum { DEVICES(PATCH_ID) PATCH_COUNT };

/* Only the asynchronous form has `done`; passing it on to the other does no harm. */
#define WRAPPER(id, symbol)                                                                              \
    static void compute_on_##id(void *device, void *kernel, void *context, void *done)                   \
    {                                                                                                    \
        uint32_t outer = begin_kernel(kernel, context);                                                  \
                                                                                                         \
        ((__typeof__(&compute_on_##id))tensorflow_kernels.all[PATCH_##id].real)(device, kernel, context, \
                                                                                done);                   \
        end_kernel(context, outer);                                                                      \
    }
DEVICES(WRAPPER)

#define PATCH_ROW(id, symbol) {symbol, (void *)compute_on_##id},
struct patches tensorflow_kernels = {(struct patch[]){DEVICES(PATCH_ROW)}, PATCH_COUNT};
