#include "objects/table.h"

#include "base/arena.h"
#include "objects/storage.h"

/* A view of a view of a resource in memory is the longest chain that an API makes. */
enum { CHAIN_LIMIT = 8 };

static struct {
    struct map by_id;
    struct map by_owner; /* the first of each one's list */
    struct ranges by_address;
} table;

/* It runs on in a forked child, where queues still have references to the parent's objects. */
static uint64_t latest_serial;

void table_start(void)
{
    memset(&table, 0, sizeof table);
}

struct object *object_find(uint64_t id)
{
    ASSERT(lock_is_held(LOCK(OBJECTS)));
    return id ? map_get_pointer(&table.by_id, id) : NULL;
}

struct object *object_follow(struct object_ref ref)
{
    struct object *object = object_find(ref.id);

    return object && object->self.serial == ref.serial ? object : NULL;
}

struct object *object_holding(uintptr_t address)
{
    const struct range *range = ranges_find(&table.by_address, address);

    return range ? (struct object *)(uintptr_t)range->value : NULL;
}

struct object *object_next_in(uintptr_t *start, uintptr_t end)
{
    const struct range *range = *start < end ? ranges_overlapping(&table.by_address, *start, end) : NULL;

    if (!range)
        return NULL;
    *start = range->end;
    return (struct object *)(uintptr_t)range->value;
}

uint64_t table_latest_serial(void)
{
    return LOAD(latest_serial);
}

struct object *object_first_owned(uint64_t owner)
{
    return owner ? map_get_pointer(&table.by_owner, owner) : NULL;
}

struct object *object_storage_under(struct object *object)
{

    for (int step = 0; object && !object->storage && step < CHAIN_LIMIT; step++)
        object = object_follow(object->parent);
    return object && object->storage ? object : NULL;
}

/* Whatever had these addresses has lost them, in a call that we did not see. */
static void add_extent(struct object *object, uint64_t extent)
{
    struct range range = {object->address, object->address + extent, (uintptr_t)object};

    for (const struct range *old; (old = ranges_overlapping(&table.by_address, range.start, range.end));)
        ((struct object *)(uintptr_t)ranges_take(&table.by_address, old).value)->has_extent = false;
    object->has_extent = range.start < range.end && ranges_add(&table.by_address, range);
}

static void add_to_owner(struct object *object, uint64_t owner)
{
    struct object *first = object_first_owned(owner);

    if (!map_put(&table.by_owner, owner, (uintptr_t)object)) {
        store_note_gap(GAP_NO_MEMORY);
        return;
    }
    object->owner = owner;
    object->next_owned = first;
    if (first)
        first->previous_owned = object;
}

static void take_from_owner(const struct object *object)
{
    if (object->next_owned)
        object->next_owned->previous_owned = object->previous_owned;
    if (object->previous_owned) {
        object->previous_owned->next_owned = object->next_owned;
        return;
    }
    /* Putting a key back cannot need more memory than it had. */
    map_remove(&table.by_owner, object->owner);
    if (object->next_owned)
        map_put(&table.by_owner, object->owner, (uintptr_t)object->next_owned);
}

struct object *table_add(const struct object_spec *spec)
{
    struct object *parent = object_find(spec->parent);
    struct object *object = ARENA_NEW(struct object);

    ASSERT(!object_find(spec->id));
    if (!object || !map_put(&table.by_id, spec->id, (uintptr_t)object)) {
        ARENA_DELETE(object);
        return NULL;
    }
    ADD_OWN(latest_serial, 1);
    object->self = (struct object_ref){spec->id, latest_serial};
    object->address = spec->address;
    object->space = spec->space;
    object->references = 1;
    if (parent) {
        object->parent = parent->self;
        object->keeps_parent = spec->keeps_parent;
        parent->holders += spec->keeps_parent;
    }
    if (spec->owner)
        add_to_owner(object, spec->owner);
    if (spec->extent)
        add_extent(object, spec->extent);
    return object;
}

void table_destroy(struct thread *thread, struct object *object)
{
    struct object *parent = object_follow(object->parent);
    bool kept_parent = parent && object->keeps_parent;

    if (parent && parent->storage && object->space->role == ROLE_BOUND)
        storage_unbind(parent, object);
    if (object->storage)
        storage_retire(object, true);
    site_discharge(thread, object->block, 1);
    if (object->has_extent)
        ranges_take(&table.by_address, ranges_find(&table.by_address, object->address));
    if (object->owner)
        take_from_owner(object);
    map_remove(&table.by_id, object->self.id);
    ARENA_DELETE(object);
    if (kept_parent)
        table_drop_holder(thread, parent);
}

void table_drop_holder(struct thread *thread, struct object *object)
{
    ASSERT(object->holders);
    if (--object->holders == 0 && !object->references)
        table_destroy(thread, object);
}

void object_note_peaks(struct object *object)
{
    const struct ledger_totals *totals = &store.header->totals;

    object->peaks_before = (struct peaks){LOAD(totals->peak[object->space->placement]),
                                          device_row(device_memory_index(object->space->device))->memory.peak,
                                          LOAD(totals->host_and_software_peak)};
}

struct site_key object_site_key(const struct object *object)
{
    return site_key_of(site_row(object->block.site));
}

void object_move(struct object *object, struct site_key key)
{
    uint32_t site = site_find(key);

    if (site && site != object->block.site)
        site_transfer(&object->block, site, object->peaks_before);
}

void objects_each(void (*visit)(struct object *object, void *context), void *context)
{
    EACH_ENTRY(entry, &table.by_id)
        visit((struct object *)(uintptr_t)entry->value, context);
}

static bool object_is_valid(const struct object *object)
{
    const struct object *listed_as =
        object->previous_owned ? object->previous_owned->next_owned : object_first_owned(object->owner);

    return (object->references || object->holders) && object_find(object->self.id) == object &&
           (!object->owner || listed_as == object) &&
           (!object->has_extent || object_holding(object->address) == object) &&
           object->block.size <= site_live_bytes(site_row(object->block.site)) &&
           object->retain_count <= COUNT_OF(object->retains);
}

bool objects_are_valid(void)
{
    size_t with_extent = 0;

    EACH_ENTRY(entry, &table.by_id) {
        const struct object *object = (struct object *)(uintptr_t)entry->value;

        if (!object_is_valid(object))
            return false;
        with_extent += object->has_extent;
    }
    return with_extent == table.by_address.count && ranges_are_valid(&table.by_address) &&
           map_is_valid(&table.by_id);
}
