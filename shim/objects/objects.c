#include "objects/objects.h"

#include "account/enter.h"
#include "account/failures.h"
#include "objects/drm.h"
#include "objects/names.h"
#include "objects/retains.h"
#include "objects/storage.h"
#include "objects/unreleased.h"
#include "objects/work.h"

void objects_start(void)
{
    table_start();
    names_start();
    storage_start();
    unreleased_start();
    work_start();
    drm_start();
}

/* The calling code's site in no space yet. It is found before the lock is taken, since that can be slow. */
INLINE struct site_key callers_key(struct thread *thread)
{
    stack_capture(&thread->stack, __builtin_frame_address(0));
    return site_key_for_object(thread, 0);
}

static void add(struct thread *thread, struct site_key key, const struct object_spec *spec)
{
    key.space = space_index(spec->space);
    key.name = limited_name(spec->name);

    uint32_t site = site_find(key);
    struct object *object = site ? table_add(spec) : NULL;

    if (!object) {
        store_note_gap(GAP_NO_MEMORY);
        return;
    }
    if (spec->space->role == ROLE_OWNED || spec->space->role == ROLE_ALIAS)
        object->storage = storage_new(spec->unseen_use);
    object_note_peaks(object);
    object->block = site_charge(thread, site, 1, spec->bytes);
}

void object_created(const struct object_spec *spec)
{
    ENTER(thread);
    if (!thread)
        return;
    if (spec->bytes && spec->space->device)
        drm_sample(false);

    struct site_key key = callers_key(thread);

    HOLD(LOCK(OBJECTS));
    struct object *existing = object_find(spec->id);

    if (existing && spec->may_repeat) {
        existing->references++;
        return;
    }
    /* The driver has deleted it, after a release that we did not see. */
    if (existing)
        table_destroy(thread, existing);
    add(thread, key, spec);
}

void object_retained(uint64_t id, struct space *space, uintptr_t handle)
{
    ENTER(thread);
    if (!thread)
        return;

    struct site_key key = callers_key(thread);

    HOLD(LOCK(OBJECTS));
    struct object *object = object_find(id);

    if (object) {
        retains_add(object, key.stack);
        object->references++;
    } else if (space) {
        add(thread, key,
            &(struct object_spec){.id = id, .space = space, .address = space->long_lived ? handle : 0});
    }
}

enum release { RELEASED_OTHER, RELEASED_LAST, RELEASED_LAST_OF_LONG_LIVED, NEEDS_STACK };

/* `caller` is NULL on the first try: most releases need no stack. */
static enum release release(struct thread *thread, uint64_t id, const struct site_key *caller)
{
    HOLD(LOCK(OBJECTS));
    struct object *object = object_find(id);

    if (!object || !object->references)
        return RELEASED_OTHER;
    if (object->references > 1 && object->retain_count) {
        if (!caller)
            return NEEDS_STACK;
        retains_match(object, caller->stack);
    }
    if (--object->references)
        return RELEASED_OTHER;

    enum release result = object->space->long_lived ? RELEASED_LAST_OF_LONG_LIVED : RELEASED_LAST;

    object->retain_count = 0;
    if (!object->holders)
        table_destroy(thread, object);
    return result;
}

bool object_released(uint64_t id)
{
    ENTER(thread);
    enum release result = thread ? release(thread, id, NULL) : RELEASED_OTHER;

    if (result == NEEDS_STACK) {
        struct site_key caller = callers_key(thread);

        result = release(thread, id, &caller);
    }
    /* The driver may be about to close its descriptor. */
    if (result == RELEASED_LAST_OF_LONG_LIVED)
        drm_sample(true);
    return result != RELEASED_OTHER;
}

uint64_t objects_mark(void)
{
    return table_latest_serial();
}

static void release_if_older(struct thread *thread, struct object *object, uint64_t mark)
{
    if (!object || object->self.serial > mark || !object->references || --object->references)
        return;
    object->retain_count = 0;
    if (!object->holders)
        table_destroy(thread, object);
}

void object_released_as_of(uint64_t id, uint64_t mark)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (thread)
        release_if_older(thread, object_find(id), mark);
}

void objects_released_in(uintptr_t start, uint64_t size, uint64_t mark)
{
    ENTER_LOCKED(thread, OBJECTS);
    uintptr_t end = start + size;

    for (struct object *object; thread && (object = object_next_in(&start, end));)
        release_if_older(thread, object, mark);
}

void objects_leaked_by(uint64_t owner, uint64_t mark)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *object = thread ? object_first_owned(owner) : NULL;

    /* The newest come first. */
    while (object && object->self.serial > mark)
        object = object->next_owned;
    while (object) {
        struct object_ref next = object->next_owned ? object->next_owned->self : (struct object_ref){0};

        unreleased_report_freed(object);
        table_destroy(thread, object);
        object = object_follow(next);
    }
}

static void free_owned(struct thread *thread, uint64_t owner, bool as_leaks)
{
    for (struct object *object; (object = object_first_owned(owner));) {
        uint64_t id = object->self.id;

        if (as_leaks)
            unreleased_report_freed(object);
        table_destroy(thread, object);
        free_owned(thread, id, as_leaks);
    }
}

void objects_free_owned(uint64_t owner, bool as_leaks)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (thread)
        free_owned(thread, owner, as_leaks);
}

uint64_t object_at(uintptr_t address)
{
    ENTER_LOCKED(thread, OBJECTS);
    const struct object *object = thread ? object_holding(address) : NULL;

    return object ? object->self.id : 0;
}

void object_named(uint64_t id, const char *name)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *object = thread ? object_find(id) : NULL;

    if (object) {
        struct site_key key = object_site_key(object);

        key.name = limited_name(name);
        object_move(object, key);
    }
}

static void resize(struct thread *thread, struct object *object, uint64_t bytes)
{
    struct block freed = object->block;

    if (bytes >= object->block.size) {
        site_enlarge(thread, &object->block, bytes - object->block.size);
        return;
    }
    freed.size -= bytes;
    object->block.size = bytes;
    site_discharge(thread, freed, 0);
}

void object_resized(uint64_t id, uint64_t bytes)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *object = thread ? object_find(id) : NULL;

    if (object && (object->storage || (object->space->role == ROLE_BOUND && !object->parent.id)))
        resize(thread, object, bytes);
}

void object_committed(uint64_t id, uint64_t offset, uint64_t bytes, bool committed)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *object = thread ? object_find(id) : NULL;

    if (object && object->storage)
        resize(thread, object, storage_commit(object->storage, offset, offset + bytes, committed));
}

void allocation_failed(const struct failed_allocation *failure)
{
    ENTER(thread);
    if (!thread)
        return;

    struct site_key key = callers_key(thread);

    HOLD(LOCK(OBJECTS));
    key.space = space_index(failure->space);
    failure_record(key, (struct failed_call){failure->call, failure->bytes, failure->error, failure->budget});
}

void allocator_is_unknown(const char *name)
{
    ENTER(thread);

    if (thread)
        STORE(store.header->process.unknown_allocator, store_text(name));
}
