/* The lives of objects. A back end names each by an id of its own making, unique while the object lives.
 * An id that is 0 or unknown is ignored. */
#ifndef MEMPROF_OBJECTS_OBJECTS_H
#define MEMPROF_OBJECTS_OBJECTS_H

#include "objects/devices.h"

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
    uint64_t owner; /* what it was made from, such as a device or a pool; 0 if none. Need not be an object. */
    uintptr_t address; /* a long-lived object's handle, or where its memory starts */
    uint64_t extent;   /* object_at finds it by this many addresses from there */
    bool unseen_use;   /* it can be used without any call that we see */
    bool may_repeat;   /* the API may hand out a live id again, which is then one more reference */
};

/* Forgets every object, for a new ledger. */
void objects_start(void);

/* Records an object with one reference, made by the calling code. */
void object_created(const struct object_spec *spec);

/* If the object is unknown and `space` is not NULL, the reference counts as its creation:
 * the program had let go of it, and got it back from another object. */
void object_retained(uint64_t id, struct space *space, uintptr_t handle);

/* Call before the driver can reuse the handle. True if it was the program's last reference. */
bool object_released(uint64_t id);

/* For a release that may fail, and so is reported after its call: by then another thread may have been given
 * the same id or addresses. Take this mark before the call; the next three leave alone what is newer. */
uint64_t objects_mark(void);
void object_released_as_of(uint64_t id, uint64_t mark);
/* Releases each object whose extent has any of these addresses. */
void objects_released_in(uintptr_t start, uint64_t size, uint64_t mark);
/* Frees all that has this owner, as leaks. */
void objects_leaked_by(uint64_t owner, uint64_t mark);

/* Frees all that has this owner, and all that those own, whatever their references and holders. If
 * `as_leaks`, those that the program had not released are reported so. */
void objects_free_owned(uint64_t owner, bool as_leaks);

/* The object whose extent has this address, or 0. */
uint64_t object_at(uintptr_t address);

/* NULL or "" takes the name away. */
void object_named(uint64_t id, const char *name);

/* Makes memory, or a resource that lies in no one piece of it, hold `bytes`. It stays one allocation: only
 * the difference is counted as allocated or freed. */
void object_resized(uint64_t id, uint64_t bytes);

/* For a reservation, which is made with no bytes: puts memory behind a range of it, or takes that away.
 * It holds the bytes of all such ranges, with overlap counted once. */
void object_committed(uint64_t id, uint64_t offset, uint64_t bytes, bool committed);

struct failed_allocation {
    struct space *space;
    const char *call;
    uint64_t bytes;
    int error;
    uint64_t budget; /* 0 if unknown */
};

void allocation_failed(const struct failed_allocation *failure);

/* Notes that the program has asked a driver for this allocator, which we cannot follow. */
void allocator_is_unknown(const char *name);

#endif
