/* Work that is recorded once and launched many times, as a command buffer or a graph is. It counts only when
 * it is run. Zeroed means empty. The back end does the locking. */
#ifndef MEMPROF_OBJECTS_WORK_LIST_H
#define MEMPROF_OBJECTS_WORK_LIST_H

#include "objects/devices.h"
#include "objects/uses.h"
#include "objects/work.h"

enum work_kind {
    WORK_USE,  /* of `id`; by the kernel `name` if there is one, which may then name its memory */
    WORK_COPY, /* of `amount` bytes from `id`, or from the command itself, to `target`; with no bytes, only a
                  use */
    WORK_LAUNCH,    /* `amount` times, of the kernel `name` */
    WORK_LABEL,     /* opens the label `name`, or with none closes one */
    WORK_OWN_KINDS, /* the first of the back end's own */
};

struct work_item {
    unsigned kind;
    unsigned detail; /* the back end's */
    uint64_t id, target, amount;
    const char *name; /* the list keeps a copy */
};

struct work_list {
    struct vector items;
    struct ledger_moment begun; /* at its first item */
};

void work_list_add(struct work_list *list, struct work_item item);

/* NULL if it is empty. */
struct work_item *work_list_last(const struct work_list *list);

/* Empties it, and keeps its memory for the next recording. */
void work_list_reset(struct work_list *list);
void work_list_free(struct work_list *list);

/* The labels that are open on a queue, which a list may leave open for the next one. Zeroed means none. */
struct work_labels {
    struct vector from_lists, from_queue;
};

/* Opens a label on the queue itself, or with NULL closes one. */
void work_labels_change(struct work_labels *labels, const char *label);
void work_labels_free(struct work_labels *labels);

struct work_run {
    struct queue *queue;
    struct work_labels *labels;
    /* Runs an item of the back end's own, under the op `label`. May be NULL if there are none. */
    void (*run_own)(struct work_run *run, const struct work_item *item, uint32_t label);

    /* What has run since the back end last cleared these. */
    uint32_t work; /* the latest launch's */
    bool mixed, transferred;
    struct ledger_moment begun; /* of the list that is running */
};

/* Counts all that the list does. */
void work_list_run(const struct work_list *list, struct work_run *run);

/* For `run_own`: counts launches as a WORK_LAUNCH does. */
void work_run_launch(struct work_run *run, uint32_t label, struct kernel_name kernel, uint64_t count);

/* For `run_own`: notes a use as a WORK_USE does. */
void work_run_use(const struct work_run *run, uint64_t id, enum access access, uint32_t op);

#endif
