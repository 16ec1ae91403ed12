#include "objects/unreleased.h"

#include "objects/storage.h"

struct report {
    bool (*is_pointed_to)(uintptr_t handle);
    struct map wrapped;   /* the bytes reported so far at each host address */
    bool owners_of_bytes; /* which of the two passes this is */
};

static struct map groups;

void unreleased_start(void)
{
    groups = (struct map){0};
}

static uint64_t own_bytes(struct report *report, struct object *object)
{
    uint64_t bytes = object->bytes_reported || object->space->role == ROLE_BOUND ? 0 : object->block.size;

    object->bytes_reported = true;
    if (!bytes || !object->address)
        return bytes;

    uint64_t before = map_get(&report->wrapped, object->address);
    map_put(&report->wrapped, object->address, max_u64(before, bytes));
    return minus_or_zero(bytes, before);
}

/* A parent that the program has not released either reports its storage itself. */
static void add_kept_storage(struct report *report, const struct object *view, struct ledger_leak *leak)
{
    struct object *parent;

    for (; view->keeps_parent && (parent = object_follow(view->parent)) && !parent->references;
         view = parent) {
        leak->held_site = parent->block.site;
        leak->bytes += view->block.size ? 0 : own_bytes(report, parent);
    }
}

static void add_to_group(const struct ledger_leak *leak)
{
    uint64_t key = hash_pair((uint64_t)leak->site << 32 | leak->kind,
                             (uint64_t)leak->held_site << 32 | leak->owner_site);

    for (size_t i = 0; i < RETAIN_LIMIT; i++)
        key = hash_mix(key, leak->retains[i]);

    uint32_t row = (uint32_t)map_get(&groups, key);
    if (row) {
        leak_row(row)->count++;
        leak_row(row)->bytes += leak->bytes;
    } else if ((row = store_add(TABLE_LEAK, leak))) {
        map_put(&groups, key, row);
    }
}

/* A framework keeps its pool's regions to the end on purpose. */
static bool is_pools(struct object *object)
{
    const struct object *memory = object_storage_under(object);

    return object->space->pooled || (memory && op_row(object_site_key(memory).op)->kind == OP_POOL);
}

static void report_object(struct report *report, struct object *object)
{
    if ((!object->references && !object->mappings) || is_pools(object))
        return;

    const struct object *owner = object_find(object->owner);
    bool kept = object->space->long_lived && report->is_pointed_to && report->is_pointed_to(object->address);
    struct ledger_leak leak = {
        .site = object->block.site,
        .kind = kept                 ? LEAK_KEPT
                : object->references ? LEAK_UNRELEASED
                                     : LEAK_MAPPED,
        .count = 1,
        .bytes = own_bytes(report, object),
        .owner_site = owner && owner->references ? owner->block.site : 0,
    };

    add_kept_storage(report, object, &leak);
    for (uint32_t i = 1; i < object->retain_count; i++)
        leak.retains[i - 1] = object->retains[i].stack;
    add_to_group(&leak);
}

void unreleased_report_freed(struct object *object)
{
    struct report report = {0};

    report_object(&report, object);
    map_clear(&report.wrapped);
}

static void report_if_in_pass(struct object *object, void *context)
{
    struct report *report = context;

    if ((object->space->role == ROLE_OWNED) == report->owners_of_bytes)
        report_object(report, object);
}

void unreleased_report_all(bool (*is_pointed_to)(uintptr_t handle))
{
    /* Memory first, so that an alias of leaked memory does not take its bytes. */
    struct report report = {.is_pointed_to = is_pointed_to, .owners_of_bytes = true};

    objects_each(report_if_in_pass, &report);
    report.owners_of_bytes = false;
    objects_each(report_if_in_pass, &report);
}

static void retire_if_storage(struct object *object, void *unused)
{
    (void)unused;
    if (object->storage)
        storage_retire(object, false);
}

void unreleased_retire_storage(void)
{
    objects_each(retire_if_storage, NULL);
}
