#include "objects/storage.h"

#include "account/bounded.h"
#include "account/timeline.h"
#include "base/arena.h"
#include "base/coverage.h"
#include "ledger/store.h"

struct storage {
    struct ledger_lifetime life;
    struct coverage bound;
    uint64_t bound_bytes; /* the plain sum of the bound ranges, which may overlap */
    uint64_t most_bound_bytes;
    struct ranges committed;
    uint64_t committed_bytes;
    struct ledger_moment first_shown, last_hidden; /* to the host; the second is zeroed while it is shown */
};

static struct bounded_table lifetimes;
static uint64_t moments;

void storage_start(void)
{
    lifetimes = (struct bounded_table){0};
}

struct ledger_moment storage_now(void)
{
    return (struct ledger_moment){++moments, timeline_now()};
}

struct storage *storage_new(bool unseen_use)
{
    struct storage *storage = ARENA_NEW(struct storage);

    if (storage)
        storage->life = (struct ledger_lifetime){.born = storage_now(),
                                                 .unseen_use = unseen_use,
                                                 .born_step = LOAD(store.header->totals.step_serial)};
    return storage;
}

static struct ledger_moment earlier(struct ledger_moment a, struct ledger_moment b)
{
    return a.order < b.order ? a : b;
}

static struct ledger_moment later(struct ledger_moment a, struct ledger_moment b)
{
    return a.order > b.order ? a : b;
}

/* A command can name only what exists, so the first use counts from its recording. */
void storage_used(struct storage *storage, enum access access, struct ledger_moment named)
{
    struct ledger_lifetime *life = &storage->life;

    life->last_use = storage_now();
    if (!life->first_use.order)
        life->first_use = life->last_use;
    if (named.order)
        life->first_use = earlier(life->first_use, later(named, life->born));
    life->uploads += access == ACCESS_UPLOAD;
    life->reads += access == ACCESS_READ;
}

void storage_show_to_host(struct storage *storage, bool shown)
{
    if (shown && !storage->first_shown.order)
        storage->first_shown = storage_now();
    storage->last_hidden = shown ? (struct ledger_moment){0} : storage_now();
}

/* The host may have used it at any time while it could. That alone is no use of a device's memory. */
static void add_uses_by_host(struct storage *storage)
{
    struct ledger_lifetime *life = &storage->life;

    if (!storage->first_shown.order || !life->first_use.order)
        return;
    life->reads++;
    life->first_use = earlier(life->first_use, storage->first_shown);
    life->last_use = later(life->last_use, storage->last_hidden.order ? storage->last_hidden : storage_now());
}

void storage_given_up(struct storage *storage)
{
    storage->life.died = storage_now();
}

void storage_expose(struct storage *storage)
{
    storage->life.unseen_use = true;
}

void storage_bind(struct object *memory, const struct object *resource)
{
    struct storage *storage = memory->storage;

    if (!coverage_add(&storage->bound, resource->offset, resource->offset + resource->block.size))
        store_note_gap(GAP_NO_MEMORY);
    storage->bound_bytes += resource->block.size;
    if (storage->bound_bytes > storage->most_bound_bytes) {
        struct coverage_measure fullest = coverage_measure(&storage->bound, memory->block.size);

        storage->most_bound_bytes = storage->bound_bytes;
        storage->life.bound_peak = fullest.covered;
        storage->life.largest_free = fullest.largest_free;
    }
}

void storage_unbind(struct object *memory, const struct object *resource)
{
    struct storage *storage = memory->storage;

    ASSERT(storage->bound_bytes >= resource->block.size);
    if (!coverage_remove(&storage->bound, resource->offset, resource->offset + resource->block.size))
        store_note_gap(GAP_NO_MEMORY);
    storage->bound_bytes -= resource->block.size;
}

uint64_t storage_commit(struct storage *storage, uint64_t start, uint64_t end, bool committed)
{
    if (committed)
        storage->committed_bytes += ranges_include(&storage->committed, start, end);
    else
        storage->committed_bytes -= ranges_exclude(&storage->committed, start, end);
    return storage->committed_bytes;
}

void storage_retire(struct object *memory, bool freed)
{
    struct ledger_lifetime *life = &memory->storage->life;

    add_uses_by_host(memory->storage);
    life->unseen_use |= memory->space->device && memory->space->device->latest_unseen_use > life->born.order;
    life->site = memory->block.site;
    life->bytes = memory->block.size;
    if (freed && life->died.order <= life->last_use.order)
        life->died = storage_now();
    life->died_step = LOAD(store.header->totals.step_serial);
    store.header->process.lifetimes_seen++;
    bounded_add(&lifetimes, TABLE_LIFETIME, life);

    if (freed) {
        coverage_clear(&memory->storage->bound);
        ranges_clear(&memory->storage->committed);
        ARENA_DELETE(memory->storage);
    }
    memory->storage = NULL;
}
