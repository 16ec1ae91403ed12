#include "names/markers/markers.h"

#include "account/enter.h"
#include "account/progress.h"
#include "account/scopes.h"
#include "account/watch.h"
#include "base/text.h"
#include "ledger/layout.h"
#include "names/markers/queries.h"
#include "names/source.h"

static NOINLINE void begin_any(const char *name)
{
    void (*open_enclosing)(void) = LOAD(open_enclosing_scopes);

    if (UNLIKELY(open_enclosing))
        open_enclosing();

    struct thread *thread = guest_enter();

    if (thread) {
        scope_begin(thread, name);
        guest_leave();
    }
}

FLATTEN MARKER(void, op_begin, const char *name)
{
    struct thread *thread = LIKELY(!LOAD(open_enclosing_scopes)) ? guest_try_enter() : NULL;
    bool is_open = thread && scope_begin_again(thread, name);

    if (thread)
        guest_leave();
    if (UNLIKELY(!is_open))
        begin_any(name);
}

FLATTEN MARKER(void, op_end, void)
{
    struct thread *thread = guest_enter();

    if (thread) {
        scope_end(thread);
        guest_leave();
    }
}

MARKER(uint64_t, op_handle, void)
{
    struct thread *thread = guest_enter();
    uint64_t handle = 0;

    if (thread) {
        handle = scope_handle(thread);
        guest_leave();
    }
    return handle;
}

MARKER(void, op_resume, uint64_t handle)
{
    struct thread *thread = guest_enter();

    if (thread) {
        scope_resume(thread, handle);
        guest_leave();
    }
}

MARKER(void, step, void)
{
    ENTER(thread);
    if (thread)
        progress_boundary(STEP_MARKER);
}

MARKER(int, live, int placement, struct memprof_usage *usage)
{
    if (!usage || !guest_enter())
        return 0;

    bool known = query_live((unsigned)placement, usage);
    guest_leave();
    return known;
}

MARKER(int, device_used, char *name, size_t size)
{
    const char *device = "";
    enum memprof_device_use use = MEMPROF_USE_UNKNOWN;

    if (guest_enter()) {
        use = query_device_use(&device);
        guest_leave();
    }
    if (name && size) {
        name[0] = '\0';
        text_append(name, size, "%s", device);
    }
    return (int)use;
}

MARKER(int, peak_begin, int placement, uint64_t limit)
{
    ENTER(thread);
    return thread && query_watch_peak((unsigned)placement, limit);
}

MARKER(uint64_t, peak_end, int placement, char *lines, size_t size)
{
    ENTER(thread);
    if (lines && size)
        lines[0] = '\0';
    return thread && (unsigned)placement < PLACEMENTS
               ? watch_end((unsigned)placement, lines, lines ? size : 0)
               : 0;
}
