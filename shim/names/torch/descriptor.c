/* The RecordFunction callbacks, through which PyTorch tells of each operator and range. */
#include "account/enter.h"
#include "account/thread.h"
#include "base/options.h"
#include "base/text.h"
#include "intercept/patch.h"
#include "ledger/store.h"
#include "names/framework.h"
#include "names/source.h"
#include "names/torch/torch.h"

#define OPTIMIZER_STEP "Optimizer.step#"

enum { SCOPE_FUNCTION, SCOPE_BACKWARD_FUNCTION, SCOPE_USER = 7 };

/* at::RecordFunctionCallback. It has ten scopes and three flags; the rest is room for a later one to have
 * more. */
struct callback {
    void *start;
    void (*end)(const void *call, void *context);
    double sampling_probability;
    bool scopes_and_flags[40];
};

static const char *(*name_of)(const void *call);

static bool is_in_operator(void)
{
    ENTER(thread);
    return !thread || op_row(thread->op)->in_operator;
}

/* An operator makes its tensors in inner ones, which they outlive, so only the outermost can tell its scratch
 * from its output. */
static void begin(const void *call, bool is_users)
{
    const char *name = is_in_operator() ? NULL : name_of(call);

    /* The engine wraps each backward node in a range with the same name at its end. */
    if (!name || !*name || text_starts_with(name, "autograd::engine::"))
        return;

    bool is_operator =
        !is_users && strstr(name, "::") && !strchr(name, ' ') && !text_starts_with(name, "torch::autograd::");

    torch_open_modules();
    framework_begin((struct op_name){is_operator ? OP_OPERATOR : OP_RANGE, name, is_operator ? name : NULL},
                    call);
}

/* In C++ each returns an empty unique_ptr, which the caller has room for. */
#define START_FUNCTION(name, is_users)                                  \
    __attribute__((used)) void *name(void **context, const void *call); \
    void *name(void **context, const void *call)                        \
    {                                                                   \
        *context = NULL;                                                \
        begin(call, is_users);                                          \
        return context;                                                 \
    }                                                                   \
    START_ENTRY(name)

#ifdef __aarch64__
/* There the room's address comes in x8. */
#define START_ENTRY(name)                                                                             \
    __asm__(".pushsection .text\n.hidden " #name "_entry\n.globl " #name "_entry\n" #name "_entry:\n" \
            "hint 34\nmov x1, x0\nmov x0, x8\nb " #name "\n.popsection");                             \
    void name##_entry(void) __attribute__((visibility("hidden")))
#else
#define START_ENTRY(name) static void *(*const name##_entry)(void **, const void *) = name
#endif

START_FUNCTION(torch_on_start, false);
START_FUNCTION(torch_on_users_start, true);

static bool is_in_optimizer(void)
{
    ENTER(thread);
    for (uint32_t op = thread ? thread->op : 0; op && op_row(op)->kind != OP_BORROWED;
         op = op_row(op)->parent)
        if (text_starts_with(store_text_at(op_row(op)->name), OPTIMIZER_STEP))
            return true;
    return false;
}

static void on_end(const void *call, void *context)
{
    (void)context;
    framework_end(call);
}

/* An optimizer may wrap another, as a subclass that calls its parent's step does. */
static void on_users_end(const void *call, void *context)
{
    const char *name = name_of(call);

    on_end(call, context);
    if (name && text_starts_with(name, OPTIMIZER_STEP) && !is_in_optimizer())
        framework_step(STEP_OPTIMIZER);
}

static void look_for_torch(void *library, const char *symbol)
{
    static bool found;
    uint64_t (*add_callback)(struct callback callback);

    (void)symbol;
    if (!library_symbol(library, "_ZN2at14RecordFunction3endEv"))
        return;
    /* A device's allocator may come with a later extension. */
    torch_follow_allocators(library);
    if (found)
        return;
    found = true;
    add_callback = library_symbol(library, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");
    name_of = library_symbol(library, "_ZNK2at14RecordFunction4nameEv");
    if (!add_callback || !name_of) {
        store_note_gap(GAP_FRAMEWORK_UNKNOWN);
        return;
    }
    add_callback((struct callback){(void *)torch_on_start_entry,
                                   on_end,
                                   1,
                                   {[SCOPE_FUNCTION] = true, [SCOPE_BACKWARD_FUNCTION] = true}});
    add_callback(
        (struct callback){(void *)torch_on_users_start_entry, on_users_end, 1, {[SCOPE_USER] = true}});
    torch_follow_workers(library);
    PUBLISH(open_enclosing_scopes, torch_open_modules);
}

const struct name_source torch_source = {&options.frameworks, look_for_torch, torch_forget_modules};
