/* The host's own spaces. */
#include "account/failures.h"
#include "heap/heap.h"
#include "heap/heap_sites.h"
#include "heap/mappings.h"
#include "stack/intern.h"

#include <errno.h>

static uint32_t add_space(const char *name, unsigned role)
{
    struct ledger_space space = {.name = store_text(name),
                                 .api = store_text("host"),
                                 .object = store_text("block"),
                                 .role = (uint8_t)role};

    HOLD(LOCK(OBJECTS));
    return store_add(TABLE_SPACE, &space);
}

bool heap_start(void)
{
    heap_sites_start();
    mappings_start();
    sampling_start();
    return add_space("malloc", ROLE_OWNED) == SPACE_HEAP &&
           add_space("driver malloc", ROLE_DRIVER) == SPACE_DRIVER_HEAP &&
           add_space("mmap", ROLE_OWNED) == SPACE_MMAP &&
           add_space("driver mmap", ROLE_DRIVER) == SPACE_DRIVER_MMAP;
}

COLD void heap_failed(uint32_t space, const char *call, size_t size)
{
    ENTER(thread);
    if (!thread)
        return;
    stack_capture(&thread->stack, __builtin_frame_address(0));
    failure_record(site_key_for_host(thread, space, stack_intern),
                   (struct failed_call){call, size, ENOMEM, 0});
}
