#include "ledger/device_facts.h"

#include "base/text.h"

void device_set_uuid(struct device_facts *facts, const uint8_t uuid[16])
{
    static const uint8_t none[16];

    facts->uuid[0] = '\0';
    for (unsigned i = 0; i < sizeof none && memcmp(uuid, none, sizeof none) != 0; i++)
        text_append(facts->uuid, sizeof facts->uuid, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x",
                    uuid[i]);
}

void device_set_pci(struct device_facts *facts, uint32_t domain, uint32_t bus, uint32_t slot,
                    uint32_t function)
{
    if (domain == UNKNOWN_PCI_DOMAIN)
        TEXT_SET(facts->pci, "%02x:%02x.%x", bus, slot, function);
    else
        TEXT_SET(facts->pci, "%04x:%02x:%02x.%x", domain, bus, slot, function);
}
