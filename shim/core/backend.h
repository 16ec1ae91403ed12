/* All that a device back end sees of the account.
 *
 * A back end describes its devices, spaces and queues in structs that it owns, zeroed but
 * for the fields described here, and keeps them for the life of the process. Any thread may
 * call these functions. They leave errno alone, and do nothing when recording is off. */
#ifndef MEMPROF_CORE_BACKEND_H
#define MEMPROF_CORE_BACKEND_H

#include "base/vector.h"
#include "core/guest.h"
#include "ledger/device_facts.h"
#include "ledger/layout.h"

/* The core's note of where a description is in the ledger. */
struct ledger_ref {
    uint32_t incarnation, row;
};

/* The core's record of recent device time, for counting overlap once. */
struct busy_times {
    struct vector intervals;
    uint64_t horizon;
};

struct device {
    struct device_facts facts;

    struct ledger_ref ref;
    struct busy_times busy;
    int64_t clock_offset;
    bool has_clock_offset;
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

    struct ledger_ref ref;
};

struct queue {
    struct device *device;
    unsigned kind; /* a QueueKind */
    char name[48];

    struct ledger_ref ref;
    struct busy_times busy;
};

/* Devices */

/* Lists a device that the program could have used; `opened` if it did open it. */
void device_seen(struct device *device, bool opened);

void queue_opened(struct queue *queue);

/* Objects. A back end names each by an id of its own making, unique while the object lives. */

static inline uint64_t object_id(uint64_t family, uint64_t handle)
{
    return hash_pair(family, handle);
}

struct object_spec {
    uint64_t id;
    struct space *space;
    uint64_t bytes;
    const char *name;  /* may be NULL */
    uint64_t parent;   /* the object whose storage this one is a view of; 0 if none */
    bool keeps_parent; /* the storage lives on, for as long as this view does */
    uint64_t owner;    /* the object that it was made from, such as a device; 0 if none */
    uintptr_t address; /* a long-lived object's handle, or the host memory that an alias wraps */
    bool unseen_use;   /* it can be used without any call that we see */
    bool may_repeat;   /* the API may hand out a live id again, which is then one more reference */
};

/* Records an object with one reference, made by the calling code. */
void object_created(const struct object_spec *spec);

/* If the object is unknown and `space` is not NULL, the reference counts as its creation:
 * the program had let go of it, and got it back from another object. */
void object_retained(uint64_t id, struct space *space, uintptr_t handle);

/* Call before the driver can reuse the handle. True if it was the program's last reference. */
bool object_released(uint64_t id);

/* NULL or "" takes the name away. */
void object_named(uint64_t id, const char *name);

/* Gives a resource of a ROLE_BOUND space its bytes, as a range of `memory`. */
void object_bound(uint64_t id, uint64_t memory, uint64_t offset, uint64_t bytes);

/* Says that the object, and the storage under it, can from now on be used unseen: through
 * a host mapping if `mapped`, else by its address or by calls that we do not follow. */
void object_exposed(uint64_t id, bool mapped);

enum access {
    ACCESS_UPLOAD, /* written from the host */
    ACCESS_WRITE,  /* written on the device, and not read */
    ACCESS_READ,   /* possibly read */
};

/* Notes a use of an object and the storage under it. Storage that has no op yet gets `op`,
 * unless that is 0. Unknown ids are ignored. */
void objects_used(const uint64_t *ids, size_t count, enum access access, uint32_t op);

/* Whether the storage under an object is in host memory, or mapped by the host. */
bool object_is_host_side(uint64_t id);

struct failed_allocation {
    struct space *space; /* NULL for the heap, or with `mapping` for mmap */
    bool mapping;
    const char *call;
    uint64_t bytes;
    int error;
    uint64_t budget; /* 0 if unknown */
};

void allocation_failed(const struct failed_allocation *failure);

/* Work. Ops and work are opaque numbers; 0 is none. */

/* The op of a kernel that is launched outside any scope, and of memory that it first uses. */
uint32_t kernel_op(const char *kernel);

/* Counts one call of a labelled region inside `parent`, or inside the calling thread's scope
 * if that is 0. Returns its op. */
uint32_t label_op(uint32_t parent, const char *label);

/* Counts `count` launches for the op `label`; if that is 0, for the calling thread's scope or
 * else the kernel's own op. With no launches, it only names where other device time belongs.
 * Returns the work, for work_timed. */
uint32_t work_launched(struct queue *queue, uint32_t label, const char *kernel, uint64_t count);

/* Adds device time, on the device's own clock. `submitted` is clock_nanos() at submission. */
void work_timed(struct queue *queue, uint32_t work, uint64_t start, uint64_t end, uint64_t submitted);

void work_submitted(struct queue *queue);
void work_transferred(struct device *device, enum direction direction, uint64_t bytes);

/* The host has waited for a device. */
void work_waited(void);
void work_presented(struct queue *queue);

/* The path of the outermost driver module on the calling thread's stack, or "". */
const char *outermost_driver(void);

/* Says that the profile lacks something, as a Gap. */
void account_note_gap(unsigned gap);

#endif
