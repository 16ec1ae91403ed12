/* A module is found in its frame of Module._call_impl, and named by the attribute under which its caller has
 * it. */
#include "account/enter.h"
#include "account/scopes.h"
#include "account/thread.h"
#include "base/arena.h"
#include "base/text.h"
#include "ledger/store.h"
#include "names/python/api.h"
#include "names/python/frames.h"
#include "names/python/functions.h"
#include "names/python/objects.h"
#include "names/torch/torch.h"

/* Containers such as ModuleList are never called, so a module may lie some levels down in its caller. */
enum { NESTING_LIMIT = 32, CONTAINER_DEPTH_LIMIT = 4, PATH_SIZE = 256 };

struct known_module {
    const void *caller;
    const void *reference; /* a weak one: the address may go to another module */
    char path[PATH_SIZE];
};

static struct lock lock;
static struct map known; /* by address */

void torch_forget_modules(void)
{
    known = (struct map){0};
}

static const char *class_name(const void *module)
{
    return (const char *)*python_type_field(python_type_of(module), TYPE_NAME);
}

/* Reads only dicts, so that none of the program's code runs. The result is borrowed, and may be NULL. */
static void *children_of(void *module)
{
    void *attributes = python.PyObject_GenericGetDict(module, NULL);
    void *children = attributes ? python.PyDict_GetItemString(attributes, "_modules") : NULL;

    python.Py_DecRef(attributes);
    return children;
}

/* Appends the path from `parent` to a module that is exactly `depth` levels under it. */
static bool find_path(void *parent, const void *module, int depth, char *path)
{
    void *children = children_of(parent);
    size_t length = strlen(path);
    ssize_t position = 0;
    void *name;
    void *child;

    while (children && length + 8 < PATH_SIZE && python.PyDict_Next(children, &position, &name, &child)) {
        if (depth == 1 && child != module)
            continue;
        python_copy_text(name, path + length, PATH_SIZE - length - 1);
        if (depth == 1 || (text_append(path, PATH_SIZE, "/") && find_path(child, module, depth - 1, path)))
            return true;
    }
    path[length] = '\0';
    return false;
}

/* The interpreter's own dict holds the reference, so that it is freed with all else, and is no leak. */
static const void *weak_reference_to(void *module)
{
    void *owner = python.PyInterpreterState_GetDict(python.PyInterpreterState_Get());
    void *reference = owner ? python.PyWeakref_NewRef(module, NULL) : NULL;
    char key[40];

    TEXT_SET(key, "memprof_module_%p", module);
    bool is_kept = reference && python.PyDict_SetItemString(owner, key, reference) == 0;

    python.Py_DecRef(reference);
    return is_kept ? reference : NULL;
}

static void remember(const void *module, const struct known_module *learned)
{
    HOLD(&lock);
    struct known_module *entry = map_get_pointer(&known, (uintptr_t)module);

    if (!entry && (entry = ARENA_NEW(struct known_module)) &&
        !map_put(&known, (uintptr_t)module, (uintptr_t)entry)) {
        ARENA_DELETE(entry);
        return;
    }
    if (entry)
        *entry = *learned;
}

static void learn(void *caller, void *module, char *path)
{
    struct known_module learned = {.caller = caller};

    WITH_GIL();
    for (int depth = 1; depth <= CONTAINER_DEPTH_LIMIT && !find_path(caller, module, depth, learned.path);)
        depth++;
    if (!*learned.path)
        TEXT_SET(learned.path, "%s", class_name(module));
    /* The old reference may be freed now, so first no other thread may find it. */
    remember(module, &learned);
    learned.reference = weak_reference_to(module);
    remember(module, &learned);
    memcpy(path, learned.path, PATH_SIZE);
}

static bool recall(const void *caller, const void *module, char *path)
{
    HOLD(&lock);
    const struct known_module *entry = map_get_pointer(&known, (uintptr_t)module);

    if (!entry || entry->caller != caller || !entry->reference ||
        python_pointer_at(entry->reference, python_layout.object_size) != module)
        return false;
    memcpy(path, entry->path, strlen(entry->path) + 1);
    return true;
}

/* Returns how many there are, the outermost last. Past the limit, the inner ones are left out. */
static size_t list_calls(const void *calls[NESTING_LIMIT])
{
    static struct python_search call = {"_call_impl", "nn/modules/module.py"};
    size_t count = 0;

    for (const void *frame = NULL; (frame = python_find_frame(&call, frame));) {
        if (count == NESTING_LIMIT)
            memmove(calls, calls + 1, --count * sizeof *calls);
        calls[count++] = frame;
    }
    return count;
}

/* How many of the thread's calls of modules its open scopes stand for. SIZE_MAX if no more may be opened. */
static size_t calls_opened(void)
{
    ENTER(thread);
    if (!thread || op_row(thread->op)->in_operator || thread->unrecorded_scopes)
        return SIZE_MAX;
    for (uint32_t op = thread->op; op && op_row(op)->kind != OP_BORROWED; op = op_row(op)->parent)
        if (op_row(op)->kind == OP_MODULE)
            return op_row(op)->module_calls;
    return 0;
}

static void open_path(char *path, size_t module_calls)
{
    ENTER(thread);
    for (char *part; thread && (part = strsep(&path, "/"));)
        if (framework_scope_begin(thread, (struct op_name){OP_MODULE, part}, NULL))
            op_row(thread->op)->module_calls = (uint16_t)module_calls;
}

void torch_open_modules(void)
{
    const void *calls[NESTING_LIMIT];
    size_t opened = calls_opened();
    size_t count = opened == SIZE_MAX ? 0 : list_calls(calls);
    void *caller = opened && opened <= count ? python_local(calls[count - opened], "self") : NULL;
    char path[PATH_SIZE];

    if (!opened)
        torch_follow_outermost(count ? calls[count - 1] : NULL);
    while (opened < count) {
        void *module = python_local(calls[count - ++opened], "self");

        if (!module)
            return;
        if (!caller)
            *(char *)mempcpy(path, class_name(module), strnlen(class_name(module), PATH_SIZE - 1)) = '\0';
        else if (!recall(caller, module, path))
            learn(caller, module, path);
        open_path(path, opened);
        caller = module;
    }
}
