#include "intercept/hooks.h"
#include "apis/toy/toy.h"
#include "objects/backend.h"

static struct functions {
    __typeof__(&toyDeviceName) toyDeviceName;
    __typeof__(&toyAllocate) toyAllocate;
    __typeof__(&toyFree) toyFree;
    __typeof__(&toyLaunch) toyLaunch;
} functions;

static struct device device;
static struct queue queue = {.device = &device, .name = "queue"};
static struct space memory = {.api = "toy",
                              .name = "Toy memory",
                              .object = "memory",
                              .placement = PLACEMENT_ACCELERATOR,
                              .device = &device};

static const struct functions *open_device(void)
{
    static struct lock lock;
    const struct functions *real = hooks_real(&toy_exports, __builtin_return_address(0));

    HOLD(&lock);
    if (!device.facts.api)
        toy_describe(real->toyDeviceName(), &device.facts);
    device_seen(&device, true);
    return real;
}

static uint64_t id_of(const void *address)
{
    return object_id((uintptr_t)&memory, (uintptr_t)address);
}

void *toyAllocate(size_t bytes)
{
    IN_DRIVER("toyAllocate");
    void *address = open_device()->toyAllocate(bytes);

    if (address)
        object_created(&(struct object_spec){.id = id_of(address),
                                             .space = &memory,
                                             .bytes = bytes,
                                             .address = (uintptr_t)address,
                                             .extent = bytes});
    else
        allocation_failed(&(struct failed_allocation){&memory, "toyAllocate", bytes});
    return address;
}

void toyFree(void *address)
{
    IN_DRIVER("toyFree");
    object_released(id_of(address));
    open_device()->toyFree(address);
}

void toyLaunch(const char *kernel, void *argument)
{
    IN_DRIVER("toyLaunch");
    open_device()->toyLaunch(kernel, argument);
    objects_used(&(uint64_t){object_at((uintptr_t)argument)}, 1,
                 (struct use){ACCESS_READ, kernel_op(kernel)});
    work_launched(&queue, 0, (struct kernel_name){kernel}, 1);
}

#define ROW(name, wrapper)                                         \
    {                                                              \
#name, offsetof(struct functions, name), (void *)(wrapper) \
    }

static const struct hook hooks[] = {ROW(toyDeviceName, NULL), ROW(toyAllocate, toyAllocate),
                                    ROW(toyFree, toyFree), ROW(toyLaunch, toyLaunch)};

const struct hook_table toy_exports = {
    .hooks = hooks,
    .count = COUNT_OF(hooks),
    .prefix = "toy",
    .soname = "libtoy.so",
    .landmark = "toyDeviceName",
    .real = &(struct real_library){&functions},
};
