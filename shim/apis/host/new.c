/* C++ operator new and delete.
 *
 * libstdc++'s end in malloc and free, so they are only passed on. Those of jemalloc and
 * mimalloc do not, and are recorded here. Exceptions pass through these frames, so none of
 * them is inside the account while it calls an operator new. */
#include "account/enter.h"
#include "apis/host/host.h"
#include "base/loaded.h"
#include "base/next.h"
#include "base/sys.h"
#include "intercept/modules.h"

#include <sys/auxv.h>

/* X(symbol, parameters, arguments, alignment) */
#define NEW_FORMS(X, name)                                                                   \
    X(name, (size_t size), (size), 0)                                                        \
    X(name##RKSt9nothrow_t, (size_t size, const void *tag), (size, tag), 0)                  \
    X(name##St11align_val_t, (size_t size, size_t alignment), (size, alignment), alignment)  \
    X(name##St11align_val_tRKSt9nothrow_t, (size_t size, size_t alignment, const void *tag), \
      (size, alignment, tag), alignment)

#define DELETE_FORMS(X, name)                                                                            \
    X(name, (void *block), (block), 0)                                                                   \
    X(name##m, (void *block, size_t size), (block, size), 0)                                             \
    X(name##RKSt9nothrow_t, (void *block, const void *tag), (block, tag), 0)                             \
    X(name##St11align_val_t, (void *block, size_t alignment), (block, alignment), 0)                     \
    X(name##mSt11align_val_t, (void *block, size_t size, size_t alignment), (block, size, alignment), 0) \
    X(name##St11align_val_tRKSt9nothrow_t, (void *block, size_t alignment, const void *tag),             \
      (block, alignment, tag), 0)

#define NEW_OPERATORS(X) NEW_FORMS(X, _Znwm) NEW_FORMS(X, _Znam)
#define DELETE_OPERATORS(X) DELETE_FORMS(X, _ZdlPv) DELETE_FORMS(X, _ZdaPv)

struct form {
    const char *symbol;
    void *next;
    bool is_allocators;
};

#define OPERATOR_ID(symbol, ...) ID##symbol,
#define OPERATOR_ROW(symbol, ...) {#symbol, NULL, false},
enum { NEW_OPERATORS(OPERATOR_ID) DELETE_OPERATORS(OPERATOR_ID) OPERATOR_COUNT };
static struct form forms[OPERATOR_COUNT] = {NEW_OPERATORS(OPERATOR_ROW) DELETE_OPERATORS(OPERATOR_ROW)};

struct definition_search {
    const struct loaded *shim;
    const char *symbol;
    bool passed_us, found;
};

static void look_for_definition(const struct loaded *module, void *context)
{
    struct definition_search *search = context;

    search->found |= search->passed_us && loaded_symbol(module, search->symbol);
    search->passed_us |= module->link == search->shim->link;
}

/* With no C++ runtime in the program, ours would displace the operators of each C++ plugin
 * that it loads, with nothing to pass the call on to. The linker ignores a symbol whose
 * value is zero. The link puts no code on the pages of the symbol table. */
static void withdraw_unless_found(const struct loaded *shim)
{
    ElfW(Sym) * entries[OPERATOR_COUNT];
    size_t count = 0;
    uintptr_t start = UINTPTR_MAX;
    uintptr_t end = 0;

    for (const struct form *form = forms; form < forms + OPERATOR_COUNT; form++) {
        if (form->next || !(entries[count] = loaded_symbol(shim, form->symbol)))
            continue;
        start = min_u64(start, (uintptr_t)entries[count] & -getauxval(AT_PAGESZ));
        end = max_u64(end, (uintptr_t)(entries[count++] + 1));
    }
    if (count && SYS(mprotect, start, end - start, PROT_READ | PROT_WRITE) == 0)
        while (count)
            entries[--count]->st_value = 0;
}

void host_find_operators(void)
{
    struct loaded shim;

    if (!loaded_find((uintptr_t)forms, &shim))
        return;
    for (struct form *form = forms; form < forms + OPERATOR_COUNT; form++) {
        /* Looking first, because a dlsym that fails allocates, and sets dlerror. */
        struct definition_search search = {&shim, form->symbol, false, false};

        loaded_each(look_for_definition, &search);
        form->next = search.found ? next_dlsym()(RTLD_NEXT, form->symbol) : NULL;
        form->is_allocators = form->next && module_is_allocator(form->next);
    }
    withdraw_unless_found(&shim);
}

/* An operator may be the first hook that runs. */
static const struct form *form_for(int id)
{
    if (UNLIKELY(!forms[id].next))
        guest_attach();
    return &forms[id];
}

/* The allocator's own operator is called only once its malloc has failed: it then runs the
 * new-handler, or throws. */
#define DEFINE_NEW(symbol, parameters, arguments, alignment)                     \
    EXPORT void *symbol parameters;                                              \
    void *symbol parameters                                                      \
    {                                                                            \
        const struct form *form = form_for(ID##symbol);                          \
        __typeof__(symbol) *forward = (__typeof__(symbol) *)form->next;          \
                                                                                 \
        if (LIKELY(forward && !form->is_allocators)) {                           \
            if (alignment)                                                       \
                host_expect_rounded(size);                                       \
            return forward arguments;                                            \
        }                                                                        \
        void *block = host_allocate("operator new", alignment, size);            \
        return block || !forward ? block : host_record(forward arguments, size); \
    }

#define DEFINE_DELETE(symbol, parameters, arguments, unused)            \
    EXPORT void symbol parameters;                                      \
    void symbol parameters                                              \
    {                                                                   \
        const struct form *form = form_for(ID##symbol);                 \
        __typeof__(symbol) *forward = (__typeof__(symbol) *)form->next; \
                                                                        \
        if (form->is_allocators)                                        \
            host_forget(block);                                         \
        if (forward)                                                    \
            forward arguments;                                          \
        else                                                            \
            free(block);                                                \
    }

NEW_OPERATORS(DEFINE_NEW)
DELETE_OPERATORS(DEFINE_DELETE)
