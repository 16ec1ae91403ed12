/* What is done with the storage under an object. Unknown ids are ignored. */
#ifndef MEMPROF_OBJECTS_USES_H
#define MEMPROF_OBJECTS_USES_H

#include "base/compiler.h"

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

/* Notes a use of objects and the storage under them. Storage that has no op yet gets `op`, unless that is 0.
 */
void objects_used(const uint64_t *ids, size_t count, enum access access, uint32_t op);

/* Whether the storage under an object is in host memory, or mapped by the host. */
bool object_is_host_side(uint64_t id);

#endif
