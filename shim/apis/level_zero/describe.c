#include "apis/level_zero/descriptor.h"
#include "base/text.h"
#include "ledger/layout.h"

enum { MEMORY_LIMIT = 4 };

const char *zero_error_name(int error)
{
    switch (error) {
    case ZERO_NO_HOST_MEMORY:
        return "ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY";
    case ZERO_NO_DEVICE_MEMORY:
        return "ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY";
    case ZERO_UNSUPPORTED_SIZE:
        return "ZE_RESULT_ERROR_UNSUPPORTED_SIZE";
    default:
        return NULL;
    }
}

static void describe_memory(void *(*find)(const char *name), uint64_t device, struct device_facts *facts)
{
    int (*get_memories)(uint64_t, unsigned *, struct zero_memory *) = find("zeDeviceGetMemoryProperties");
    struct zero_memory memories[MEMORY_LIMIT];
    unsigned count = MEMORY_LIMIT;

    for (unsigned i = 0; i < MEMORY_LIMIT; i++)
        memories[i] = (struct zero_memory){{ZERO_MEMORY_PROPERTIES}};
    if (get_memories(device, &count, memories) != 0)
        return;
    for (unsigned i = 0; i < count && i < MEMORY_LIMIT && memories[i].size; i++)
        facts->heaps[facts->heap_count++] = (struct heap_facts){.size = memories[i].size, .on_device = true};
}

struct zero_device zero_describe(void *(*find)(const char *name), uint64_t device, struct device_facts *facts)
{
    int (*get_properties)(uint64_t, struct zero_device *) = find("zeDeviceGetProperties");
    int (*get_pci)(uint64_t, struct zero_pci *) = find("zeDevicePciGetPropertiesExt");
    struct zero_device properties = {{ZERO_DEVICE_PROPERTIES}, .name = "Level Zero device"};
    struct zero_pci pci = {{ZERO_PCI_PROPERTIES}};

    get_properties(device, &properties);
    *facts = (struct device_facts){.api = "level_zero", .type = DEVICE_OTHER};
    TEXT_SET(facts->name, "%.255s", properties.name);
    if (properties.type == ZERO_CPU)
        facts->type = DEVICE_SOFTWARE;
    else if (properties.type == ZERO_GPU)
        facts->type = properties.flags & ZERO_IS_INTEGRATED ? DEVICE_INTEGRATED : DEVICE_DISCRETE;
    device_set_uuid(facts, properties.uuid);
    if (get_pci(device, &pci) == 0 && (pci.domain || pci.bus || pci.slot))
        device_set_pci(facts, pci.domain, pci.bus, pci.slot, pci.function);
    describe_memory(find, device, facts);
    return properties;
}
