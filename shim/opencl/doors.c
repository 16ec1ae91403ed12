/* The three ways in: our exported symbols, the loader's layer table, and dlsym. A call that
 * comes through two of them is recorded at the first. */
#include "base/loaded.h"
#include "base/next.h"
#include "opencl/hooks.h"

enum { LAYER_API_VERSION_QUERY = 0x4240, LAYER_API_VERSION = 100 };

/* Where each door leads. */
static cl_icd_dispatch loader, below_layer;
static bool loader_found;

static api_table find_loader(void *library);

INLINE api_table exported_api(void)
{
    return LIKELY(ACQUIRE(loader_found)) ? &loader : find_loader(NULL);
}

#define DOORS(type, name, parameters, arguments)                                               \
    static type through_layer_##name parameters                                                \
    {                                                                                          \
        return (guest.driver_call ? below_layer.name arguments                                 \
                                  : hook_##name(&below_layer, UNPACK arguments));              \
    }                                                                                          \
    type name parameters                                                                       \
    {                                                                                          \
        api_table api = exported_api();                                                        \
        return (guest.driver_call ? api->name arguments : hook_##name(api, UNPACK arguments)); \
    }

#define HOOK(type, name, parameters, arguments, before, after) \
    static type hook_##name(api_table api, UNPACK parameters)  \
    {                                                          \
        IN_DRIVER(#name);                                      \
        before;                                                \
        type result = api->name arguments;                     \
        after;                                                 \
        return result;                                         \
    }                                                          \
    DOORS(type, name, parameters, arguments)

#define ANSWER(type, name, parameters, arguments, answer)     \
    static type hook_##name(api_table api, UNPACK parameters) \
    {                                                         \
        IN_DRIVER(#name);                                     \
        return answer;                                        \
    }                                                         \
    DOORS(type, name, parameters, arguments)

#define VOID_HOOK(name, parameters, arguments, before)        \
    static void hook_##name(api_table api, UNPACK parameters) \
    {                                                         \
        IN_DRIVER(#name);                                     \
        before;                                               \
        api->name arguments;                                  \
    }                                                         \
    DOORS(void, name, parameters, arguments)

#include "opencl/hooks.def"

#undef HOOK
#undef ANSWER
#undef VOID_HOOK

struct function {
    const char *name;
    size_t slot; /* in a dispatch table */
    void *exported, *through_layer;
};

#define SLOT_OF(name) (offsetof(cl_icd_dispatch, name) / sizeof(void *))
#define VOID_HOOK(name, ...) {#name, SLOT_OF(name), (void *)name, (void *)through_layer_##name},
#define HOOK(type, name, ...) VOID_HOOK(name)
#define ANSWER(type, name, ...) VOID_HOOK(name)
#define CALLED(name) {#name, SLOT_OF(name), NULL, NULL},

static const struct function functions[] = {
#include "opencl/hooks.def"
    /* Not wrapped, but used by the wrappers. */
    CALLED(clGetPlatformIDs) CALLED(clGetDeviceInfo) CALLED(clGetContextInfo) CALLED(clGetMemObjectInfo)
        CALLED(clGetImageInfo) CALLED(clGetKernelInfo)};

static void **slots_of(cl_icd_dispatch *table)
{
    return (void **)table;
}

static void open_if_loader(const struct loaded *module, void *library)
{
    const ElfW(Sym) *symbol = loaded_symbol(module, "clGetPlatformIDs");

    if (!*(void **)library && symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
        *(void **)library = dlopen(module->link->l_name, RTLD_LAZY | RTLD_NOLOAD);
}

/* A plugin may have loaded the loader privately, where RTLD_NEXT does not look. The handle is
 * never closed, so the loader stays for as long as we hold its addresses. */
static void *open_loader(void *wanted)
{
    struct loaded module;
    void *entry = wanted ? next_dlsym()(wanted, "clGetPlatformIDs") : NULL;
    void *library = NULL;

    if (entry && loaded_find((uintptr_t)entry, &module))
        open_if_loader(&module, &library);
    if (!library)
        library = dlopen("libOpenCL.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        loaded_each(open_if_loader, &library);
    return library;
}

/* Stands for a function that the loader does not have. As a handle, its result is no use either,
 * but the program could not have linked against that function. */
static intptr_t missing(void)
{
    return CL_INVALID_OPERATION;
}

/* Threads that race here write the same values. */
static COLD api_table find_loader(void *wanted)
{
    UNRECORDED();
    void *library = open_loader(wanted);

    for (const struct function *function = functions; function < functions + COUNT_OF(functions);
         function++) {
        void *real = wanted ? NULL : next_dlsym()(RTLD_NEXT, function->name);

        if (!real && library)
            real = next_dlsym()(library, function->name);
        STORE(slots_of(&loader)[function->slot], real ? real : (void *)missing);
    }
    dlerror();
    PUBLISH(loader_found, library != NULL);
    return &loader;
}

static const struct function *find_wrapped(const char *name)
{
    for (const struct function *function = functions; function < functions + COUNT_OF(functions); function++)
        if (function->exported && strcmp(function->name, name) == 0)
            return function;
    return NULL;
}

void *opencl_answer_lookup(void *library, const char *name, bool *hidden)
{
    const struct function *function = find_wrapped(name);

    if (!function || library == RTLD_NEXT || guest_is_driver())
        return NULL;

    /* Without us, such a lookup would find the loader's function, or none. */
    if (library == RTLD_DEFAULT || next_dlsym()(library, name) == function->exported) {
        *hidden = !next_dlsym()(RTLD_NEXT, name) && (library != RTLD_DEFAULT || !open_loader(NULL));
        return NULL;
    }

    void *real = next_dlsym()(library, name);
    if (real && !ACQUIRE(loader_found))
        find_loader(library);
    return real && slots_of(&loader)[function->slot] == real ? function->exported : NULL;
}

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
    for (const struct function *function = functions; function < functions + COUNT_OF(functions); function++)
        if (slots_of(&below_layer)[function->slot])
            slots_of(&table)[function->slot] = function->through_layer;
    *table_out = &table;
    return CL_SUCCESS;
}

cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                                 const cl_icd_dispatch **table_out, const cl_ulong *properties)
{
    (void)properties;
    return clInitLayer(count, target, count_out, table_out);
}
