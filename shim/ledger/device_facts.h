/* What an API says about a device. The shim records it, and `memprof devices` prints it. */
#ifndef MEMPROF_LEDGER_DEVICE_FACTS_H
#define MEMPROF_LEDGER_DEVICE_FACTS_H

#include "base/compiler.h"

enum { HEAP_LIMIT = 16 };

struct heap_facts {
    uint64_t size;
    uint64_t budget; /* 0 if unknown */
    bool on_device;
};

struct device_facts {
    const char *api;
    char name[256];
    uint32_t index; /* in the API's own enumeration */
    unsigned type;  /* a DeviceType */
    char uuid[40];  /* empty if unknown */
    char pci[24];   /* empty if unknown */
    uint32_t heap_count;
    struct heap_facts heaps[HEAP_LIMIT];
};

/* All zeros means unknown. */
void device_set_uuid(struct device_facts *facts, const uint8_t uuid[16]);

/* An address with this domain is written without one. */
#define UNKNOWN_PCI_DOMAIN UINT32_MAX
void device_set_pci(struct device_facts *facts, uint32_t domain, uint32_t bus, uint32_t slot,
                    uint32_t function);

typedef void device_visitor(const struct device_facts *facts, void *context);

#endif
