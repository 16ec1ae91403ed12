/* The records of the instances and devices that exist. */
#include "apis/vulkan/layer.h"
#include "base/arena.h"

#include <string.h>

static struct lock lock;
/* A call cannot be passed on without its record, so the first few need no memory. */
enum { STATIC_RECORDS = 8 };

struct registry {
    struct registered *first;
    char *unused, *end; /* of the static ones */
};

static struct instance static_instances[STATIC_RECORDS];
static struct logical_device static_devices[STATIC_RECORDS];
static struct registry instances = {NULL, (char *)static_instances,
                                    (char *)(static_instances + STATIC_RECORDS)};
static struct registry devices = {NULL, (char *)static_devices, (char *)(static_devices + STATIC_RECORDS)};
static uint64_t serials;

static void *new_record(struct registry *registry, size_t size)
{
    if (registry->unused == registry->end)
        return arena_alloc(size);
    registry->unused += size;
    return registry->unused - size;
}

static void *reserve(struct registry *registry, size_t size)
{
    HOLD(&lock);
    struct registered *record = registry->first;

    while (record && record->taken)
        record = record->next;
    if (!record) {
        if (!(record = new_record(registry, size)))
            return NULL;
        record->next = registry->first;
        PUBLISH(registry->first, record);
    }
    memset(record + 1, 0, size - sizeof *record);
    record->taken = true;
    record->serial = ++serials;
    return record;
}

struct instance *instance_reserve(void)
{
    return reserve(&instances, sizeof(struct instance));
}

struct logical_device *device_reserve(void)
{
    return reserve(&devices, sizeof(struct logical_device));
}

void registered_publish(struct registered *registered, const void *dispatchable)
{
    PUBLISH(registered->key, *(const void *const *)dispatchable);
}

void registered_retire(struct registered *registered)
{
    HOLD(&lock);
    PUBLISH(registered->key, NULL);
    registered->taken = false;
}

static void *find(struct registered *record, const void *dispatchable)
{
    const void *key = *(const void *const *)dispatchable;

    while (record && ACQUIRE(record->key) != key)
        record = record->next;
    return record;
}

struct instance *instance_of(const void *dispatchable)
{
    return find(ACQUIRE(instances.first), dispatchable);
}

struct logical_device *device_of(const void *dispatchable)
{
    return find(ACQUIRE(devices.first), dispatchable);
}
