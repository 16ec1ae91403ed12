#include "objects/holds.h"

#include "account/enter.h"
#include "base/arena.h"
#include "objects/table.h"

struct hold {
    struct object_ref memory;
    uint64_t ticket;
};

static void let_go(struct thread *thread, const struct hold *hold)
{
    struct object *memory = object_follow(hold->memory);

    if (memory)
        table_drop_holder(thread, memory);
}

uint64_t queue_holds(struct queue *queue, const uint64_t *ids, size_t count)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (!thread)
        return 0;
    queue->latest_ticket++;
    for (size_t i = 0; i < count; i++) {
        struct object *memory = object_with_storage(ids[i]);

        if (memory && VECTOR_PUSH(&queue->held, struct hold, memory->self, queue->latest_ticket))
            memory->holders++;
        else if (memory)
            store_note_gap(GAP_NO_MEMORY);
    }
    return queue->latest_ticket;
}

/* Only once they are half of the list, so that each hold is moved a constant number of times. */
static void drop_finished(struct queue *queue)
{
    size_t left = queue->held.count - queue->held_from;

    if (!queue->held_from || queue->held_from < left)
        return;
    memmove(queue->held.items, VECTOR_AT(&queue->held, struct hold, queue->held_from),
            left * sizeof(struct hold));
    queue->held.count = left;
    queue->held_from = 0;
}

void queue_finished(struct queue *queue, uint64_t ticket)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (!thread)
        return;
    while (queue->held_from < queue->held.count &&
           VECTOR_AT(&queue->held, struct hold, queue->held_from)->ticket <= ticket)
        let_go(thread, VECTOR_AT(&queue->held, struct hold, queue->held_from++));
    drop_finished(queue);
}

struct hold *mapping_holds(uint64_t id)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *memory = thread ? object_with_storage(id) : NULL;
    struct hold *hold = memory ? ARENA_NEW(struct hold) : NULL;

    if (hold) {
        hold->memory = memory->self;
        memory->holders++;
    } else if (memory) {
        store_note_gap(GAP_NO_MEMORY);
    }
    return hold;
}

void mapping_lets_go(struct hold *hold)
{
    ENTER_LOCKED(thread, OBJECTS);
    if (thread && hold) {
        let_go(thread, hold);
        ARENA_DELETE(hold);
    }
}
