/* The three ways in: our exported symbols, the loader's layer table, and dlsym. A call that
 * comes through two of them is recorded at the first. */
#include "apis/opencl/hooks.h"
#include "base/loaded.h"
#include "intercept/hooks.h"

#include <dlfcn.h>
#include <string.h>

enum { LAYER_API_VERSION_QUERY = 0x4240, LAYER_API_VERSION = 100 };

/* Where each door leads. */
static cl_icd_dispatch loader, below_layer;
static struct real_library real_loader = {&loader};

/* Stands for a function that the loader lacks. */
static cl_int missing(void)
{
    return CL_INVALID_OPERATION;
}

static void report_missing(cl_int *error)
{
    if (error)
        *error = missing();
}

/* A weak reference finds our export all the same. The call then fails: a function that returns no error code
 * takes a pointer to one last, if at all. */
#pragma GCC diagnostic ignored "-Wunused-value"
#define REFUSE(type, arguments)                   \
    (report_missing(_Generic(arguments, cl_int *  \
                             : arguments, default \
                             : NULL)),            \
     (type) _Generic((type *)NULL, cl_int *       \
                     : missing(), default : 0))

#define DOORS(type, name, parameters, arguments)                                         \
    static type through_layer_##name parameters                                          \
    {                                                                                    \
        return (guest.driver_call ? below_layer.name arguments                           \
                                  : hook_##name(&below_layer, UNPACK arguments));        \
    }                                                                                    \
    type name parameters                                                                 \
    {                                                                                    \
        api_table api = hooks_real(&opencl_exports, __builtin_return_address(0));        \
                                                                                         \
        return (UNLIKELY((void *)api->name == (void *)missing) ? REFUSE(type, arguments) \
                : guest.driver_call                            ? api->name arguments     \
                                                               : hook_##name(api, UNPACK arguments));               \
    }
#define HOOK(type, name, parameters, arguments, before, after)         \
    static NOINLINE type hook_##name(api_table api, UNPACK parameters) \
    {                                                                  \
        IN_DRIVER(#name);                                              \
        before;                                                        \
        type result = api->name arguments;                             \
        after;                                                         \
        return result;                                                 \
    }                                                                  \
    DOORS(type, name, parameters, arguments)

#define ANSWER(type, name, parameters, arguments, answer)              \
    static NOINLINE type hook_##name(api_table api, UNPACK parameters) \
    {                                                                  \
        IN_DRIVER(#name);                                              \
        return answer;                                                 \
    }                                                                  \
    DOORS(type, name, parameters, arguments)

#define VOID_HOOK(name, parameters, arguments, before)                 \
    static NOINLINE void hook_##name(api_table api, UNPACK parameters) \
    {                                                                  \
        IN_DRIVER(#name);                                              \
        before;                                                        \
        api->name arguments;                                           \
    }                                                                  \
    DOORS(void, name, parameters, arguments)

#include "apis/opencl/hooks.def"

#undef HOOK
#undef ANSWER
#undef VOID_HOOK

#define VOID_HOOK(name, ...) ROW(name, WRAPPER(name))
#define HOOK(type, name, ...) VOID_HOOK(name)
#define ANSWER(type, name, ...) VOID_HOOK(name)
#define ROW(name, wrapper) {#name, offsetof(cl_icd_dispatch, name), (void *)(wrapper)},

#define WRAPPER(name) name
static const struct hook exported_hooks[] = {
#include "apis/opencl/hooks.def"
    /* Not wrapped, but used by the wrappers. */
    ROW(clGetPlatformIDs, NULL) ROW(clGetDeviceInfo, NULL) ROW(clGetContextInfo, NULL)
        ROW(clGetMemObjectInfo, NULL) ROW(clGetImageInfo, NULL) ROW(clGetKernelInfo, NULL)};
#undef WRAPPER

#define WRAPPER(name) through_layer_##name
static const struct hook layer_hooks[] = {
#include "apis/opencl/hooks.def"
};

const struct hook_table opencl_exports = {
    .hooks = exported_hooks,
    .count = COUNT_OF(exported_hooks),
    .prefix = "cl",
    .soname = "libOpenCL.so.1",
    .landmark = "clGetPlatformIDs",
    .missing = (void *)missing,
    .real = &real_loader,
};

static const char *library_itself(const char *library, char *const *environment)
{
    (void)environment;
    return library;
}

/* It must be first in the list: ocl-icd cuts the variable after its first entry. */
const struct layer_offer opencl_layer = {"OPENCL_LAYERS", "", library_itself, 0};

EXPORT cl_int clGetLayerInfo(cl_uint query, size_t size, void *value, size_t *size_out);
EXPORT cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                          const cl_icd_dispatch **table_out);
EXPORT cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                                        const cl_icd_dispatch **table_out, const cl_ulong *properties);

cl_int clGetLayerInfo(cl_uint query, size_t size, void *value, size_t *size_out)
{
    if (query != LAYER_API_VERSION_QUERY || (value && size < sizeof(cl_uint)))
        return CL_INVALID_VALUE;
    if (value)
        *(cl_uint *)value = LAYER_API_VERSION;
    if (size_out)
        *size_out = sizeof(cl_uint);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                   const cl_icd_dispatch **table_out)
{
    static cl_icd_dispatch table;
    static bool in_use;

    /* There is one table to call down through, so a second loader goes without the layer. */
    if (!target || !count_out || !table_out || __atomic_exchange_n(&in_use, true, __ATOMIC_ACQ_REL))
        return CL_INVALID_VALUE;

    /* The loader must stay for as long as we hold its table, which it gives only once. */
    struct loaded module;
    if (loaded_find((uintptr_t)target->clGetPlatformIDs, &module))
        dlopen(module.link->l_name, RTLD_LAZY | RTLD_NOLOAD);

    *count_out = (cl_uint)min_u64(count, sizeof table / sizeof(void *));
    memcpy(&below_layer, target, *count_out * sizeof(void *));
    for (const struct hook *hook = layer_hooks; hook < layer_hooks + COUNT_OF(layer_hooks); hook++)
        if (*hook_slot(hook, &below_layer))
            *hook_slot(hook, &table) = hook->wrapper;
    for (const struct hook *hook = exported_hooks; hook < exported_hooks + COUNT_OF(exported_hooks); hook++)
        if (!*hook_slot(hook, &below_layer))
            *hook_slot(hook, &below_layer) = (void *)missing;
    *table_out = &table;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                                 const cl_icd_dispatch **table_out, const cl_ulong *properties)
{
    (void)properties;
    return clInitLayer(count, target, count_out, table_out);
}
