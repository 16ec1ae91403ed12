#include "ledger/ordinals.h"

#include "base/text.h"
#include "ledger/layout.h"

#include <stdio.h>

enum { DEVICE_LIMIT = 128 };

static void describe(const struct ordinal_calls *calls, int device, struct device_facts *facts)
{
    uint8_t uuid[16] = {0};
    char address[32] = "";
    unsigned pci[4];
    size_t memory = 0;
    int integrated = 0;

    *facts = (struct device_facts){.api = calls->api, .name = "GPU", .index = (uint32_t)device};
    calls->get_name(facts->name, sizeof facts->name - 1, device);
    calls->get_attribute(&integrated, calls->is_integrated, device);
    facts->type = integrated ? DEVICE_INTEGRATED : DEVICE_DISCRETE;
    if (calls->get_uuid(uuid, device) == 0)
        device_set_uuid(facts, uuid);
    if (calls->get_pci_address(address, sizeof address - 1, device) == 0 &&
        sscanf(address, "%x:%x:%x.%x", &pci[0], &pci[1], &pci[2], &pci[3]) == 4)
        device_set_pci(facts, pci[0], pci[1], pci[2], pci[3]);
    if (calls->get_total_memory(&memory, device) == 0)
        facts->heaps[facts->heap_count++] = (struct heap_facts){.size = memory, .on_device = true};
}

int ordinals_each(const struct ordinal_calls *calls, device_visitor *visit, void *context)
{
    struct device_facts facts;
    int count = 0;

    if (calls->get_count(&count) != 0)
        return 0;
    for (int device = 0; device < count && device < DEVICE_LIMIT; device++) {
        describe(calls, device, &facts);
        visit(&facts, context);
    }
    return count;
}
