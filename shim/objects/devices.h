/* Devices, their spaces and their queues. A back end describes each in a struct that it owns, zeroed but
 * for the fields described here, and keeps for the life of the process. */
#ifndef MEMPROF_OBJECTS_DEVICES_H
#define MEMPROF_OBJECTS_DEVICES_H

#include "base/ranges.h"
#include "base/tree.h"
#include "base/vector.h"
#include "ledger/device_facts.h"
#include "ledger/layout.h"

/* Our note of where a description is in the ledger. */
struct ledger_ref {
    uint32_t fork_depth, row;
};

/* Our record of recent device time, for counting overlap once. */
struct busy_times {
    struct ranges intervals;
    uint64_t horizon;
};

struct device {
    struct device_facts facts;

    struct ledger_ref ref;
    struct busy_times busy;
    int64_t clock_offset;
    bool has_clock_offset;
    struct ledger_ref memory;
    struct ledger_ref other_queues; /* the row of those that get none of their own */
    uint64_t latest_unseen_use;     /* the order of that moment */
};

struct space {
    const char *api;
    const char *name;
    const char *object;    /* what its allocations are called */
    unsigned placement;    /* a Placement */
    unsigned role;         /* a Role */
    struct device *device; /* may be NULL */
    uint64_t capacity;
    bool long_lived; /* no leak while the program still points to one */
    bool pooled;     /* never a leak: they go with their pool */
    bool estimated;  /* the API does not give their sizes */

    struct ledger_ref ref;
};

struct queue {
    struct device *device;
    unsigned kind; /* a QueueKind */
    char name[48];

    struct ledger_ref ref;
    struct busy_times busy;
    bool out_of_order;       /* a command's end says nothing of those before it */
    struct tree_node *holds; /* see holds.h */
    uint64_t latest_ticket, finished_ticket;
};

/* Lists a device that the program could have used; `opened` if it did open it. */
void device_seen(struct device *device, bool opened);
void queue_opened(struct queue *queue);

/* The accelerator memory that the program now holds on the device. */
uint64_t device_live_bytes(struct device *device);

/* The driver says that this much of the device's memory is in use, by anyone. The highest figure is kept. */
void device_usage_read(struct device *device, uint64_t bytes);

/* The driver says that it has set this much aside for the space. The highest figure is kept. */
void space_reserve_read(struct space *space, uint64_t bytes);

/* For the rest of objects/: the row of a description, or 0 if there is no room. The caller holds the lock of
 * objects. */
uint32_t device_index(struct device *device);
/* The row that counts its memory: that of the first API to show the same physical device. */
uint32_t device_memory_index(struct device *device);
uint32_t space_index(struct space *space);
uint32_t queue_index(struct queue *queue);

/* A forked child has a new ledger, and adds again whatever it uses. */
bool ledger_ref_is_current(const struct ledger_ref *ref);

#endif
