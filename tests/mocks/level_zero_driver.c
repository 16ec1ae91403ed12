/* A Level Zero driver with one device, for the real loader: see gpu_core.h. Its timestamps have 16 bits, and
 * tick each 100 ns. The test adds level_zero_tables.inc, made from the loader's headers, which has a getter
 * for each table and a stub for each function that is not in level_zero_driver.def. */
#include "gpu_core.h"

#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>
#include <level_zero/zet_ddi.h>
#include <sys/mman.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { TICK_NANOS = 100, STAMP_BITS = 16 };

struct signal {
    bool has_stamps;
    uint64_t start, end; /* in microseconds; the end is 0 until it is signalled */
};

struct list {
    bool is_immediate, is_synchronous;
    struct graph commands;
};

static int driver, device;

static int list_one(uint32_t *count, void **handles, void *handle)
{
    *count = 1;
    if (handles)
        *handles = handle;
    return 0;
}

static int describe(ze_device_properties_t *properties)
{
    *properties = (ze_device_properties_t){properties->stype,
                                           properties->pNext,
                                           ZE_DEVICE_TYPE_GPU,
                                           0x8086,
                                           0x56a0,
                                           .maxMemAllocSize = DEVICE_BYTES,
                                           .numThreadsPerEU = 8,
                                           .physicalEUSimdWidth = 8,
                                           .numEUsPerSubslice = 8,
                                           .numSubslicesPerSlice = 4,
                                           .numSlices = 1,
                                           .timerResolution = TICK_NANOS,
                                           .timestampValidBits = 36,
                                           .kernelTimestampValidBits = STAMP_BITS,
                                           .name = "Mock Level Zero GPU"};
    return uuid_of(properties->uuid.id, 7);
}

static int describe_compute(ze_device_compute_properties_t *limits)
{
    *limits = (ze_device_compute_properties_t){limits->stype, limits->pNext, 1024,    1024,  1024, 1024,
                                               1 << 30,       1 << 30,       1 << 30, 65536, 1,    {16}};
    return 0;
}

static int describe_memory(uint32_t *count, ze_device_memory_properties_t *memory)
{
    if (memory)
        memory->totalSize = DEVICE_BYTES;
    return list_one(count, NULL, NULL);
}

static int describe_queues(uint32_t *count, ze_command_queue_group_properties_t *group)
{
    if (group)
        *group = (ze_command_queue_group_properties_t){group->stype, group->pNext, 3, 128, 1};
    return list_one(count, NULL, NULL);
}

static int describe_pointer(const void *address, ze_memory_allocation_properties_t *properties, void **owner)
{
    properties->type = !block_at(address)      ? ZE_MEMORY_TYPE_UNKNOWN
                       : is_on_device(address) ? ZE_MEMORY_TYPE_DEVICE
                                               : ZE_MEMORY_TYPE_HOST;
    properties->pageSize = 65536;
    if (owner)
        *owner = is_on_device(address) ? &device : NULL;
    return 0;
}

static int take(void **made, size_t size, enum kind kind, const void *context)
{
    LOCKED;
    if (size > DEVICE_BYTES)
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    *made = add_block(aligned_alloc(65536, (size + 65535) / 65536 * 65536), size, kind, context);
    return 0;
}

static void run_command(const struct node *node)
{
    LOCKED;
    struct signal *signal = node->parameters[0];
    uint64_t start = queued_micros;

    run_node(node);
    if (signal)
        *signal = (struct signal){signal->has_stamps, start, queued_micros + 1};
}

static int append(struct list *list, struct node node, void *signal)
{
    node.parameters[0] = signal;
    if (list->is_immediate)
        run_command(&node);
    else
        add_node(&list->commands, node);
    return list->is_synchronous ? wait_for_all() : 0;
}

static int execute(uint32_t count, struct list *const *lists)
{
    for (uint32_t i = 0; i < count; i++)
        for (const struct node *node = lists[i]->commands.first; node; node = node->next)
            run_command(node);
    return 0;
}

static int read_stamps(const struct signal *signal, ze_kernel_timestamp_result_t *stamps)
{
    LOCKED;
    if (!signal->has_stamps)
        note("misuse timestamps of a plain event");
    if (!signal->end || signal->end - 1 > finished_micros)
        return ZE_RESULT_NOT_READY;
    stamps->global.kernelStart = signal->start * 1000 / TICK_NANOS % (1 << STAMP_BITS);
    stamps->global.kernelEnd = (signal->end - 1) * 1000 / TICK_NANOS % (1 << STAMP_BITS);
    return 0;
}

#define API(name, parameters, answer) \
    static int mock_##name parameters \
    {                                 \
        return answer;                \
    }
#include "level_zero_driver.def"

static int no_effect(void)
{
    return 0;
}

#include "level_zero_tables.inc"
