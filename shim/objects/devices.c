#include "objects/devices.h"

#include "account/enter.h"
#include "ledger/store.h"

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

uint32_t space_index(struct space *space)
{
    if (ledger_ref_is_current(&space->ref))
        return space->ref.row;
    return add_row(&space->ref, TABLE_SPACE,
                   &(struct ledger_space){.name = store_text(space->name),
                                          .api = store_text(space->api),
                                          .object = store_text(space->object),
                                          .device = device_index(space->device),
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
