/* What the APIs with pointers, streams and graphs have in common: their devices, contexts and handles.
 * Any thread may call the functions of this folder, unless it holds one of the runtime's locks. */
#ifndef MEMPROF_OBJECTS_GPU_RUNTIME_H
#define MEMPROF_OBJECTS_GPU_RUNTIME_H

#include "base/map.h"
#include "objects/backend.h"

typedef uint64_t gpu_handle;
typedef uint64_t gpu_address;

enum gpu_memory {
    GPU_DEVICE_MEMORY,
    GPU_MANAGED_MEMORY,
    GPU_POOL_MEMORY,
    GPU_GRAPH_MEMORY,
    GPU_PHYSICAL_MEMORY,
    GPU_ARRAY,
    GPU_PINNED_MEMORY,
    GPU_REGISTERED_MEMORY,
    GPU_IMPORTED_MEMORY,
    GPU_MEMORY_KINDS,
};

/* The families of ids. Memory has its bytes in a space of its device, and the others have a space here. */
enum gpu_object {
    GPU_POINTER,
    GPU_REGISTRATION,
    GPU_MEMORY_HANDLE,
    GPU_MAPPING,
    GPU_CONTEXT,
    GPU_STREAM,
    GPU_EVENT,
    GPU_MODULE,
    GPU_GRAPH,
    GPU_KERNEL,
    GPU_QUEUE,
    GPU_COMMAND_LIST,
    GPU_EVENT_POOL,
    GPU_FENCE,
    GPU_OBJECT_KINDS,
};

/* The driver's functions that we call ourselves, where two APIs have them alike. Each returns 0 or an error.
 */
struct gpu_calls {
    int (*create_event)(gpu_handle *event, unsigned flags);
    int (*record_event)(gpu_handle event, gpu_handle stream);
    int (*query_event)(gpu_handle event);
    int (*time_between)(float *millis, gpu_handle start, gpu_handle end);
    int (*destroy_event)(gpu_handle event);
    int (*get_memory_info)(size_t *free, size_t *total);
    int (*get_pool)(gpu_handle *pool, int device);
    int (*get_pool_attribute)(gpu_handle pool, int attribute, void *value);
    int (*get_nodes)(gpu_handle graph, gpu_handle *nodes, size_t *count);
    int (*get_edges)(gpu_handle graph, gpu_handle *from, gpu_handle *to, size_t *count);
    int (*get_device)(int *device);
};

/* One API. The back end sets the first four fields, and leaves the rest zeroed. */
struct runtime {
    const char *api, *title;
    const char *(*error_name)(int error);
    const struct gpu_calls *calls; /* NULL if it has none of them */

    struct lock lock; /* for all the tables */
    struct map gpus, contexts, streams, kernels, arrays, pools;
    struct map recordings;      /* by the stream or list that is being recorded */
    struct map captured_events; /* the stream that each was recorded on */
    struct map graphs;          /* by a graph, or by its executable */
    struct space spaces[GPU_OBJECT_KINDS];

    /* A call of ours could break a capture, on any thread. So they are made with this lock, while none is
     * open. */
    struct lock own_calls;
    uint32_t open_captures;
    struct gpu_context *timed_contexts;
};

struct gpu_stream {
    struct queue queue;
    struct gpu *gpu;
    struct gpu_stream *next_spare;
};

struct gpu {
    struct device device;
    struct runtime *runtime;
    struct space spaces[GPU_MEMORY_KINDS];

    struct gpu_stream default_stream, threads_streams, *spare_streams;
    uint32_t stream_count;
    uint64_t reserved; /* by its pools */
    uint64_t readings, live_at_reading, nanos_at_reading;
};

struct gpu_context {
    struct gpu *gpu;
    gpu_handle handle;

    struct gpu_clock *clock; /* see timing.c */
    struct gpu_context *next_timed;
};

static inline uint64_t gpu_id(const struct runtime *runtime, enum gpu_object kind, gpu_handle handle)
{
    return handle ? object_id((uintptr_t)&runtime->spaces[kind], handle) : 0;
}

/* `key` is the back end's name for a device. Each is NULL if there is none, or no memory. */
struct gpu *gpu_find(struct runtime *runtime, uint64_t key);
struct gpu *gpu_add(struct runtime *runtime, uint64_t key, const struct device_facts *facts);

struct gpu_context *gpu_context_find(struct runtime *runtime, gpu_handle handle);
/* The device then counts as opened. */
struct gpu_context *gpu_context_add(struct gpu *gpu, gpu_handle handle);

/* Frees all that the context owned at that objects_mark, as leaks. */
void gpu_context_ended(struct runtime *runtime, gpu_handle handle, uint64_t mark);

struct space *gpu_space(struct runtime *runtime, enum gpu_object kind);

/* `context` is 0 for an object that outlives every context. */
void gpu_object_created(struct runtime *runtime, enum gpu_object kind, gpu_handle handle, gpu_handle context);

#endif
