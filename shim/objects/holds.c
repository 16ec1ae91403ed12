#include "objects/holds.h"

#include "account/enter.h"
#include "base/arena.h"
#include "base/lock.h"
#include "objects/storage.h"
#include "objects/table.h"

/* An object only remembers its latest command, which is nearly always the last to end. At its last release it
 * gets a hold, in that queue's tree. The key is the ticket, above a number that sets holds of one ticket
 * apart. */
enum { TICKET_SHIFT = 20 };

struct hold {
    struct tree_node node;
    struct queue *queue;
    struct object_ref object;
};

static void forget(struct hold *hold)
{
    hold->queue->holds = tree_remove(hold->queue->holds, hold->node.key, NULL);
    ARENA_DELETE(hold);
}

static bool is_in_use(const struct object *object)
{
    return object->queue && object->ticket > object->queue->finished_ticket;
}

static void hold_for_latest_command(struct object *object)
{
    struct queue *queue = object->queue;
    struct hold *hold = ARENA_NEW(struct hold);
    uint64_t key = object->ticket << TICKET_SHIFT;
    const struct tree_node *last = tree_at_or_below(queue->holds, key + (1 << TICKET_SHIFT) - 1);

    if (!hold)
        return;
    *hold = (struct hold){{.key = last && last->key >= key ? last->key + 1 : key}, queue, object->self};
    queue->holds = tree_insert(queue->holds, &hold->node, NULL);
    object->holders++;
    object->hold = hold;
    object->queue = NULL;
}

void holds_note_use(struct object *object, struct queue *queue)
{
    object->queue = queue;
    object->ticket = queue->latest_ticket;
    if (!object->references)
        hold_for_latest_command(object);
}

void event_follows(uint64_t id, struct queue *queue)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *event = thread ? object_find(id) : NULL;

    if (event) {
        event->queue = queue;
        event->ticket = queue->latest_ticket;
    }
}

static void finish(struct thread *thread, struct queue *queue, uint64_t ticket)
{
    queue->finished_ticket = max_u64(queue->finished_ticket, ticket);
    for (struct hold *hold; (hold = (struct hold *)tree_at_or_above(queue->holds, 0)) &&
                            hold->node.key >> TICKET_SHIFT <= ticket;) {
        struct object *object = object_follow(hold->object);

        if (object && object->hold == hold)
            object->hold = NULL;
        forget(hold);
        if (object)
            table_drop_holder(thread, object);
    }
}

void event_finished(uint64_t id)
{
    ENTER_LOCKED(thread, OBJECTS);
    const struct object *event = thread ? object_find(id) : NULL;

    if (event && event->queue && !event->queue->out_of_order)
        finish(thread, event->queue, event->ticket);
}

uint64_t queue_ticket(struct queue *queue)
{
    return LOAD(queue->latest_ticket);
}

void queue_finished(struct queue *queue, uint64_t ticket)
{
    ENTER_LOCKED(thread, OBJECTS);

    if (thread)
        finish(thread, queue, ticket);
}

void object_mapped(uint64_t id)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *object = thread ? object_find(id) : NULL;

    if (object) {
        object->mappings++;
        object->holders++;
    }
}

void object_unmapped(uint64_t id)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *object = thread ? object_find(id) : NULL;

    if (object && object->mappings) {
        object->mappings--;
        table_drop_holder(thread, object);
    }
}

bool object_outlives_release(uint64_t id)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *object = thread ? object_find(id) : NULL;

    if (!object || object->references != 1)
        return false;
    if (is_in_use(object))
        hold_for_latest_command(object);
    if (object->hold && object->holders == 1 && object->storage)
        storage_given_up(object->storage);
    return object->hold || object->mappings;
}

void object_deleted(uint64_t id)
{
    ENTER_LOCKED(thread, OBJECTS);
    struct object *object = thread ? object_find(id) : NULL;

    if (!object || object->references)
        return;
    if (object->hold)
        forget(object->hold);
    table_destroy(thread, object);
}
