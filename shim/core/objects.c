#include "core/objects.h"

#include "base/arena.h"
#include "core/drm.h"
#include "core/holds.h"
#include "core/sites.h"
#include "core/spaces.h"
#include "core/storage.h"
#include "core/timeline.h"
#include "core/work.h"

/* A view of a view of a resource in memory is the longest chain that an API makes. */
enum { CHAIN_LIMIT = 8 };

struct map objects;

void objects_start(void)
{
    objects = (struct map){0};
    storage_start();
}

void objects_each(void (*visit)(struct object *object, void *context), void *context)
{
    EACH_ENTRY(entry, &objects)
        visit((struct object *)(uintptr_t)entry->value, context);
}

static void destroy(struct thread *thread, struct object *object)
{
    while (object) {
        struct object *parent = object_find(object->parent);
        bool frees_parent = parent && object->keeps_parent && --parent->views == 0 && !parent->references;

        if (parent && parent->storage && object->space->role == ROLE_BOUND)
            storage_unbind(parent, object);
        if (object->storage)
            storage_retire(object, true);
        site_discharge(thread, object->block, 1);
        map_remove(&objects, object->id);
        ARENA_DELETE(object);
        object = frees_parent ? parent : NULL;
    }
}

static void note_peaks(struct object *object)
{
    object->peaks_before[0] = LOAD(store.header->levels.peak[object->space->placement]);
    object->peaks_before[1] = device_row(device_index(object->space->device))->memory.peak;
}

static void add(struct thread *thread, const struct object_spec *spec)
{
    struct site_key key = site_key_for_object(thread, space_index(spec->space));
    struct object *object = ARENA_NEW(struct object);
    struct object *parent = object_find(spec->parent);

    key.name = limited_name(spec->name);
    uint32_t site = site_find(key);
    if (!site || !object || !map_put(&objects, spec->id, (uintptr_t)object)) {
        store_note_gap(GAP_NO_MEMORY);
        ARENA_DELETE(object);
        return;
    }

    *object = (struct object){.id = spec->id,
                              .parent = parent ? spec->parent : 0,
                              .owner = spec->owner,
                              .address = spec->address,
                              .space = spec->space,
                              .references = 1,
                              .keeps_parent = parent && spec->keeps_parent};
    if (object->keeps_parent)
        parent->views++;
    if (spec->space->role == ROLE_OWNED || spec->space->role == ROLE_ALIAS)
        object->storage = storage_new(spec->unseen_use);
    note_peaks(object);
    object->block = site_charge(thread, site, 1, spec->bytes);
}

/* The stack is captured before the lock is taken, since learning a frame takes it too. */
static struct thread *enter_with_stack(const void *frame)
{
    struct thread *thread = guest_enter();

    if (thread) {
        stack_capture(&thread->stack, frame);
        lock_acquire(&store_lock);
    }
    return thread;
}

#define ENTER_WITH_STACK(thread)                                         \
    __attribute__((cleanup(guest_leave_locked))) struct thread *thread = \
        enter_with_stack(__builtin_frame_address(0))

void object_created(const struct object_spec *spec)
{
    ENTER_WITH_STACK(thread);
    struct object *existing = thread ? object_find(spec->id) : NULL;

    if (existing && spec->may_repeat) {
        existing->references++;
        return;
    }
    /* The driver has deleted it, after a release that we did not see. */
    if (existing)
        destroy(thread, existing);
    if (thread)
        add(thread, spec);
}

void object_retained(uint64_t id, struct space *space, uintptr_t handle)
{
    ENTER_WITH_STACK(thread);
    struct object *object = thread ? object_find(id) : NULL;

    if (object) {
        holds_add(object, site_key_for_object(thread, 0).stack);
        object->references++;
    } else if (thread && space) {
        add(thread,
            &(struct object_spec){.id = id, .space = space, .address = space->long_lived ? handle : 0});
    }
}

enum release { RELEASED_LAST, RELEASED_OTHER, NEEDS_STACK };

static enum release release(struct thread *thread, uint64_t id, bool has_stack)
{
    struct object *object = thread ? object_find(id) : NULL;

    if (!object || !object->references)
        return RELEASED_OTHER;
    if (object->references > 1 && object->hold_count) {
        if (!has_stack)
            return NEEDS_STACK;
        holds_match(object, site_key_for_object(thread, 0).stack);
    }
    if (--object->references)
        return RELEASED_OTHER;

    /* The driver may be about to close its descriptor. */
    if (object->space->long_lived)
        drm_sample(timeline_now(), true);
    object->hold_count = 0;
    if (!object->views)
        destroy(thread, object);
    return RELEASED_LAST;
}

bool object_released(uint64_t id)
{
    enum release result;

    {
        ENTER_LOCKED(thread);
        result = release(thread, id, false);
    }
    if (result == NEEDS_STACK) {
        ENTER_WITH_STACK(thread);
        result = release(thread, id, true);
    }
    return result == RELEASED_LAST;
}

static void move_to(struct object *object, struct site_key key)
{
    uint32_t site = site_find(key);

    if (site && site != object->block.site)
        site_transfer(&object->block, site, object->peaks_before);
}

void object_named(uint64_t id, const char *name)
{
    ENTER_LOCKED(thread);
    struct object *object = thread ? object_find(id) : NULL;

    if (object) {
        struct site_key key = site_key_of(site_row(object->block.site));

        key.name = limited_name(name);
        move_to(object, key);
    }
}

void object_bound(uint64_t id, uint64_t memory_id, uint64_t offset, uint64_t bytes)
{
    ENTER_LOCKED(thread);
    struct object *object = thread ? object_find(id) : NULL;
    struct object *memory = object ? object_find(memory_id) : NULL;

    if (!memory)
        return;
    /* Each plane of an image, or range of a sparse resource, may lie in other memory. */
    if (object->parent) {
        if (memory->storage)
            storage_expose(memory->storage);
        return;
    }
    object->parent = memory_id;
    object->offset = offset;
    note_peaks(object);
    object->block.size = site_charge(thread, object->block.site, 0, bytes).size;
    if (memory->storage)
        storage_bind(memory, object);
}

/* The object that has the storage under this one, or NULL. */
static struct object *storage_under(uint64_t id)
{
    struct object *object = object_find(id);

    for (int step = 0; object && !object->storage && step < CHAIN_LIMIT; step++)
        object = object_find(object->parent);
    return object && object->storage ? object : NULL;
}

void object_exposed(uint64_t id, bool mapped)
{
    ENTER_LOCKED(thread);
    struct object *memory = thread ? storage_under(id) : NULL;

    if (memory) {
        storage_expose(memory->storage);
        memory->mapped |= mapped;
    }
}

void objects_used(const uint64_t *ids, size_t count, enum access access, uint32_t op)
{
    ENTER_LOCKED(thread);
    for (size_t i = 0; thread && i < count; i++) {
        struct object *memory = storage_under(ids[i]);

        if (!memory)
            continue;
        storage_used(memory->storage, access);

        struct site_key key = site_key_of(site_row(memory->block.site));
        if (op && !key.op && op < store_count(TABLE_OP) && op_row(op)->kind == OP_KERNEL) {
            key.op = op;
            move_to(memory, key);
        }
    }
}

bool object_is_host_side(uint64_t id)
{
    ENTER_LOCKED(thread);
    struct object *memory = thread ? storage_under(id) : NULL;

    return memory && (memory->space->placement == PLACEMENT_HOST || memory->mapped);
}
