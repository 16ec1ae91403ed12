/* Physical devices across APIs and processes, and whether the work ran on them. */
#ifndef MEMPROF_ANALYSIS_DEVICES_H
#define MEMPROF_ANALYSIS_DEVICES_H

#include "ledger/device_facts.h"
#include "model/profile.h"

struct queue_row {
    const char *api, *name;
    unsigned kind;
    int64_t launches, submits, presents, busy_nanos;
};

struct device_api {
    const char *api, *name;
    uint32_t index;
    const char *uuid;
};

struct device_row {
    const char *name, *uuid, *pci; /* the last two are empty if unknown */
    unsigned type;
    GArray *apis;  /* struct device_api */
    GArray *heaps; /* struct heap_facts */
    GPtrArray *queues;
    bool opened;
    int64_t launches, moves, peak, busy_nanos;
    int64_t driver_used,
        live_at_driver_used;   /* the driver's highest figure, 0 if none; ours at that moment */
    int64_t wall_nanos;        /* of the timed processes that opened it */
    const char *timed_process; /* the last of those */
    int64_t transfers[DIRECTIONS], transfer_bytes[DIRECTIONS];
};

/* What the driver had in use beyond the program's own: its contexts, code and rounding, and other processes.
 */
static inline int64_t device_unaccounted(const struct device_row *device)
{
    return MAX(device->driver_used - device->live_at_driver_used, 0);
}

/* A failed allocation. */
struct failure {
    const char *call, *process, *device, *op;
    const char *error_name; /* may be NULL */
    const struct stack *stack;
    unsigned placement;
    bool of_device_api, work_stopped;
    int error;
    int64_t count, bytes, live_bytes, capacity, budget;
    GArray *holders; /* struct holder */
};

struct holder {
    const char *op, *name;
    const struct stack *stack;
    int64_t bytes;
};

struct holder holder_at(const struct site *site, int64_t bytes);

struct device_list {
    GPtrArray *all;
    GPtrArray *failures;
    unsigned format;                  /* the latest of its profiles' */
    GPtrArray *unwatched;             /* the names of GPU APIs that were loaded and not recorded */
    bool api_called;                  /* one that we watch was, whether or not a device was opened */
    bool lacks_records;               /* the shim or its layer was not loaded where work may have run */
    struct device_row *by_index[256]; /* of the profile added last */
};

void device_list_init(struct device_list *list);
void device_list_clear(struct device_list *list);

/* Adds the devices, queues and failed allocations of a profile. */
void device_list_add(struct device_list *list, const struct profile *profile);

/* The row of a device, made if it is new. Devices are matched by PCI address or UUID. */
struct device_row *device_list_place(struct device_list *list, const struct device_facts *facts);

const char *device_type_text(unsigned type);
const char *queue_kind_text(unsigned kind);

/* Whether a --require-device pattern fits its name, UUID, PCI address or type. */
bool device_matches(const struct device_row *device, const char *pattern);

struct verdict {
    const char *kind; /* gpu, integrated, software, copies, idle, none, stopped or unknown */
    const char *text;
};

struct verdict device_verdict(const struct device_list *list);

/* "clCreateBuffer failed for 1.00 GiB (error -61), with 2 MiB live". */
const char *failure_text(const struct failure *failure);

#endif
