#include "scan/roots.h"

#include "account/side_stack.h"
#include "account/thread.h"
#include "base/loaded.h"
#include "base/next.h"
#include "base/sys.h"
#include "base/text.h"
#include "heap/mappings.h"
#include "intercept/modules.h"
#include "scan/main_arena.h"

#include <gnu/libc-version.h>

/* The second is the most that lies between a thread's outermost frame and the top of its stack. */
enum { RED_ZONE = 128, LARGEST_START_FRAMES = 192 };

extern void *__libc_stack_end;

/* The libraries in which drivers compile kernels. */
#define COMPILERS TEXTS("libLLVM*", "libclang*")

__attribute__((used)) uintptr_t exit_caller[12];

struct roots {
    struct marking *marking;
    size_t descriptor_size;               /* of glibc's struct pthread */
    size_t tls_size;                      /* of the static TLS block, with the descriptor */
    struct scratch_index drivers_threads; /* a set of tids */
    bool program_compiles;                /* it links one of the COMPILERS itself */
};

/* Like its globals, the allocator's thread-locals have addresses that only look like the program's pointers.
 * The offset is from a thread's descriptor. */
static struct {
    uintptr_t offset, size;
} allocators_tls;

void roots_prepare(void)
{
    struct loaded allocator;
    void *own_copy = NULL;

    if (allocator_is_glibc || !loaded_find((uintptr_t)next.malloc, &allocator) ||
        dlinfo((void *)allocator.link, RTLD_DI_TLS_DATA, (void *)&own_copy) != 0 || !own_copy)
        return;

    struct program_headers headers = loaded_program_headers(&allocator);
    allocators_tls.offset = (uintptr_t)own_copy - (uintptr_t)pthread_self();
    for (size_t i = 0; i < headers.count; i++)
        allocators_tls.size += headers.first[i].p_type == PT_TLS ? headers.first[i].p_memsz : 0;
}

/* glibc publishes both sizes for debuggers and sanitizers. */
static void learn_thread_layout(const struct loaded *module, struct roots *roots)
{
    const ElfW(Sym) *size = loaded_symbol(module, "_thread_db_sizeof_pthread");
    const ElfW(Sym) *tls_info = loaded_symbol(module, "_dl_get_tls_static_info");
    size_t alignment;

    if (size)
        roots->descriptor_size = *(const uint32_t *)(module->link->l_addr + size->st_value);
    if (tls_info)
        ((void (*)(size_t *, size_t *))(module->link->l_addr + tls_info->st_value))(&roots->tls_size,
                                                                                    &alignment);
}

static bool is_compiler(const struct loaded *module)
{
    return text_in_list(text_file_name(module->link->l_name), COMPILERS);
}

static void note_if_it_compiles(const struct loaded *module, void *roots)
{
    if (loaded_needs(module, COMPILERS) && !is_compiler(module) && !module_is_driver(module))
        ((struct roots *)roots)->program_compiles = true;
}

/* Leaves out the `size` bytes at `skipped`, if they lie within the area. */
static void add_area_without(struct marking *marking, struct area area, uintptr_t skipped, size_t size,
                             bool driver)
{
    if (size && skipped >= area.start && skipped + size <= area.end) {
        marking_add_area(marking, (struct area){area.start, skipped, area.kind}, driver);
        area.start = skipped + size;
    }
    marking_add_area(marking, area, driver);
}

static void add_libc_data(struct marking *marking, struct area area, size_t initialized)
{
    uintptr_t stale = main_arena_find_last_remainder(area.start, area.start + initialized);

    add_area_without(marking, area, stale, sizeof stale, false);
}

static enum area_kind kind_of_globals(const struct loaded *module, bool is_driver)
{
    if (text_starts_with(text_file_name(module->link->l_name), "libc.so"))
        return AREA_LIBC;
    return is_driver && driver_globals_keep_nothing(module) ? AREA_STALE : AREA_PLAIN;
}

static void add_globals(const struct loaded *module, void *context)
{
    struct roots *roots = context;
    struct program_headers headers = loaded_program_headers(module);
    bool is_driver = module_is_driver(module);
    bool serves_driver = is_driver || (is_compiler(module) && !roots->program_compiles);
    enum area_kind kind = kind_of_globals(module, is_driver);

    if (kind == AREA_LIBC || text_starts_with(text_file_name(module->link->l_name), "ld-linux"))
        learn_thread_layout(module, roots);
    if (loaded_same_module(module->link->l_ld, exit_caller) || module_is_allocator(module->link->l_ld))
        return;
    for (const ElfW(Phdr) *segment = headers.first; segment < headers.first + headers.count; segment++) {
        uintptr_t start = module->link->l_addr + segment->p_vaddr;
        struct area area = {start, start + segment->p_memsz, kind};

        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        if (kind == AREA_LIBC)
            add_libc_data(roots->marking, area, segment->p_filesz);
        else
            marking_add_area(roots->marking, area, serves_driver);
    }
}

