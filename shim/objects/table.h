/* The live objects, by id, by address and by owner. Back ends see only backend.h.
 * Everything here needs the lock of objects. */
#ifndef MEMPROF_OBJECTS_TABLE_H
#define MEMPROF_OBJECTS_TABLE_H

#include "account/sites.h"
#include "objects/objects.h"

/* References that the program took at one stack, and that no release has matched. */
struct retain {
    uint32_t stack;
    uint32_t count;
};

/* Names one object for good: a driver may give its id to a later one. */
struct object_ref {
    uint64_t id, serial;
};

struct object {
    struct object_ref self, parent;
    uint64_t owner;
    struct object *previous_owned, *next_owned; /* with the same owner */
    uintptr_t address;
    struct space *space;
    struct block block;
    struct peaks peaks_before;
    uint32_t references; /* the program's own */
    uint32_t holders;    /* views, work and mappings that keep its storage alive */
    uint32_t mappings;   /* those of its holders that are mappings */
    struct queue *queue; /* of the latest command that uses it, or that it is the event of; NULL if none */
    uint64_t ticket;     /* of that command */
    struct hold *hold;   /* its latest; see holds.c */
    bool keeps_parent, has_extent, mapped, bytes_reported;
    uint32_t retain_count; /* 0 until the first retain, when the creation becomes retain 0 */
    struct retain retains[RETAIN_LIMIT + 1];
    uint64_t offset;         /* in the memory that it is bound to */
    struct storage *storage; /* NULL unless it is device memory */
};

void table_start(void);

/* That of the newest object. It needs no lock. */
uint64_t table_latest_serial(void);

/* Each is NULL if there is none. */
struct object *object_find(uint64_t id);
struct object *object_follow(struct object_ref ref);
struct object *object_holding(uintptr_t address);
struct object *object_first_owned(uint64_t owner);
/* The lowest whose extent has an address from `*start` up to `end`. Moves `*start` past it. */
struct object *object_next_in(uintptr_t *start, uintptr_t end);
/* The object that has the storage under this one, which may be NULL. */
struct object *object_storage_under(struct object *object);

static inline struct object *object_with_storage(uint64_t id)
{
    return object_storage_under(object_find(id));
}

/* Adds an object with one reference and no bytes yet. NULL if there is no memory. */
struct object *table_add(const struct object_spec *spec);

/* Counts an object as freed and forgets it, and so for each parent that only it kept alive. */
void table_destroy(struct thread *thread, struct object *object);

/* Takes one of its holders away, and destroys it if nothing else keeps it alive. */
void table_drop_holder(struct thread *thread, struct object *object);

/* Call before its bytes are counted. */
void object_note_peaks(struct object *object);

/* The key of its site, and a move to the site of another key in the same space. */
struct site_key object_site_key(const struct object *object);
void object_move(struct object *object, struct site_key key);

/* Visits every live object. `visit` must not add or destroy any. */
void objects_each(void (*visit)(struct object *object, void *context), void *context);

/* Whether something keeps each object alive, and the three ways to find one agree. */
bool objects_are_valid(void);

#endif
