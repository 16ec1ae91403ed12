#include "analysis/runtimes.h"

#include "base/text.h"
#include "encode/naming.h"
#include "model/apis.h"

// clang-format off
static const char *const frameworks[] = {
    "libtorch*", "libc10*", "libtensorflow*", "libonnxruntime*", "libggml*", "libllama*", NULL,
};

static const char *const their_libraries[] = {
    "libmkl*", "libdnnl*", "libopenblas*", "libomp*", "libgomp*", "libiomp*", "libprotobuf*", "libabsl*", NULL,
};

/* Those that keep what they take from a device in a pool of their own, to the end. */
static const char *const pooling_frameworks[] = {
    "libtorch*", "libc10*", "libtensorflow*", "libonnxruntime*", "xla_*", NULL,
};

/* A framework calls these, and keeps their handles, workspaces and streams for the life of the process. */
static const char *const device_libraries[] = {
    "libcud*", "libcubl*", "libcufft*", "libcurand*", "libcusolver*", "libcusparse*", "libnccl*",
    "libamdhip64*", "libhip*", "libroc*", "libMIOpen*", "librccl*", "libsycl*", "libur_*", "libumf*", "libze_*", NULL,
};

static const char *const packages[] = {
    "-packages/torch/", "-packages/tensorflow/", "-packages/onnxruntime/", "-packages/numpy/", "-packages/jaxlib/", NULL,
};
// clang-format on

static bool is_in(const struct frame *frame, const char *const *modules)
{
    return text_in_list(text_file_name(frame->module), modules);
}

/* Through ctypes or cffi it is the user who allocates, whatever code does it. */
static bool is_foreign_call(const struct frame *frame)
{
    return g_str_has_prefix(frame->symbol, "ffi_") || is_in(frame, TEXTS("_ctypes*", "libffi*", "_cffi*"));
}

static bool is_runtime_code(const struct frame *frame)
{
    for (const char *const *package = packages; *package; package++)
        if (strstr(frame->module, *package))
            return true;
    return !is_foreign_call(frame) &&
           (frame_is_interpreters(frame) || is_in(frame, frameworks) || is_in(frame, their_libraries));
}

/* Whether nothing but a runtime's code stands between the allocation and the innermost interpreted frame. */
static bool only_runtime_allocated(const struct stack *stack)
{
    bool any = false;

    for (; stack && !stack->frame->language; stack = stack->caller) {
        if (is_runtime_code(stack->frame))
            any = true;
        else if (!naming_is_plumbing(stack->frame->module, "") && strcmp(stack->frame->symbol, "_start") != 0)
            return false;
    }
    return any;
}

/* Whether a library allocated it on a framework's call. The program above that was never given the block. */
static bool only_frameworks_library_allocated(const struct stack *stack)
{
    bool any = false;

    for (; stack && (naming_is_plumbing(stack->frame->module, "") || is_in(stack->frame, their_libraries));
         stack = stack->caller)
        any |= is_in(stack->frame, their_libraries);
    return any && stack && is_in(stack->frame, frameworks);
}

/* Whether it was a framework that asked for a device object, and not the user, through it or otherwise. */
static bool only_framework_asked(const struct stack *stack)
{
    while (stack && (naming_is_plumbing(stack->frame->module, "") || is_in(stack->frame, device_libraries)))
        stack = stack->caller;
    return stack && is_in(stack->frame, pooling_frameworks);
}

/* SYCL's runtime caches its modules, streams and events, and cuda.core unloads no module. */
static bool is_cached_by_runtime(const struct site *site)
{
    const struct stack *stack = site_machine_stack(site);

    while (stack && g_str_has_prefix(text_file_name(stack->frame->module), "cydriver."))
        stack = stack->caller;
    if (!stack || site->space->role != ROLE_OBJECT)
        return false;
    return g_str_has_prefix(text_file_name(stack->frame->module), "libur_adapter") ||
           (strstr(stack->frame->module, "/cuda/core/") && strcmp(site->space->object, "module") == 0);
}

/* Whether the import that is under way is one that an installed package asked for, or one of its modules. */
static bool package_is_importing(const struct stack *calls)
{
    const struct stack *users_part = stack_users_part(calls);

    if (!stack_is_importing(calls))
        return false;
    while (calls != users_part && g_str_has_prefix(calls->frame->file, "<frozen "))
        calls = calls->caller;
    return calls != users_part && strstr(calls->frame->file, "-packages/");
}

bool leak_is_runtimes(const struct profile *profile, const struct leak *leak)
{
    const struct stack *calls = site_calls(leak->site);

    if (profile->format < 2)
        return false;
    if (!leak_is_of_host(leak))
        return api_is_new_since_format_1(leak->site->space->api) &&
               (only_framework_asked(site_stack(leak->site)) || is_cached_by_runtime(leak->site));
    if (package_is_importing(calls))
        return true;

    bool is_one_small_block = leak->count == 1 && leak->bytes <= RUNTIME_LEAK_LIMIT;

    return (is_one_small_block && only_frameworks_library_allocated(site_stack(leak->site))) ||
           ((is_one_small_block || stack_is_importing(calls)) &&
            only_runtime_allocated(site_stack(leak->site)));
}

/* PyTorch remembers the storage of the batches that it gets from workers, and prunes that at 128 entries. */
bool site_is_runtimes_cache(const struct site *site)
{
    const struct stack *calls = site->space->role == ROLE_OWNED ? site_calls(site) : NULL;

    return calls && g_str_has_suffix(calls->frame->file, "/torch/multiprocessing/reductions.py");
}

bool stack_builds_autograd_graph(const struct stack *stack)
{
    stack = stack_without_operator_new(stack);
    return stack && strstr(frame_function(stack->frame), "torch::autograd::Edge");
}

bool stack_is_in_tensorflow(const struct stack *stack)
{
    while (stack && !is_in(stack->frame, TEXTS("libtensorflow*")))
        stack = stack->caller;
    return stack != NULL;
}
