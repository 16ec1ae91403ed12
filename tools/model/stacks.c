#include "model/stacks.h"

#include "base/text.h"
#include "encode/naming.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

struct frame_entry {
    struct frame frame;
    const char *function, *short_function; /* once asked for */
    enum { UNDECIDED, PLUMBING, OWN } role;
};

struct stack_entry {
    struct stack stack;
    const struct stack *by_name, *by_line, *users_part, *folded; /* once asked for */
    enum { UNKNOWN_OWNER, USERS, LIBRARYS } owner;
    bool has_calls, is_importing;
};

static GHashTable *frames, *stacks;
static GMutex frames_mutex, stacks_mutex;
static GSList *skipped;
static bool stay_unfolded;

static guint hash_frame(gconstpointer key)
{
    const struct frame *frame = key;
    return (guint)hash_mix(hash_pair((uintptr_t)frame->symbol, frame->address),
                           (uintptr_t)frame->module + frame->line);
}

static gboolean same_frame(gconstpointer first, gconstpointer second)
{
    const struct frame *a = first;
    const struct frame *b = second;

    return a->symbol == b->symbol && a->module == b->module && a->file == b->file && a->line == b->line &&
           a->address == b->address && a->function_start == b->function_start && a->inlined == b->inlined &&
           a->driver == b->driver && a->language == b->language;
}

static guint hash_stack(gconstpointer key)
{
    const struct stack *stack = key;
    return (guint)hash_pair((uintptr_t)stack->frame, (uintptr_t)stack->caller);
}

static gboolean same_stack(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(struct stack)) == 0;
}

static void *intern(GHashTable *table, const void *entry, size_t size)
{
    void *found = g_hash_table_lookup(table, entry);

    if (!found)
        g_hash_table_add(table, found = g_memdup2(entry, size));
    return found;
}

const struct frame *frame_intern(struct frame frame)
{
    HOLD_MUTEX(&frames_mutex);
    frames = frames ? frames : g_hash_table_new(hash_frame, same_frame);
    return intern(frames, &(struct frame_entry){.frame = frame}, sizeof(struct frame_entry));
}

const struct stack *stack_push(const struct stack *caller, const struct frame *frame)
{
    HOLD_MUTEX(&stacks_mutex);
    stacks = stacks ? stacks : g_hash_table_new(hash_stack, same_stack);
    return intern(stacks,
                  &(struct stack_entry){.stack = {frame, caller},
                                        .has_calls = frame->language || stack_has_calls(caller)},
                  sizeof(struct stack_entry));
}

/* A crafted symbol can expand exponentially, so the output is cut off. */
struct demangling {
    char text[TEXT_LIMIT];
    size_t length;
    jmp_buf too_long;
};

static void append_demangled(const char *text, size_t length, void *context)
{
    struct demangling *out = context;

    if (length >= sizeof out->text - out->length)
        longjmp(out->too_long, 1);
    memcpy(out->text + out->length, text, length);
    out->length += length;
}

static const char *demangle(const char *volatile symbol, int flags)
{
    static __thread struct demangling out;

    out.length = 0;
    if (setjmp(out.too_long))
        return symbol;
    /* Rust's older mangling is also valid as C++, and reads worse that way. */
    bool is_rust = g_str_has_prefix(symbol, "_ZN") && strstr(symbol, "17h") &&
                   rust_demangle_callback(symbol, flags, append_demangled, &out);
    if (!is_rust)
        out.length = 0;
    return is_rust || cplus_demangle_v3_callback(symbol, flags, append_demangled, &out)
               ? text_from_bytes(out.text, out.length)
               : symbol;
}

/* SYCL names a kernel by the symbol of its type's name. */
const char *readable_kernel_name(const char *name)
{
    const char *prefix = "typeinfo name for ";
    const char *readable = g_str_has_prefix(name, "_Z") ? demangle(name, DMGL_ANSI) : name;

    return g_str_has_prefix(readable, prefix) ? text_intern(readable + strlen(prefix)) : readable;
}

static const char *name_of(const struct frame *frame, int flags)
{
    if (frame->language)
        return frame->symbol;
    if (g_str_has_prefix(frame->symbol, "_Z"))
        return demangle(frame->symbol, flags);
    /* The compiler's clones (f.cold, f.isra.0) and versioned symbols (f@@V2) are all still f. */
    if (*frame->symbol) {
        const char *end = frame->symbol + strcspn(frame->symbol, ".@");
        bool is_suffix = *end == '@' ||
                         text_in_list(end, (const char *const[]){".cold*", ".part*", ".isra*", ".constprop*",
                                                                 ".lto_priv*", ".llvm*", NULL});

        return is_suffix && end > frame->symbol
                   ? text_printf("%.*s", (int)(end - frame->symbol), frame->symbol)
                   : frame->symbol;
    }
    if (!*frame->module)
        return text_intern("(generated code)");
    return frame->function_start ? text_printf("%s+0x%" G_GINT64_MODIFIER "x", text_file_name(frame->module),
                                               frame->function_start)
                                 : text_intern(text_file_name(frame->module));
}

