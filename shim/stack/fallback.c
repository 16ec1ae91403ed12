#include "stack/fallback.h"

#include "base/arena.h"
#include "base/loaded.h"
#include "base/next.h"
#include "base/sys.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libunwind.h>
#include <pthread.h>

#define QUOTE(name) #name
#define NAME_OF(symbol) QUOTE(symbol)
#define FIND(library, symbol) ((__typeof__(&(symbol)))dlsym((library), NAME_OF(symbol)))

static struct {
    __typeof__(&unw_init_local) init_local;
    __typeof__(&unw_step) step;
    __typeof__(&unw_get_reg) get_reg;
    __typeof__(&unw_flush_cache) flush_cache;
#ifdef __x86_64__
    __typeof__(&unw_tdep_getcontext) getcontext;
#endif
    unw_addr_space_t space;
    bool usable;
} libunwind;

/* Too large for the small stacks that programs allocate on. */
struct walk_state {
    unw_context_t registers;
    unw_cursor_t cursor;
};

static THREAD_LOCAL uintptr_t readable_page;

/* Replaces libunwind's own, which tests addresses through a pipe that it keeps open, and
 * closes or writes to whatever file the program has since put at those numbers. */
static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *unused)
{
    (void)space, (void)unused;
    if (write)
        return -UNW_EINVAL;
    if (((address ^ readable_page) | ((address + 7) ^ readable_page)) >> 12) {
        if (!sys_readable(address))
            return -UNW_EINVAL;
        readable_page = address;
    }
    __builtin_memcpy(value, (const void *)address, sizeof *value);
    return 0;
}

/* The first call into libunwind opens that pipe, on the two lowest free numbers. */
static unw_accessors_t *start_without_pipe(__typeof__(&unw_get_accessors) get_accessors)
{
    int free_numbers[2];
    struct stat status;

    if (SYS(pipe2, free_numbers, O_CLOEXEC) < 0)
        return NULL;
    sys_close(free_numbers[0]);
    sys_close(free_numbers[1]);

    unw_accessors_t *accessors = get_accessors(libunwind.space);
    for (int i = 0; i < 2; i++)
        if (SYS(fstat, free_numbers[i], &status) == 0 && S_ISFIFO(status.st_mode))
            sys_close(free_numbers[i]);
    return accessors;
}

void fallback_load(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_LAZY | RTLD_LOCAL);
    unw_addr_space_t *space = library ? FIND(library, unw_local_addr_space) : NULL;

    if (!space) {
        forget_dl_error();
        return;
    }
    libunwind.space = *space;
    libunwind.init_local = FIND(library, unw_init_local);
    libunwind.step = FIND(library, unw_step);
    libunwind.get_reg = FIND(library, unw_get_reg);
    libunwind.flush_cache = FIND(library, unw_flush_cache);
#ifdef __x86_64__
    libunwind.getcontext = FIND(library, unw_tdep_getcontext);
#endif

    unw_accessors_t *accessors = start_without_pipe(FIND(library, unw_get_accessors));
    if (accessors) {
        accessors->access_mem = access_memory;
        PUBLISH(libunwind.usable, true);
    }
}

void fallback_disable(void)
{
    libunwind.usable = false;
}

bool fallback_holds(uintptr_t return_address)
{
    return ACQUIRE(libunwind.usable) &&
           loaded_same_module((const void *)return_address, (const void *)libunwind.step);
}

void fallback_flush(void)
{
    if (ACQUIRE(libunwind.usable))
        libunwind.flush_cache(libunwind.space, 0, 0);
}

static void visit_frames(unw_cursor_t *cursor, frame_visitor *visit, void *context)
{
    unw_word_t address;
    unw_word_t sp;

    while (libunwind.step(cursor) > 0 && libunwind.get_reg(cursor, UNW_REG_IP, &address) == 0 &&
           libunwind.get_reg(cursor, UNW_REG_SP, &sp) == 0 && address && visit(address, sp, context))
        continue;
}

void fallback_walk(frame_visitor *visit, void *context)
{
    struct walk_state *state = ACQUIRE(libunwind.usable) ? ARENA_NEW(struct walk_state) : NULL;
    int saved_errno = errno;
    int cancel_state;

    if (!state)
        return;
    /* libunwind may open files, and malloc must not become a cancellation point. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    readable_page = 0;
#ifdef __x86_64__
    libunwind.getcontext(&state->registers);
#else
    (void)unw_getcontext(&state->registers);
#endif
    if (libunwind.init_local(&state->cursor, &state->registers) == 0)
        visit_frames(&state->cursor, visit, context);
    ARENA_DELETE(state);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}
