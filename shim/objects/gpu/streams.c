#include "objects/gpu/streams.h"

#include "base/arena.h"
#include "base/text.h"

/* Every thread has a stream of its own under one handle. */
static uint64_t key_of(gpu_handle handle)
{
    return handle == THREADS_STREAM ? (uintptr_t)&guest : handle;
}

/* The row of a closed one serves again, so that there are only as many as were ever open at once. */
static struct gpu_stream *new_stream(struct gpu *gpu)
{
    struct gpu_stream *stream = gpu->spare_streams;

    if (stream) {
        gpu->spare_streams = stream->next_spare;
    } else if ((stream = ARENA_NEW(struct gpu_stream))) {
        *stream = (struct gpu_stream){{&gpu->device}, gpu};
        TEXT_SET(stream->queue.name, "stream %u", ++gpu->stream_count);
    }
    return stream;
}

void gpu_stream_opened(struct gpu *gpu, gpu_handle handle)
{
    if (!gpu)
        return;
    gpu_stream_closed(gpu->runtime, handle);
    device_seen(&gpu->device, true);
    HOLD(&gpu->runtime->lock);
    struct gpu_stream *stream = new_stream(gpu);

    if (stream)
        map_put(&gpu->runtime->streams, handle, (uintptr_t)stream);
}

void gpu_stream_closed(struct runtime *runtime, gpu_handle handle)
{
    HOLD(&runtime->lock);
    struct gpu_stream *stream = (struct gpu_stream *)(uintptr_t)map_remove(&runtime->streams, handle);

    if (stream) {
        stream->next_spare = stream->gpu->spare_streams;
        stream->gpu->spare_streams = stream;
    }
}

struct gpu_target gpu_target_of(struct runtime *runtime, struct gpu_context *context, gpu_handle handle)
{
    struct gpu_target target = {runtime, context, handle, NULL, NULL};

    if (handle > LEGACY_STREAM) {
        HOLD(&runtime->lock);
        target.stream = map_get_pointer(&runtime->streams, handle);
        target.list = map_get_pointer(&runtime->recordings, key_of(handle));
    }
    if (!target.stream && context && context->gpu)
        target.stream =
            handle == THREADS_STREAM ? &context->gpu->threads_streams : &context->gpu->default_stream;
    return target;
}

void gpu_list_delete(struct work_list *list)
{
    if (list)
        work_list_free(list);
    ARENA_DELETE(list);
}

void gpu_recording_dropped(struct runtime *runtime, gpu_handle handle)
{
    HOLD(&runtime->lock);
    gpu_list_delete((struct work_list *)(uintptr_t)map_remove(&runtime->recordings, key_of(handle)));
}

void gpu_recording_begun(struct runtime *runtime, gpu_handle handle)
{
    gpu_recording_dropped(runtime, handle);
    HOLD(&runtime->lock);
    struct work_list *list = ARENA_NEW(struct work_list);

    if (list)
        map_put(&runtime->recordings, key_of(handle), (uintptr_t)list);
}

static void count_captures(struct runtime *runtime, int change)
{
    HOLD(&runtime->own_calls);
    STORE(runtime->open_captures, runtime->open_captures + (uint32_t)change);
}

void gpu_capture_coming(struct runtime *runtime)
{
    count_captures(runtime, 1);
}

void gpu_capture_begun(const struct gpu_target *target, bool begun)
{
    if (begun && !target->list)
        gpu_recording_begun(target->runtime, target->handle);
    else
        count_captures(target->runtime, -1);
}

/* A removal may move another entry into the same slot. */
static void remove_those_of(struct map *map, const struct work_list *list)
{
    for (struct map_entry *entry = map_next(map, 0); entry;) {
        size_t slot = (size_t)(entry - map->entries);
        bool matches = entry->value == (uintptr_t)list;

        if (matches)
            map_remove(map, entry->key);
        entry = map_next(map, slot + !matches);
    }
}

void gpu_capture_ended(const struct gpu_target *target, gpu_handle graph)
{
    struct runtime *runtime = target->runtime;

    if (!target->list)
        return;
    count_captures(runtime, -1);
    HOLD(&runtime->lock);
    remove_those_of(&runtime->recordings, target->list);
    remove_those_of(&runtime->captured_events, target->list);
    gpu_list_delete((struct work_list *)(uintptr_t)map_remove(&runtime->graphs, graph));
    if (!graph || !map_put(&runtime->graphs, graph, (uintptr_t)target->list))
        gpu_list_delete(target->list);
}

void gpu_event_recorded(const struct gpu_target *target, gpu_handle event)
{
    HOLD(&target->runtime->lock);
    if (target->list)
        map_put(&target->runtime->captured_events, event, (uintptr_t)target->list);
    else
        map_remove(&target->runtime->captured_events, event);
}

void gpu_event_awaited(const struct gpu_target *target, gpu_handle event)
{
    HOLD(&target->runtime->lock);
    uint64_t list = map_get(&target->runtime->captured_events, event);

    if (list && !target->list)
        map_put(&target->runtime->recordings, key_of(target->handle), list);
}
