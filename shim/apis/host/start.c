#include "apis/host/host.h"
#include "base/next.h"
#include "base/options.h"
#include "heap/heap.h"
#include "intercept/modules.h"
#include "ledger/layout.h"

struct malloc_search {
    bool reached_us;
    bool shadowed;
};

static void look_for_malloc(const struct loaded *module, void *context)
{
    struct malloc_search *search = context;

    search->reached_us |= module->start <= (uintptr_t)&next && (uintptr_t)&next < module->end;
    search->shadowed |= !search->reached_us && loaded_symbol(module, "malloc");
}

uint32_t host_start(void)
{
    struct malloc_search search = {0};

    heap_set_allocator(allocator_is_glibc);
    host_find_operators();
    host_route_calls();
    loaded_each(look_for_malloc, &search);
    return (search.shadowed ? 1U << GAP_OWN_MALLOC : 0) | (options.host == HOST_OFF ? 1U << GAP_HOST_OFF : 0);
}
