#include "core/levels.h"

static uint64_t allocated_outside_heap[PLACEMENTS];

void levels_start(void)
{
    memset(allocated_outside_heap, 0, sizeof allocated_outside_heap);
}

static void leave_pending(struct thread *thread, bool driver, int64_t pending)
{
    ADD_SHARED(heap_gauge(driver)->live, thread->pending[driver] - pending);
    STORE(thread->pending[driver], pending);
}

NOINLINE void levels_rebalance(struct thread *thread, bool driver)
{
    leave_pending(thread, driver, PENDING_LIMIT / 2);
}

void levels_flush_thread(struct thread *thread)
{
    leave_pending(thread, false, 0);
    leave_pending(thread, true, 0);
}

int64_t levels_live(unsigned placement)
{
    if (placement == PLACEMENT_ACCELERATOR)
        return store.header->accelerator_live;

    int64_t live = LOAD(heap_gauge(false)->live) + LOAD(store.header->levels.other_host);
    EACH_THREAD(thread)
        live += LOAD(thread->pending[false]);
    return live > 0 ? live : 0;
}

uint64_t levels_allocated(unsigned placement)
{
    uint64_t bytes = allocated_outside_heap[placement];

    if (placement == PLACEMENT_HOST)
        EACH_THREAD(thread)
            bytes += LOAD(thread->heap_bytes);
    return bytes;
}

static void move_gauge(struct ledger_gauge *gauge, int64_t bytes)
{
    gauge->live += bytes;
    raise_peak(&gauge->peak, gauge->live);
}

static void change_accelerator(struct ledger_device *device, int64_t bytes)
{
    struct ledger_header *header = store.header;

    header->accelerator_live += bytes;
    raise_peak(&header->levels.slice_high[PLACEMENT_ACCELERATOR], header->accelerator_live);
    raise_peak(&header->levels.peak[PLACEMENT_ACCELERATOR], header->accelerator_live);
    if (device != device_row(0))
        move_gauge(&device->memory, bytes);
    if (device->type == DEVICE_SOFTWARE)
        ADD_OWN(header->levels.software, bytes);
    else
        move_gauge(&header->hardware, bytes);
}

void levels_change(struct ledger_space *space, int64_t bytes)
{
    move_gauge(&space->gauge, bytes);
    if (space->role != ROLE_OWNED)
        return;
    if (space->placement == PLACEMENT_ACCELERATOR)
        change_accelerator(device_row(space->device), bytes);
    else
        ADD_OWN(store.header->levels.other_host, bytes);

    if (bytes > 0) {
        allocated_outside_heap[space->placement] += (uint64_t)bytes;
        raise_host_peaks(LOAD(heap_gauge(false)->live) + guest.thread->pending[false] +
                         store.header->levels.other_host);
    }
}
