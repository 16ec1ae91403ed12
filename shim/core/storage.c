#include "core/storage.h"

#include "base/arena.h"
#include "base/ranges.h"
#include "core/keeper.h"
#include "core/timeline.h"
#include "ledger/store.h"

struct storage {
    struct ledger_lifetime life;
    struct vector bound;  /* ranges, which may overlap */
    uint64_t bound_bytes; /* their plain sum */
    uint64_t most_bound_bytes;
    bool at_most_bound; /* and not measured yet */
};

static struct keeper keeper;
static uint64_t moments;

void storage_start(void)
{
    keeper = (struct keeper){0};
}

static struct ledger_moment now(void)
{
    return (struct ledger_moment){++moments, timeline_now()};
}

struct storage *storage_new(bool unseen_use)
{
    struct storage *storage = ARENA_NEW(struct storage);

    if (storage)
        storage->life = (struct ledger_lifetime){
            .born = now(), .unseen_use = unseen_use, .born_step = store.header->levels.step_serial};
    return storage;
}

void storage_used(struct storage *storage, enum access access)
{
    struct ledger_lifetime *life = &storage->life;

    life->last_use = now();
    if (!life->first_use.order)
        life->first_use = life->last_use;
    life->uploads += access == ACCESS_UPLOAD;
    life->reads += access == ACCESS_READ;
}

void storage_expose(struct storage *storage)
{
    storage->life.unseen_use = true;
}

/* Waits until the block is about to be less full, so that filling it costs no walk per resource. */
static void measure_if_fullest(struct object *memory)
{
    struct storage *storage = memory->storage;
    uint64_t covered_to = 0;

    if (!storage->at_most_bound)
        return;
    storage->at_most_bound = false;
    storage->life.bound_peak = storage->life.largest_free = 0;
    for (size_t i = storage->bound.count; i-- > 0;) {
        const struct range *range = VECTOR_AT(&storage->bound, struct range, i);

        storage->life.largest_free =
            max_u64(storage->life.largest_free, minus_or_zero(range->start, covered_to));
        storage->life.bound_peak += minus_or_zero(range->end, max_u64(range->start, covered_to));
        covered_to = max_u64(covered_to, range->end);
    }
    storage->life.largest_free =
        max_u64(storage->life.largest_free, minus_or_zero(memory->block.size, covered_to));
}

void storage_bind(struct object *memory, const struct object *resource)
{
    struct storage *storage = memory->storage;

    ranges_add(&storage->bound,
               (struct range){resource->offset, resource->offset + resource->block.size, resource->id});
    storage->bound_bytes += resource->block.size;
    if (storage->bound_bytes > storage->most_bound_bytes) {
        storage->most_bound_bytes = storage->bound_bytes;
        storage->at_most_bound = true;
    }
}

void storage_unbind(struct object *memory, const struct object *resource)
{
    size_t before = memory->storage->bound.count;

    measure_if_fullest(memory);
    ranges_remove(&memory->storage->bound, resource->offset, resource->id);
    if (memory->storage->bound.count < before)
        memory->storage->bound_bytes -= resource->block.size;
}

void storage_retire(struct object *memory, bool freed)
{
    struct ledger_lifetime *life = &memory->storage->life;

    measure_if_fullest(memory);
    life->site = memory->block.site;
    life->bytes = memory->block.size;
    life->died = freed ? now() : (struct ledger_moment){0};
    life->died_step = store.header->levels.step_serial;
    store.header->process.lifetimes_seen++;
    keeper_offer(&keeper, TABLE_LIFETIME, life);

    if (freed) {
        vector_clear(&memory->storage->bound);
        ARENA_DELETE(memory->storage);
    }
    memory->storage = NULL;
}

static void retire_live(struct object *object, void *unused)
{
    (void)unused;
    if (object->storage)
        storage_retire(object, false);
}

void storage_retire_live(void)
{
    objects_each(retire_live, NULL);
}
