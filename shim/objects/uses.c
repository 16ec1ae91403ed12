#include "objects/uses.h"

#include "account/enter.h"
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

void object_exposed(uint64_t id, bool mapped)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *memory = thread ? object_with_storage(id) : NULL;

    if (memory) {
        storage_expose(memory->storage);
        memory->mapped |= mapped;
    }
}

void objects_used(const uint64_t *ids, size_t count, enum access access, uint32_t op)
{
    ENTER_LOCKED(thread, OBJECTS);
    for (size_t i = 0; thread && i < count; i++) {
        struct object *memory = object_with_storage(ids[i]);

        if (!memory)
            continue;
        storage_used(memory->storage, access);

        struct site_key key = object_site_key(memory);
        if (op && !key.op && op < store_count(TABLE_OP) && op_row(op)->kind == OP_KERNEL) {
            key.op = op;
            object_move(memory, key);
        }
    }
}

bool object_is_host_side(uint64_t id)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *memory = thread ? object_with_storage(id) : NULL;

    return memory && (memory->space->placement == PLACEMENT_HOST || memory->mapped);
}
