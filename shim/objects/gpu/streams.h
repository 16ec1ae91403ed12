/* Streams, and their captures. */
#ifndef MEMPROF_OBJECTS_GPU_STREAMS_H
#define MEMPROF_OBJECTS_GPU_STREAMS_H

#include "objects/gpu/commands.h"

/* The handles that CUDA and HIP give their default streams. */
enum { LEGACY_STREAM = 1, THREADS_STREAM = 2 };

/* Gives a stream, or a queue or list that runs commands, its row. */
void gpu_stream_opened(struct gpu *gpu, gpu_handle handle);
void gpu_stream_closed(struct runtime *runtime, gpu_handle handle);

/* Where commands on a stream or a list go. The default streams are those of `context`, which may be NULL. */
struct gpu_target gpu_target_of(struct runtime *runtime, struct gpu_context *context, gpu_handle handle);

/* Commands on this handle are recorded from now on, into an empty list; or no longer. */
void gpu_recording_begun(struct runtime *runtime, gpu_handle handle);
void gpu_recording_dropped(struct runtime *runtime, gpu_handle handle);

/* Call the first before the driver is asked to begin a capture, and the second with its answer. */
void gpu_capture_coming(struct runtime *runtime);
void gpu_capture_begun(const struct gpu_target *target, bool begun);

/* What was captured becomes that of `graph`, unless that is 0. */
void gpu_capture_ended(const struct gpu_target *target, gpu_handle graph);

/* A stream joins a capture by waiting for an event that was recorded in it. */
void gpu_event_recorded(const struct gpu_target *target, gpu_handle event);
void gpu_event_awaited(const struct gpu_target *target, gpu_handle event);

/* Frees a list that was made with ARENA_NEW. NULL is ignored. */
void gpu_list_delete(struct work_list *list);

#endif
