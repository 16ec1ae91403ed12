/* Device time, from a pair of our own events around a launch. They are read when a later call finds them
 * complete, so we never wait. Without MEMPROF_TIMING, nothing here calls the driver. */
#ifndef MEMPROF_OBJECTS_GPU_TIMING_H
#define MEMPROF_OBJECTS_GPU_TIMING_H

#include "objects/gpu/commands.h"

/* Call before the launch. NULL if it will not be timed. */
struct gpu_span *gpu_span_begin(const struct gpu_target *target);

/* Call after it, with its work, or with 0 if it failed. Then it makes no call. */
void gpu_span_end(const struct gpu_target *target, struct gpu_span *span, uint32_t work);

/* Call after a wait or a query that went well. */
void gpu_collect_times(struct runtime *runtime);

/* Call before a context may end: reads what it can, and gives back our events. */
void gpu_context_ending(struct runtime *runtime, struct gpu_context *context);

#endif
