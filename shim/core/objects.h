/* Counted objects, as the rest of the shim sees them. The back ends' side is in backend.h.
 * Everything here needs the store lock. */
#ifndef MEMPROF_CORE_OBJECTS_H
#define MEMPROF_CORE_OBJECTS_H

#include "base/map.h"
#include "core/backend.h"
#include "core/shadow.h"

/* References that the program took at one stack, and that no release has matched. */
struct hold {
    uint32_t stack;
    uint32_t count;
};

struct object {
    uint64_t id, parent, owner;
    uintptr_t address;
    struct space *space;
    struct block block;
    int64_t peaks_before[2];
    uint32_t references; /* the program's own */
    uint32_t views;      /* that keep its storage alive */
    bool keeps_parent, mapped, bytes_reported;
    uint32_t hold_count; /* 0 until the first retain, when the creation becomes hold 0 */
    struct hold holds[RETAIN_LIMIT + 1];
    uint64_t offset;         /* in the memory that it is bound to */
    struct storage *storage; /* NULL unless it is device memory */
};

/* By id. */
extern struct map objects;

static inline struct object *object_find(uint64_t id)
{
    return id ? map_get_pointer(&objects, id) : NULL;
}

void objects_start(void);

/* Visits every live object. */
void objects_each(void (*visit)(struct object *object, void *context), void *context);

/* Lists the objects that the program has not released in the ledger. `is_pointed_to` says
 * whether the program still has a long-lived object's handle. */
void objects_report_leaks(bool (*is_pointed_to)(uintptr_t handle));

#endif