const char *frame_function(const struct frame *frame)
{
    struct frame_entry *entry = (struct frame_entry *)frame;
    return entry->function ? entry->function : (entry->function = name_of(frame, DMGL_PARAMS | DMGL_ANSI));
}

/* A function has a frame for each of its calls, and demangling is slow. */
static const char *short_name_of(const struct frame *frame)
{
    static GHashTable *by_symbol;
    static GMutex mutex;

    if (frame->language || !*frame->symbol)
        return name_of(frame, DMGL_NO_OPTS);
    HOLD_MUTEX(&mutex);
    by_symbol = by_symbol ? by_symbol : g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(by_symbol, frame->symbol))
        g_hash_table_insert(by_symbol, (void *)frame->symbol, (void *)name_of(frame, DMGL_NO_OPTS));
    return g_hash_table_lookup(by_symbol, frame->symbol);
}

const char *frame_short_function(const struct frame *frame)
{
    struct frame_entry *entry = (struct frame_entry *)frame;

    if (!ACQUIRE(entry->short_function))
        PUBLISH(entry->short_function, short_name_of(frame));
    return ACQUIRE(entry->short_function);
}

const char *frame_place(const struct frame *frame)
{
    return *frame->file ? text_printf("%s:%u", text_file_name(frame->file), frame->line)
                        : text_file_name(frame->module);
}

bool pattern_matches(const char *pattern, const char *text)
{
    bool anchored = *pattern == '^';

    for (pattern += anchored;; pattern++, anchored = false) {
        size_t length = strcspn(pattern, "*");
        size_t left = strlen(text);

        if (!pattern[length] && length && pattern[length - 1] == '$')
            return left >= length - 1 && (!anchored || left == length - 1) &&
                   memcmp(text + left - (length - 1), pattern, length - 1) == 0;

        const char *found = memmem(text, anchored ? MIN(left, length) : left, pattern, length);
        if (!found || !pattern[length])
            return found != NULL;
        text = found + length;
        pattern += length;
    }
}

void frames_skip(const char *pattern)
{
    skipped = g_slist_prepend(skipped, g_strdup(pattern));
}

static bool is_skipped(const struct frame *frame)
{
    for (const GSList *pattern = skipped; pattern; pattern = pattern->next)
        if (pattern_matches(pattern->data, frame_short_function(frame)) ||
            pattern_matches(pattern->data, text_file_name(frame->language ? frame->file : frame->module)))
            return true;
    return false;
}

static bool is_plumbing(const struct frame *frame)
{
    return naming_is_plumbing(frame->module, frame->symbol) || strstr(frame->file, "/include/c++/") ||
           (frame->inlined && g_str_has_prefix(frame->file, "/usr/include/") &&
            strstr(frame->file, "/bits/")) ||
           naming_is_plumbing("", frame_short_function(frame));
}

bool frame_is_plumbing(const struct frame *frame)
{
    struct frame_entry *entry = (struct frame_entry *)frame;

    if (entry->role == UNDECIDED)
        entry->role = (!frame->language && is_plumbing(frame)) || is_skipped(frame) ? PLUMBING : OWN;
    return entry->role == PLUMBING;
}

static bool is_operator_new(const struct frame *frame)
{
    return *frame->symbol == '_' &&
           (text_starts_with(frame->symbol, "_Znw") || text_starts_with(frame->symbol, "_Zna"));
}

const struct stack *stack_without_operator_new(const struct stack *stack)
{
    while (stack && stack->caller && is_operator_new(stack->frame))
        stack = stack->caller;
    return stack;
}

bool frame_offer(struct op_picker *picker, const struct frame *frame, bool has_caller)
{
    if (!picker->frame && has_caller && is_operator_new(frame))
        return false;
    return op_picker_offer(picker, (uintptr_t)frame, (uintptr_t)frame->module, *frame->symbol,
                           frame_is_plumbing(frame));
}

const struct frame *stack_allocator(const struct stack *stack)
{
    struct op_picker picker = {0};

    while (stack && !frame_offer(&picker, stack->frame, stack->caller))
        stack = stack->caller;
    return (const struct frame *)picker.frame;
}

