#include "core/spaces.h"

#include "core/account.h"
#include "ledger/store.h"

/* A forked child has a new ledger, and adds again whatever it uses. */
static bool is_current(const struct ledger_ref *ref)
{
    return ref->row && ref->incarnation == account.incarnation;
}

static uint32_t add_row(struct ledger_ref *ref, enum ledger_table table, const void *row)
{
    *ref = (struct ledger_ref){account.incarnation, store_add(table, row)};
    return ref->row;
}

uint32_t device_index(struct device *device)
{
    if (!device || is_current(&device->ref))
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
    if (is_current(&space->ref))
        return space->ref.row;
    return add_row(&space->ref, TABLE_SPACE,
                   &(struct ledger_space){.name = store_text(space->name),
                                          .api = store_text(space->api),
                                          .object = store_text(space->object),
                                          .device = device_index(space->device),
                                          .placement = (uint8_t)space->placement,
                                          .role = (uint8_t)space->role,
                                          .long_lived = space->long_lived,
                                          .capacity = space->capacity});
}

uint32_t queue_index(struct queue *queue)
{
    if (!queue || is_current(&queue->ref))
        return queue ? queue->ref.row : 0;
    if (!store_has_room(TABLE_QUEUE))
        return 0;
    return add_row(&queue->ref, TABLE_QUEUE,
                   &(struct ledger_queue){.device = device_index(queue->device),
                                          .kind = queue->kind,
                                          .name = store_text(queue->name)});
}

bool spaces_start(void)
{
    static struct space host_spaces[] = {
        [SPACE_HEAP - 1] = {.api = "host", .name = "malloc", .object = "block"},
        [SPACE_DRIVER_HEAP -
            1] = {.api = "host", .name = "driver malloc", .object = "block", .role = ROLE_DRIVER},
        [SPACE_MMAP - 1] = {.api = "host", .name = "mmap", .object = "block"},
        [SPACE_DRIVER_MMAP -
            1] = {.api = "host", .name = "driver mmap", .object = "block", .role = ROLE_DRIVER},
    };

    for (uint32_t i = 0; i < COUNT_OF(host_spaces); i++)
        if (space_index(&host_spaces[i]) != i + 1)
            return false;
    return true;
}

void device_seen(struct device *device, bool opened)
{
    ENTER_LOCKED(thread);
    uint32_t index = thread ? device_index(device) : 0;

    if (index && opened)
        device_row(index)->opened = true;
}

void queue_opened(struct queue *queue)
{
    ENTER_LOCKED(thread);
    if (thread)
        queue_index(queue);
}

void account_note_gap(unsigned gap)
{
    if (guest_enter()) {
        store_note_gap(gap);
        guest_leave();
    }
}
