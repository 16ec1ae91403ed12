#include "objects/devices.h"

#include "account/enter.h"
#include "ledger/store.h"

#include <string.h>

bool ledger_ref_is_current(const struct ledger_ref *ref)
{
    return ref->row && ref->fork_depth == account.fork_depth;
}

static uint32_t add_row(struct ledger_ref *ref, enum ledger_table table, const void *row)
{
    *ref = (struct ledger_ref){account.fork_depth, store_add(table, row)};
    return ref->row;
}

uint32_t device_index(struct device *device)
{
    if (!device || ledger_ref_is_current(&device->ref))
        return device ? device->ref.row : 0;
    return add_row(&device->ref, TABLE_DEVICE,
                   &(struct ledger_device){.name = store_text(device->facts.name),
                                           .api = store_text(device->facts.api),
                                           .index = device->facts.index,
                                           .type = device->facts.type,
                                           .uuid = store_text(device->facts.uuid),
                                           .pci = store_text(device->facts.pci)});
}

/* One of them may lack the domain. */
static bool is_same_address(const char *a, const char *b)
{
    size_t shared = min_u64(strlen(a), strlen(b));

    return shared && strcmp(a + strlen(a) - shared, b + strlen(b) - shared) == 0;
}

/* The tiles of a card share its address, and only their UUIDs tell them apart. */
static uint32_t first_row_like(uint32_t own)
{
    const struct ledger_device *device = device_row(own);
    uint32_t by_address = 0;
    uint32_t first_api = device->api;

    for (uint32_t index = 1; index < store_count(TABLE_DEVICE); index++) {
        const struct ledger_device *other = device_row(index);
        bool shares_address = is_same_address(store_text_at(device->pci), store_text_at(other->pci));

        if (index == own || !(shares_address || !device->pci || !other->pci))
            continue;
        if (index < own && other->api != device->api && *store_text_at(device->uuid) &&
            other->uuid == device->uuid)
            return index;
        if (shares_address && (other->api == device->api || other->api == first_api))
            by_address = own;
        if (shares_address && !by_address && index < own) {
            by_address = index;
            first_api = other->api;
        }
    }
    return by_address ? by_address : own;
}

uint32_t device_memory_index(struct device *device)
{
    if (device_index(device) && !ledger_ref_is_current(&device->memory))
        device->memory = (struct ledger_ref){account.fork_depth, first_row_like(device->ref.row)};
    return device && ledger_ref_is_current(&device->memory) ? device->memory.row : 0;
}

uint32_t space_index(struct space *space)
{
    if (ledger_ref_is_current(&space->ref))
        return space->ref.row;
    return add_row(&space->ref, TABLE_SPACE,
                   &(struct ledger_space){.name = store_text(space->name),
                                          .api = store_text(space->api),
                                          .object = store_text(space->object),
                                          .device = device_memory_index(space->device),
                                          .placement = (uint8_t)space->placement,
                                          .role = (uint8_t)space->role,
                                          .long_lived = space->long_lived,
                                          .estimated = space->estimated,
                                          .capacity = space->capacity});
}

static uint32_t other_queues_of(struct device *device)
{
    if (ledger_ref_is_current(&device->other_queues))
        return device->other_queues.row;
    return add_row(
        &device->other_queues, TABLE_QUEUE,
        &(struct ledger_queue){.device = device_index(device), .name = store_text("(other queues)")});
}

uint32_t queue_index(struct queue *queue)
{
    if (!queue || ledger_ref_is_current(&queue->ref))
        return queue ? queue->ref.row : 0;
    if (store_count(TABLE_QUEUE) >= ledger_shapes[TABLE_QUEUE].limit - ledger_shapes[TABLE_DEVICE].limit) {
        queue->ref =
            (struct ledger_ref){account.fork_depth, queue->device ? other_queues_of(queue->device) : 0};
        return queue->ref.row;
    }
    return add_row(&queue->ref, TABLE_QUEUE,
                   &(struct ledger_queue){.device = device_index(queue->device),
                                          .kind = queue->kind,
                                          .name = store_text(queue->name)});
}

void device_seen(struct device *device, bool opened)
{
    ENTER_LOCKED(thread, OBJECTS);
    uint32_t index = thread ? device_index(device) : 0;

    if (index && opened)
        device_row(index)->opened = true;
}

void queue_opened(struct queue *queue)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (thread)
        queue_index(queue);
}

uint64_t device_live_bytes(struct device *device)
{
    ENTER_LOCKED(thread, OBJECTS);

    return thread ? (uint64_t)device_row(device_memory_index(device))->memory.live : 0;
}

void device_usage_read(struct device *device, uint64_t bytes)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct ledger_device *row = thread && device_index(device) ? device_row(device->ref.row) : NULL;

    if (row && bytes >= row->driver_used) {
        row->driver_used = bytes;
        row->live_at_driver_used = (uint64_t)device_row(device_memory_index(device))->memory.live;
    }
}

void space_reserve_read(struct space *space, uint64_t bytes)
{
    ENTER_LOCKED(thread, OBJECTS);

    if (!thread || !space_index(space))
        return;

    struct ledger_space *row = space_row(space->ref.row);

    row->reserved = max_u64(row->reserved, bytes);
    STORE(row->reserved_now, bytes);
}
