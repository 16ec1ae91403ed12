/* The words in which the hooks of CUDA and HIP say what a call does. Each gives the two statements that run
 * before and after it, which see `result`, and `per_thread` if its stream 0 is the thread's own.
 *
 * The back end defines RUNTIME, and CURRENT_CONTEXT() for the calling thread's, which may be NULL. Our own
 * calls come before the program's or after one that went well, since HIP keeps each thread's last error. */
#ifndef MEMPROF_OBJECTS_GPU_HOOKS_H
#define MEMPROF_OBJECTS_GPU_HOOKS_H

#include "objects/gpu/graphs.h"
#include "objects/gpu/streams.h"
#include "objects/gpu/timing.h"

static inline struct gpu *gpu_of(const struct gpu_context *context)
{
    return context ? context->gpu : NULL;
}

static inline gpu_handle handle_of(const struct gpu_context *context)
{
    return context ? context->handle : 0;
}

/* The host has waited for work, with that context current. */
static inline void gpu_waited(struct runtime *runtime, const struct gpu_context *current)
{
    gpu_collect_times(runtime);
    gpu_read_usage(gpu_of(current));
    work_waited();
}

static inline void gpu_take_from_pool(const struct gpu_target *target, gpu_handle handle,
                                      struct gpu_allocation allocation)
{
    struct gpu_pool pool =
        gpu_pool_find(target->runtime, handle, target->stream ? target->stream->gpu : NULL);

    allocation.gpu = pool.gpu;
    allocation.kind = pool.kind;
    gpu_allocated_in_order(target, &allocation);
    if (!allocation.error) {
        gpu_read_reserve(pool.gpu, handle);
        gpu_read_usage(gpu_of(target->context));
    }
}

#define IN_CONTEXT struct gpu_context *context = CURRENT_CONTEXT()
#define ON(stream)                                                         \
    struct gpu_target target = gpu_target_of(RUNTIME, CURRENT_CONTEXT(),   \
                                             (stream)     ? (stream)       \
                                             : per_thread ? THREADS_STREAM \
                                                          : 0)
#define MARKED uint64_t mark = objects_mark()
#define IF_WELL(...) \
    if (!result) {   \
        __VA_ARGS__; \
    }

/* The fields of its struct gpu_allocation follow. */
#define ALLOCATES(where, ...)                                                                                \
    IN_CONTEXT,                                                                                              \
        gpu_allocated(&(struct gpu_allocation){call, result, .address = result ? 0 : (where), __VA_ARGS__}); \
    IF_WELL(gpu_read_usage(gpu_of(context)))
#define OF_CONTEXT .gpu = gpu_of(context), .context = handle_of(context)

#define ALLOCATES_IN_ORDER(where, size, pool, stream, owner)                                          \
    ON(stream),                                                                                       \
        gpu_take_from_pool(&target, pool,                                                             \
                           (struct gpu_allocation){call, result, .context = (owner), .bytes = (size), \
                                                   .address = result ? 0 : (where)})

#define RELEASES(kind, handle) MARKED, IF_WELL(object_released_as_of(gpu_id(RUNTIME, kind, handle), mark))
#define FREES_IN_ORDER(address, stream) \
    MARKED;                             \
    ON(stream), IF_WELL(gpu_freed_in_order(&target, address, mark))
#define MAPS(address, size, memory) , IF_WELL(gpu_mapped(RUNTIME, address, size, memory))
#define UNMAPS(address, size) MARKED, IF_WELL(objects_released_in(address, size, mark))
#define RETAINS_MEMORY(handle) , IF_WELL(object_retained(gpu_id(RUNTIME, GPU_MEMORY_HANDLE, handle), NULL, 0))
#define CREATES(kind, handle) \
    IN_CONTEXT, IF_WELL(gpu_object_created(RUNTIME, kind, handle, handle_of(context)))

#define CREATES_STREAM(handle)   \
    CREATES(GPU_STREAM, handle); \
    IF_WELL(gpu_stream_opened(gpu_of(context), handle))
#define DESTROYS_STREAM(handle)         \
    gpu_stream_closed(RUNTIME, handle); \
    RELEASES(GPU_STREAM, handle)
#define UNLOADS(module)                   \
    gpu_module_unloaded(RUNTIME, module); \
    RELEASES(GPU_MODULE, module)

/* Each takes an expression for a struct gpu_copy. A blocking copy to the host is a wait. */
#define COPIES(...) \
    ON(0), if (!result && gpu_copied(&target, __VA_ARGS__)) gpu_waited(RUNTIME, target.context)
#define COPIES_ON(stream, ...) ON(stream), IF_WELL(gpu_copied(&target, __VA_ARGS__))
#define BYTES(...) ((struct gpu_copy){__VA_ARGS__})
#define FILLS(stream, address) ON(stream), IF_WELL(gpu_filled(&target, address))

/* `work` is an expression that counts it. */
#define RUNS(stream, work) \
    ON(stream);            \
    struct gpu_span *span = gpu_span_begin(&target), gpu_span_end(&target, span, result ? 0 : (work))
#define WAITS IN_CONTEXT, IF_WELL(gpu_waited(RUNTIME, context))
#define POLLS , IF_WELL(gpu_collect_times(RUNTIME))

#define BEGINS_CAPTURE(stream) \
    ON(stream);                \
    gpu_capture_coming(RUNTIME), gpu_capture_begun(&target, !result)
#define RECORDS(event, stream)                       \
    , if (!result && LOAD((RUNTIME)->open_captures)) \
    {                                                \
        ON(stream);                                  \
        gpu_event_recorded(&target, event);          \
    }
#define AWAITS(event, stream)                        \
    , if (!result && LOAD((RUNTIME)->open_captures)) \
    {                                                \
        ON(stream);                                  \
        gpu_event_awaited(&target, event);           \
    }

/* These errors end a capture too. CUDA and HIP number them alike. */
enum { CAPTURE_UNJOINED = 904, CAPTURE_INVALIDATED = 901 };
#define ENDS_CAPTURE(stream, graph)                                                         \
    ON(stream), if (!result || result == CAPTURE_INVALIDATED || result == CAPTURE_UNJOINED) \
                    gpu_capture_ended(&target, result || !(graph) ? 0 : *(graph))

#define UPDATES(executable, graph, reader) \
    (void)CURRENT_CONTEXT(), IF_WELL(gpu_graph_compiled(RUNTIME, executable, graph, reader))
#define COMPILES(executable, graph, reader) \
    UPDATES(executable, graph, reader) IF_WELL(gpu_object_created(RUNTIME, GPU_GRAPH, executable, 0))
#define DESTROYS_GRAPH(graph)            \
    gpu_graph_destroyed(RUNTIME, graph); \
    RELEASES(GPU_GRAPH, graph)

#endif