const struct stack *stack_users_part(const struct stack *calls)
{
    struct stack_entry *entry = (struct stack_entry *)calls;

    if (entry && entry->owner == UNKNOWN_OWNER) {
        const struct stack *outer = stack_users_part(calls->caller);
        bool caller_is_users = !calls->caller || ((const struct stack_entry *)calls->caller)->owner == USERS;

        entry->owner = naming_is_users(calls->frame->file, caller_is_users) ? USERS : LIBRARYS;
        entry->users_part = entry->owner == USERS && !frame_is_plumbing(calls->frame) ? calls : outer;
        entry->is_importing =
            g_str_has_prefix(calls->frame->file, "<frozen importlib") || stack_is_importing(calls->caller);
    }
    return entry ? entry->users_part : NULL;
}

static const struct stack *calls_in(const struct stack *stack)
{
    while (stack_has_calls(stack) && !stack->frame->language)
        stack = stack->caller;
    return stack_has_calls(stack) ? stack_push(calls_in(stack->caller), stack->frame) : NULL;
}

const struct frame *stack_users_line(const struct stack *stack)
{
    const struct stack *part = stack_users_part(calls_in(stack));

    return part ? part->frame : NULL;
}

bool stack_is_importing(const struct stack *calls)
{
    return calls && stack_users_part(calls) != calls && ((const struct stack_entry *)calls)->is_importing;
}

/* A program that embeds the interpreter shares a module with it, so there only the names tell. */
bool frame_is_interpreters(const struct frame *frame)
{
    return !frame->language &&
           (text_in_list(text_file_name(frame->module), TEXTS("python", "python3*", "libpython3*")) ||
            strstr(frame->module, "/lib-dynload/") ||
            text_in_list(frame->symbol, TEXTS("Py_*", "_Py*", "PyObject_*", "PyEval_*")));
}

bool stack_has_calls(const struct stack *stack)
{
    return stack && ((const struct stack_entry *)stack)->has_calls;
}

/* What is outside the outermost call stays only if it is an embedding program's own. */
static const struct stack *fold(const struct stack *stack)
{
    struct stack_entry *entry = (struct stack_entry *)stack;

    if (entry && !entry->folded) {
        const struct stack *outer = fold(stack->caller);
        bool is_start_up = !entry->has_calls && !outer && frame_is_plumbing(stack->frame);

        if (is_start_up || frame_is_interpreters(stack->frame))
            return entry->folded = outer;
        entry->folded = stack_push(outer, stack->frame);
    }
    return entry ? entry->folded : NULL;
}

static int frames_shown;

void stacks_show_frames(int count)
{
    frames_shown = count;
}

int stacks_frames_shown(int usual)
{
    return frames_shown ? frames_shown : usual;
}

void stacks_stay_unfolded(void)
{
    stay_unfolded = true;
}

bool stacks_are_unfolded(void)
{
    return stay_unfolded;
}

const struct stack *stack_folded(const struct stack *stack)
{
    return stack_has_calls(stack) && !stay_unfolded ? fold(stack) : stack;
}

/* A named function is matched whatever its module is called. */
const struct frame *frame_by_name(const struct frame *frame)
{
    const char *empty = text_intern("");

    return frame_intern((struct frame){
        .symbol = *frame->symbol ? frame_short_function(frame) : empty,
        .module = *frame->symbol ? empty : text_intern(text_file_name(frame->module)),
        .file = empty,
    });
}

const struct stack *stack_by_name(const struct stack *stack)
{
    g_autoptr(GPtrArray) pending = g_ptr_array_new();

    for (; stack && !((const struct stack_entry *)stack)->by_name; stack = stack->caller)
        g_ptr_array_add(pending, (void *)stack);

    const struct stack *named = stack ? ((const struct stack_entry *)stack)->by_name : NULL;
    for (guint i = pending->len; i-- > 0;) {
        struct stack_entry *entry = pending->pdata[i];

        /* What calls main is the same in every stack. */
        if (named && strcmp(entry->stack.frame->symbol, "main") == 0 &&
            g_str_has_prefix(named->frame->module, "libc.so"))
            named = NULL;
        named = entry->by_name = stack_push(named, frame_by_name(entry->stack.frame));
    }
    return named;
}

const struct stack *stack_by_line(const struct stack *stack)
{
    struct stack_entry *entry = (struct stack_entry *)stack;

    if (entry && !entry->by_line) {
        struct frame frame = *stack->frame;

        frame.address = frame.line ? 0 : frame.address;
        entry->by_line = stack_push(stack_by_line(stack->caller), frame_intern(frame));
    }
    return entry ? entry->by_line : NULL;
}
