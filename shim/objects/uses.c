#include "objects/uses.h"

#include "account/enter.h"
#include "objects/holds.h"
#include "objects/kernels.h"
#include "objects/storage.h"

void object_bound(uint64_t id, uint64_t memory_id, uint64_t offset, uint64_t bytes)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *object = thread ? object_find(id) : NULL;
    struct object *memory = object ? object_find(memory_id) : NULL;

    if (!memory)
        return;
    /* Each plane of an image, or range of a sparse resource, may lie in other memory. */
    if (object->parent.id) {
        if (memory->storage)
            storage_expose(memory->storage);
        return;
    }
    object->parent = memory->self;
    object->offset = offset;
    object_note_peaks(object);
    site_enlarge(thread, &object->block, bytes);
    if (memory->storage)
        storage_bind(memory, object);
}

void object_exposed(uint64_t id)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *memory = thread ? object_with_storage(id) : NULL;

    if (memory)
        storage_expose(memory->storage);
}

void object_shown_to_host(uint64_t id, bool shown)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *memory = thread ? object_with_storage(id) : NULL;

    if (memory) {
        storage_show_to_host(memory->storage, shown);
        memory->mapped |= shown;
    }
}

static void offer_op(struct object *memory, const struct use *use)
{
    uint32_t owner = site_row(memory->block.site)->op;

    if (owner && !op_row(owner)->only_moves)
        return;

    uint32_t op = use->kernel ? kernel_op_named(use->kernel) : use->op;

    if (op >= store_count(TABLE_OP) || op_row(op)->kind != OP_KERNEL ||
        (owner && op_row(op)->name == op_row(owner)->name))
        return;

    struct site_key key = object_site_key(memory);
    key.op = owner ? kernel_op_in_place_of(op, owner) : op;
    object_move(memory, key);
}

static void note_use(struct object *object, const struct use *use)
{
    struct object *memory = object_storage_under(object);

    if (!memory)
        return;
    storage_used(memory->storage, use->access, use->named);
    if (use->queue)
        holds_note_use(object, use->queue);
    if (use->op || use->kernel)
        offer_op(memory, use);
}

void objects_used(const uint64_t *ids, size_t count, struct use use)
{
    ENTER_LOCKED(thread, OBJECTS);

    if (thread && use.queue && !use.continues)
        ADD_OWN(use.queue->latest_ticket, 1);
    for (size_t i = 0; thread && i < count; i++)
        note_use(object_find(ids[i]), &use);
}

void addresses_used(const uint64_t *addresses, size_t count, struct use use)
{
    ENTER_LOCKED(thread, OBJECTS);

    ASSERT(!use.queue);
    for (size_t i = 0; thread && i < count; i++)
        note_use(object_holding(addresses[i]), &use);
}

void device_used_unseen(struct device *device)
{
    ENTER_LOCKED(thread, OBJECTS);

    if (thread)
        device->latest_unseen_use = storage_now().order;
}

struct ledger_moment objects_now(void)
{
    ENTER_LOCKED(thread, OBJECTS);

    return thread ? storage_now() : (struct ledger_moment){0};
}

bool object_is_host_side(uint64_t id)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *memory = thread ? object_with_storage(id) : NULL;

    return memory && (memory->space->placement == PLACEMENT_HOST || memory->mapped);
}