static void add_mapping(uintptr_t start, uintptr_t end, enum mapping_kind kind, bool driver, void *marking)
{
    if (kind != MAPPING_OF_DEVICE)
        marking_add_area(marking, (struct area){start, end, AREA_PLAIN}, driver);
}

/* The list may be our copy, into which putenv has put the program's strings. */
static void add_environment(struct marking *marking)
{
    for (char **entry = environ; entry && sys_readable((uintptr_t)entry) && *entry; entry++)
        marking_add_pointer(marking, (uintptr_t)*entry);
}

/* That is also the top of the stack of any thread but the first. */
static uintptr_t start_of_tls(const struct roots *roots, uintptr_t descriptor)
{
#ifdef __x86_64__
    return descriptor + roots->descriptor_size - roots->tls_size;
#else
    (void)roots;
    return descriptor;
#endif
}

static void add_tls(const struct roots *roots, uintptr_t descriptor, bool driver)
{
#ifdef __x86_64__
    uintptr_t end = descriptor + roots->descriptor_size;
#else
    uintptr_t end = descriptor + roots->descriptor_size + roots->tls_size;
#endif

    struct area area = {start_of_tls(roots, descriptor), end, AREA_PLAIN};

    add_area_without(roots->marking, area, descriptor + allocators_tls.offset, allocators_tls.size, driver);
}

/* If `sp` is unknown, or on a coroutine's stack, all of the thread's own stack counts. */
static void add_thread(const struct roots *roots, uintptr_t descriptor, uintptr_t sp, bool driver)
{
    bool is_first = descriptor == account.first_descriptor;
    uintptr_t top = is_first ? (uintptr_t)__libc_stack_end : descriptor;
    const struct extent *extent = memory_map_from(&roots->marking->map, top);

    add_tls(roots, descriptor, driver);
    if (!extent)
        return;
    if (sp < extent->start || sp > top) {
        marking_add_pointer(roots->marking, sp);
        sp = extent->start;
    }
    /* Above the first thread's frames are the arguments, which the program may have replaced. */
    marking_add_area(roots->marking,
                     (struct area){sp, is_first ? extent->end : start_of_tls(roots, descriptor), AREA_PLAIN},
                     driver);
}

/* Every vector register is dead across a call, and what memcpy left there would hide a leak. */
static bool has_live_vectors(const struct stopped_thread *thread)
{
    return !loaded_same_module((const void *)thread->calling_from, (const void *)gnu_get_libc_version);
}

static void add_stopped_thread(const struct roots *roots, const struct stopped_thread *thread)
{
    bool driver = scratch_index_get(&roots->drivers_threads, (uint64_t)thread->tid);
    uintptr_t end = has_live_vectors(thread) ? (uintptr_t)(thread + 1) : (uintptr_t)thread->vectors;
    uintptr_t descriptor =
        thread->thread_pointer - ((uintptr_t)__builtin_thread_pointer() - (uintptr_t)pthread_self());

    marking_add_area(roots->marking, (struct area){(uintptr_t)&thread->registers, end, AREA_PLAIN}, driver);
    add_thread(roots, descriptor, thread->sp - RED_ZONE, driver);
}

/* The kernel has a signal stack's address, and we have the argument of a thread that has yet to run. */
static void add_what_threads_were_given(struct roots *roots)
{
    EACH_THREAD(thread) {
        if (thread->tid && thread->is_driver)
            *scratch_index_slot(&roots->marking->scratch, &roots->drivers_threads, (uint64_t)thread->tid) =
                true;
        if (thread->tid && !thread->ending && thread->signal_stack.start)
            marking_add_pointer(roots->marking, thread->signal_stack.start);
    }
    for (const struct thread_start *start = thread_starts; start; start = start->next)
        marking_add_pointer(roots->marking, (uintptr_t)start->argument);
}

