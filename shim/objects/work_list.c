#include "objects/work_list.h"

#include "account/enter.h"
#include "base/arena.h"
#include "objects/uses.h"
#include "objects/work.h"

enum { LABEL_DEPTH_LIMIT = 1024 };

void work_list_add(struct work_list *list, struct work_item item)
{
    if (!list->items.count)
        list->begun = objects_now();

    struct work_item *added = vector_insert(&list->items, list->items.count, sizeof item);

    if (!added) {
        account_note_gap(GAP_NO_MEMORY);
        return;
    }
    *added = item;
    added->name = arena_copy_text(item.name);
}

struct work_item *work_list_last(const struct work_list *list)
{
    return list->items.count ? VECTOR_AT(&list->items, struct work_item, list->items.count - 1) : NULL;
}

void work_list_reset(struct work_list *list)
{
    EACH(struct work_item, item, &list->items)
        arena_free_text((char *)item->name);
    list->items.count = 0;
}

void work_list_free(struct work_list *list)
{
    work_list_reset(list);
    vector_clear(&list->items);
}

static uint32_t open_label(const struct work_labels *labels)
{
    const struct vector *stack = labels->from_lists.count ? &labels->from_lists : &labels->from_queue;

    return stack->count ? *VECTOR_AT(stack, uint32_t, stack->count - 1) : 0;
}

static void change_label(const struct work_labels *labels, struct vector *stack, const char *label)
{
    if (!label) {
        stack->count -= stack->count > 0;
    } else if (stack->count < LABEL_DEPTH_LIMIT) {
        uint32_t op = label_op(open_label(labels), label);

        VECTOR_PUSH(stack, uint32_t, op);
    }
}

void work_labels_change(struct work_labels *labels, const char *label)
{
    change_label(labels, &labels->from_queue, label);
}

void work_labels_free(struct work_labels *labels)
{
    vector_clear(&labels->from_lists);
    vector_clear(&labels->from_queue);
}

void work_run_use(const struct work_run *run, uint64_t id, enum access access, uint32_t op)
{
    objects_used(&id, 1, (struct use){access, op, .named = run->begun});
}

static void run_copy(struct work_run *run, const struct work_item *copy, uint32_t label)
{
    bool from_host = !copy->id || object_is_host_side(copy->id);
    bool to_host = object_is_host_side(copy->target);
    enum direction direction = from_host == to_host && copy->id ? DEVICE_COPY : from_host ? UPLOAD : DOWNLOAD;

    run->transferred = true;
    work_moved(run->queue->device);
    work_run_use(run, copy->id, ACCESS_READ, label);
    work_run_use(run, copy->target, copy->amount && direction == UPLOAD ? ACCESS_UPLOAD : ACCESS_WRITE,
                 label);
    if (copy->amount)
        work_transferred(run->queue->device, direction, copy->amount);
}

void work_run_launch(struct work_run *run, uint32_t label, struct kernel_name kernel, uint64_t count)
{
    uint32_t work = work_launched(run->queue, label, kernel, count);

    run->mixed |= run->work && run->work != work;
    run->work = work;
}

void work_list_run(const struct work_list *list, struct work_run *run)
{
    EACH(struct work_item, item, &list->items) {
        uint32_t label = open_label(run->labels);

        run->begun = list->begun;

        switch (item->kind) {
        case WORK_USE:
            work_run_use(run, item->id, ACCESS_READ, item->name && !label ? kernel_op(item->name) : label);
            break;
        case WORK_COPY:
            run_copy(run, item, label);
            break;
        case WORK_LAUNCH:
            work_run_launch(run, label, (struct kernel_name){item->name}, item->amount);
            break;
        case WORK_LABEL:
            change_label(run->labels, &run->labels->from_lists, item->name);
            break;
        default:
            run->run_own(run, item, label);
        }
    }
}
