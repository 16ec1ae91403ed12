/* The host's own spaces. */
#include "account/failures.h"
#include "account/side_stack.h"
#include "heap/heap.h"
#include "heap/heap_sites.h"
#include "heap/mappings.h"
#include "heap/readings.h"

#include <errno.h>

static uint32_t add_space(const char *name, const char *object, unsigned role)
{
    struct ledger_space space = {.name = store_text(name),
                                 .api = store_text("host"),
                                 .object = store_text(object),
                                 .role = (uint8_t)role};

    HOLD(LOCK(OBJECTS));
    return store_add(TABLE_SPACE, &space);
}

bool heap_start(void)
{
    heap_sites_start();
    mappings_start();
    sampling_start();
    readings_start();
    return add_space("malloc", "block", ROLE_OWNED) == SPACE_HEAP &&
           add_space("driver malloc", "block", ROLE_DRIVER) == SPACE_DRIVER_HEAP &&
           add_space("mmap", "block", ROLE_OWNED) == SPACE_MMAP &&
           add_space("driver mmap", "block", ROLE_DRIVER) == SPACE_DRIVER_MMAP &&
           add_space("shared memory", "block", ROLE_OWNED) == SPACE_SHARED &&
           add_space("resident pages", "block", ROLE_RESIDENT) == SPACE_RESIDENT &&
           add_space("threads", "thread", ROLE_OBJECT) == SPACE_THREADS;
}

struct refusal {
    uint32_t space;
    struct failed_call call;
    const void *frame;
};

static void record_refusal(void *context)
{
    const struct refusal *refusal = context;

    stack_capture(&guest.thread->stack, refusal->frame);
    failure_record(site_key_for_host(guest.thread, refusal->space), refusal->call);
}

COLD void heap_failed(uint32_t space, const char *call, size_t size)
{
    struct refusal refusal = {space, {call, size, ENOMEM, 0}, __builtin_frame_address(0)};
    ENTER(thread);

    if (thread)
        run_with_room(thread, refusal.frame, record_refusal, &refusal);
}
