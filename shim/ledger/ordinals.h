/* Devices that are asked about by their ordinal, as those of CUDA and HIP are. */
#ifndef MEMPROF_LEDGER_ORDINALS_H
#define MEMPROF_LEDGER_ORDINALS_H

#include "ledger/device_facts.h"

/* The driver's functions. Each returns 0 or an error. */
struct ordinal_calls {
    const char *api;
    int is_integrated; /* the number of that attribute */
    int (*get_count)(int *count);
    int (*get_name)(char *name, int size, int device);
    int (*get_uuid)(uint8_t uuid[16], int device);
    int (*get_pci_address)(char *address, int size, int device);
    int (*get_total_memory)(size_t *bytes, int device);
    int (*get_attribute)(int *value, int attribute, int device);
};

/* Visits every device, and returns how many there are. */
int ordinals_each(const struct ordinal_calls *calls, device_visitor *visit, void *context);

#endif
