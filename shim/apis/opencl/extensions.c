/* Extension functions. Each platform hands out its own, and a call does not say whose it
 * wants. So each function has several wrappers, and each wrapper is tied to one pointer. */
#include "apis/opencl/hooks.h"
#include "base/text.h"
#include "intercept/hooks.h"

#include <string.h>

enum { COPIES = 4 };

struct binding {
    void *real;
    api_table api;
};

#define COPY(type, name, parameters, arguments, n)                                                   \
    static type copy_##n##_of_##name parameters                                                      \
    {                                                                                                \
        __typeof__(copy_##n##_of_##name) *real = bindings_of_##name[n].real;                         \
        return (guest.driver_call ? real arguments                                                   \
                                  : hook_##name(bindings_of_##name[n].api, real, UNPACK arguments)); \
    }

#define WRAPPERS(type, name, parameters, arguments)   \
    static struct binding bindings_of_##name[COPIES]; \
    COPY(type, name, parameters, arguments, 0)        \
    COPY(type, name, parameters, arguments, 1)        \
    COPY(type, name, parameters, arguments, 2)        \
    COPY(type, name, parameters, arguments, 3)

#define HOOK(type, name, parameters, arguments, before, after)                                 \
    static NOINLINE type hook_##name(api_table api, type(*real) parameters, UNPACK parameters) \
    {                                                                                          \
        IN_DRIVER(#name);                                                                      \
        (void)api;                                                                             \
        before;                                                                                \
        type result = real arguments;                                                          \
        after;                                                                                 \
        return result;                                                                         \
    }                                                                                          \
    WRAPPERS(type, name, parameters, arguments)

#define VOID_HOOK(name, parameters, arguments, before)                                         \
    static NOINLINE void hook_##name(api_table api, void(*real) parameters, UNPACK parameters) \
    {                                                                                          \
        IN_DRIVER(#name);                                                                      \
        (void)api;                                                                             \
        before;                                                                                \
        real arguments;                                                                        \
    }                                                                                          \
    WRAPPERS(void, name, parameters, arguments)

#include "apis/opencl/extensions.def"

#undef HOOK
#undef VOID_HOOK
#define VOID_HOOK(name, ...) \
    {#name, bindings_of_##name, {copy_0_of_##name, copy_1_of_##name, copy_2_of_##name, copy_3_of_##name}},
#define HOOK(type, name, ...) VOID_HOOK(name)

static const struct extension {
    const char *name;
    struct binding *bindings;
    void *wrappers[COPIES];
} extensions[] = {
#include "apis/opencl/extensions.def"
};

static void *bind(const struct extension *extension, api_table api, void *real)
{
    HOLD(&opencl_lock);
    for (size_t copy = 0; copy < COPIES; copy++) {
        if (!extension->bindings[copy].real)
            extension->bindings[copy] = (struct binding){real, api};
        if (extension->bindings[copy].real == real)
            return extension->wrappers[copy];
    }
    account_note_gap(GAP_UNKNOWN_ALLOCATOR);
    return real;
}

/* No OpenCL function has more arguments, or any that is not passed as a word. */
#define WORDS(X) X(a), X(b), X(c), X(d), X(e), X(f), X(g), X(h), X(i), X(j), X(k), X(l)
#define AS_PARAMETER(word) uintptr_t word
#define AS_ARGUMENT(word) word

static uintptr_t (*unknown_allocators[COPIES])(WORDS(AS_PARAMETER));

#define UNKNOWN_ALLOCATOR(n)                                    \
    static uintptr_t unknown_allocator_##n(WORDS(AS_PARAMETER)) \
    {                                                           \
        account_note_gap(GAP_UNKNOWN_ALLOCATOR);                \
        return unknown_allocators[n](WORDS(AS_ARGUMENT));       \
    }
UNKNOWN_ALLOCATOR(0)
UNKNOWN_ALLOCATOR(1)
UNKNOWN_ALLOCATOR(2)
UNKNOWN_ALLOCATOR(3)

/* The loader's own functions lead to our layer. */
static bool is_the_loaders(const char *name)
{
    static const char *const names[] = {
#undef HOOK
#undef ANSWER
#undef VOID_HOOK
#define VOID_HOOK(function, ...) #function,
#define HOOK(type, function, ...) #function,
#define ANSWER(type, function, ...) #function,
#include "apis/opencl/hooks.def"
        NULL};

    return text_in_list(name, names);
}

static bool may_allocate(const char *name)
{
    static const char *const words[] = {"Alloc", "CreateBuffer", "CreateImage", "CreateFrom", "ImportMemory"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(name, words[i]) && !text_starts_with(name, "clGet"))
            return !is_the_loaders(name);
    return false;
}

/* Its memory cannot be counted, but the profile can say whether there was any. */
static void *watch_unknown_allocator(const char *name, void *real)
{
    static void *const wrappers[COPIES] = {unknown_allocator_0, unknown_allocator_1, unknown_allocator_2,
                                           unknown_allocator_3};
    HOLD(&opencl_lock);

    allocator_is_unknown(name);
    for (size_t copy = 0; copy < COPIES; copy++) {
        if (!unknown_allocators[copy])
            unknown_allocators[copy] = real;
        if (unknown_allocators[copy] == real)
            return wrappers[copy];
    }
    account_note_gap(GAP_UNKNOWN_ALLOCATOR);
    return real;
}

void *opencl_wrap_extension(api_table api, const char *name, void *real)
{
    for (size_t i = 0; real && name && i < COUNT_OF(extensions); i++)
        if (strcmp(extensions[i].name, name) == 0)
            return bind(&extensions[i], api, real);
    return real && name && may_allocate(name) ? watch_unknown_allocator(name, real) : real;
}