/* The first thread's table of the thread-locals of plugins is in no heap block. It starts with its length. */
static void add_first_tls_table(const struct roots *roots)
{
    enum { ENTRY_BYTES = 16 };
#ifdef __x86_64__
    uintptr_t table = ((const uintptr_t *)account.first_descriptor)[1];
#else
    uintptr_t table = *(const uintptr_t *)(account.first_descriptor + roots->descriptor_size);
#endif

    if (sys_readable(table - ENTRY_BYTES))
        marking_add_area(roots->marking,
                         (struct area){table,
                                       table + (*(const size_t *)(table - ENTRY_BYTES) + 1) * ENTRY_BYTES,
                                       AREA_PLAIN},
                         false);
}

static void add_segments(struct marking *marking)
{
    for (const struct extent *extent = marking->map.extents;
         extent < marking->map.extents + marking->map.count; extent++)
        if (extent->is_segment)
            add_mapping(extent->start, extent->end, MAPPING_SEGMENT, false, marking);
}

static void add_other_threads(const struct roots *roots, const struct stopped_world *world)
{
    for (size_t i = 0; i < world->count; i++)
        if (world->threads[i].stopped)
            add_stopped_thread(roots, &world->threads[i]);
    if (world->whole)
        return;
    EACH_THREAD(thread)
        if (thread->tid && !thread->ending && thread != guest.thread)
            add_thread(roots, thread->descriptor, 0, thread->is_driver);
}

/* A coroutine's stack, or a signal stack, may be a local array. The frames that switched to it then lie
 * below. */
static bool is_on_borrowed_stack(const struct stack *stack, uintptr_t stack_top)
{
    if (guest.thread && thread_is_on_signal_stack(guest.thread, __builtin_frame_address(0)))
        return true;
    /* The walk ends in libc at the start of a thread, or of a context. */
    return stack->depth && stack->frames[1].location & LOCATION_IN_LIBC &&
           minus_or_zero(stack_top, stack->frames[1].sp) > LARGEST_START_FRAMES;
}

/* Frames below the program's last one lie over those of functions that have returned, and
 * a stale pointer there would hide a leak. So they are left out where they can be. */
static uintptr_t own_live_stack(struct marking *marking, const struct stack *stack)
{
    /* The program's registers are saved somewhere above the innermost frame. */
    uintptr_t here = stack->frames[stack->depth].sp;

    if (exit_caller[0] > here) {
        marking_add_area(
            marking,
            (struct area){(uintptr_t)exit_caller, (uintptr_t)exit_caller + sizeof exit_caller, AREA_PLAIN},
            false);
        return exit_caller[0];
    }
    /* The outermost frame is _start. With only libc's above it, main has returned. */
    for (size_t depth = 2; depth <= stack->depth; depth++)
        if (!(stack->frames[depth].location & (LOCATION_IN_LIBC | LOCATION_IN_SHIM)))
            return here;
    return stack->depth > 1 ? stack->frames[1].sp : here;
}

/* The program and its own libraries, which hold most blocks, come before what was loaded later. */
static void add_modules(struct roots *roots)
{
    struct area_stack *queued = &roots->marking->program;
    size_t first = queued->count;

    loaded_each(note_if_it_compiles, roots);
    loaded_each(add_globals, roots);
    for (size_t end = queued->count; first + 1 < end; first++, end--) {
        struct area area = queued->areas[first];

        queued->areas[first] = queued->areas[end - 1];
        queued->areas[end - 1] = area;
    }
}

static void add_own_thread(const struct roots *roots, const struct stack *stack)
{
    uintptr_t descriptor = (uintptr_t)pthread_self();
    uintptr_t top = descriptor == account.first_descriptor ? (uintptr_t)__libc_stack_end
                                                           : start_of_tls(roots, descriptor);
    uintptr_t sp = own_live_stack(roots->marking, stack);

    marking_add_pointer(roots->marking, sp);
    add_thread(roots, descriptor, is_on_borrowed_stack(stack, top) ? 0 : sp, false);
}

void roots_add(struct marking *marking, const struct stack *own_stack, const struct stopped_world *world)
{
    struct roots roots = {.marking = marking};

    /* The last to be queued is read first, and the scan ends when all is found. */
    mappings_each(add_mapping, marking);
    add_segments(marking);
    add_modules(&roots);
    add_environment(marking);
    add_what_threads_were_given(&roots);
    add_other_threads(&roots, world);
    add_own_thread(&roots, own_stack);
    /* The first thread's TLS outlives it. */
    add_tls(&roots, account.first_descriptor, false);
    add_first_tls_table(&roots);
}
