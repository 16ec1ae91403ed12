/* Commands, which either run now or are recorded to run later. Memory is named by address, and looked up when
 * the command runs. */
#ifndef MEMPROF_OBJECTS_GPU_COMMANDS_H
#define MEMPROF_OBJECTS_GPU_COMMANDS_H

#include "objects/gpu/kernels.h"
#include "objects/gpu/memory.h"

/* For a copy that does not name its direction. */
#define BY_ADDRESS DIRECTIONS

enum gpu_command {
    GPU_LAUNCH = WORK_OWN_KINDS,
    GPU_ARGUMENT, /* of the launch before it */
    GPU_UNSEEN_USE,
    GPU_COPY,
    GPU_FILL,
    GPU_ALLOCATE,
    GPU_FREE,
    GPU_STAMP, /* the back end's own: `id` times the launch before it */
};

/* Where a call's commands go. With neither a stream nor a list, nowhere. */
struct gpu_target {
    struct runtime *runtime;
    struct gpu_context *context; /* the calling thread's; may be NULL */
    gpu_handle handle;           /* of the stream, as the driver's plain functions take it */
    struct gpu_stream *stream;
    struct work_list *list; /* if they are recorded; the runtime's lock guards it */
};

struct gpu_copy {
    gpu_address from, to;
    uint64_t bytes;
    enum direction direction;
};

/* Returns the work, if it ran now. */
uint32_t gpu_launched(const struct gpu_target *target, const struct gpu_launch *launch);

/* True if it ran now, and went to the host. */
bool gpu_copied(const struct gpu_target *target, struct gpu_copy copy);

void gpu_filled(const struct gpu_target *target, gpu_address address);
void gpu_allocated_in_order(const struct gpu_target *target, const struct gpu_allocation *allocation);
void gpu_freed_in_order(const struct gpu_target *target, gpu_address address, uint64_t mark);
void gpu_record(const struct gpu_target *target, struct work_item item);

typedef void gpu_stamp_visitor(gpu_handle stamp, struct queue *queue, uint32_t work);

/* Runs or records all of a list. The caller holds the runtime's lock. Returns the work that the device time
 * of the whole belongs to. `on_stamp` may be NULL. */
uint32_t gpu_submit_list(const struct gpu_target *target, const struct work_list *list,
                         gpu_stamp_visitor *on_stamp);

#endif
