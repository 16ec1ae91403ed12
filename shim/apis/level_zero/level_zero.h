/* What the files of the Level Zero back end share. */
#ifndef MEMPROF_APIS_LEVEL_ZERO_LEVEL_ZERO_H
#define MEMPROF_APIS_LEVEL_ZERO_LEVEL_ZERO_H

#include "apis/level_zero/descriptor.h"
#include "objects/gpu/streams.h"

extern struct runtime zero_runtime;

/* devices.c */

/* A function of the loader, or one that fails. */
void *zero_function(const char *name);

/* With no handle, the first device. NULL if there is none. */
struct gpu *zero_gpu(gpu_handle device);
void zero_devices_listed(const gpu_handle *devices, unsigned count);
void zero_parts_listed(gpu_handle device, const gpu_handle *parts, unsigned count);

/* commands.c */

enum gpu_memory zero_kind_of(const struct zero_header *description, enum gpu_memory unless_imported);
uint32_t zero_pixel_bytes(const struct zero_image *image);
uint64_t zero_image_bytes(const struct zero_image *image);
/* With no region, all of the image. */
uint64_t zero_region_bytes(gpu_handle image, const struct zero_region *region);

void zero_argument_set(gpu_handle kernel, unsigned index, size_t size, const void *value);
void zero_reaches_further(gpu_handle kernel, bool reaches);

/* `stamp` is the event that times it, or 0. */
void zero_launched(gpu_handle list, gpu_handle kernel, bool with_set_arguments, gpu_handle stamp);
void zero_lists_submitted(gpu_handle queue, const gpu_handle *lists, unsigned count);

/* timing.c. Without MEMPROF_TIMING, nothing there calls the driver or changes an argument. */

void zero_clock_described(const struct gpu *gpu, const struct zero_device *properties);
void zero_list_created(gpu_handle list, gpu_handle context);
/* It has been reset, or is about to be destroyed. */
void zero_list_emptied(gpu_handle list);
void zero_context_ending(gpu_handle context);

/* Gives the description of a pool whose events have timestamps, if it can, in `room`. */
const struct zero_event_pool *zero_pool_request(const struct zero_event_pool *wanted,
                                                struct zero_event_pool *room);
void zero_pool_created(gpu_handle pool, const struct zero_event_pool *description);
void zero_event_created(gpu_handle event, gpu_handle pool);
/* Call before the program resets or destroys it. */
void zero_event_clearing(gpu_handle event, bool for_good);

/* The event that will time a launch: its own, or else one of ours, which is put in its place. 0 if none. */
gpu_handle zero_stamp_for(gpu_handle list, gpu_handle *signal);
gpu_stamp_visitor zero_stamp_submitted;
void zero_collect_times(void);

#endif
