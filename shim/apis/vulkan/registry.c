/* The records of the instances and devices that exist. */
#include "apis/vulkan/layer.h"
#include "base/arena.h"

#include <string.h>

static struct lock lock;
static struct registered *instances, *devices;
static uint64_t serials;

static void *reserve(struct registered **list, size_t size)
{
    HOLD(&lock);
    struct registered *record = *list;

    while (record && record->taken)
        record = record->next;
    if (!record) {
        if (!(record = arena_alloc(size)))
            return NULL;
        record->next = *list;
        PUBLISH(*list, record);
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
    return find(ACQUIRE(instances), dispatchable);
}

struct logical_device *device_of(const void *dispatchable)
{
    return find(ACQUIRE(devices), dispatchable);
}
