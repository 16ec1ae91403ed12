/* What is done with the storage under an object. Unknown ids are ignored. */
#ifndef MEMPROF_OBJECTS_USES_H
#define MEMPROF_OBJECTS_USES_H

#include "base/compiler.h"
#include "ledger/layout.h"
#include "objects/devices.h"

/* Gives a resource of a ROLE_BOUND space its bytes, as a range of `memory`. */
void object_bound(uint64_t id, uint64_t memory, uint64_t offset, uint64_t bytes);

/* Says that the object, and the storage under it, can from now on be used unseen: by its address, or by calls
 * that we do not follow. */
void object_exposed(uint64_t id);

/* Says that the host can read and write the storage under it from now on, or no longer. */
void object_shown_to_host(uint64_t id, bool shown);

enum access {
    ACCESS_UPLOAD, /* written from the host */
    ACCESS_WRITE,  /* written on the device, and not read */
    ACCESS_READ,   /* possibly read */
};

struct use {
    enum access access;
    uint32_t op; /* for storage that has none yet, or only that of a kernel which fills or copies; may be 0 */
    struct queue *queue;        /* if the objects must live until this command ends; else NULL */
    bool continues;             /* it is of the same command as the last use on that queue */
    struct ledger_moment named; /* when the command was recorded; zeroed if it was just now */
    const char *kernel;         /* in place of `op`: its name, which is looked up only if storage needs it */
};

/* Notes a use of objects and the storage under them. */
void objects_used(const uint64_t *ids, size_t count, struct use use);

/* The same for the objects whose extents have these addresses. */
void addresses_used(const uint64_t *addresses, size_t count, struct use use);

/* Says that work has just run which may have used any memory of the device. */
void device_used_unseen(struct device *device);

/* The present, for `named`. */
struct ledger_moment objects_now(void);

/* Whether the storage under an object is in host memory, or mapped by the host. */
bool object_is_host_side(uint64_t id);

#endif
