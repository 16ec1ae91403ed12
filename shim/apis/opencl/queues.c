#include "apis/opencl/opencl.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/options.h"
#include "base/text.h"

static struct map queues;
/* The requests that we changed. One outlives the program's reference to its queue, as the
 * queue's events do, until the handle is used again. */
static struct map forced;

cl_command_queue_properties queue_request_flags(struct queue_request *request,
                                                cl_command_queue_properties flags)
{
    request->asked_count = 0;
    request->out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    request->forced = options.timing && !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
    return request->forced ? flags | CL_QUEUE_PROFILING_ENABLE : flags;
}

const cl_queue_properties *queue_request_list(struct queue_request *request, const cl_queue_properties *list)
{
    size_t count = 0;
    size_t flags_at = SIZE_MAX;

    request->forced = false;
    request->out_of_order = true;
    for (; list && list[count]; count += 2)
        if (list[count] == CL_QUEUE_PROPERTIES)
            flags_at = count;
    if (count >= QUEUE_PROPERTY_LIMIT)
        return list;

    cl_queue_properties flags = queue_request_flags(request, flags_at < count ? list[flags_at + 1] : 0);
    request->asked_count = list ? count + 1 : 0;
    for (size_t i = 0; i < request->asked_count; i++)
        request->asked[i] = request->changed[i] = list[i];
    if (flags_at > count) {
        flags_at = count;
        request->changed[count + 2] = 0;
    }
    request->changed[flags_at] = CL_QUEUE_PROPERTIES;
    request->changed[flags_at + 1] = flags;
    return request->forced ? request->changed : list;
}

static struct opencl_queue *take_queue(struct opencl_device *device)
{
    struct opencl_queue *queue = device->idle_queues;

    if (queue) {
        device->idle_queues = queue->next_idle;
    } else if ((queue = ARENA_NEW(struct opencl_queue))) {
        *queue = (struct opencl_queue){.queue = {.device = &device->device, .kind = QUEUE_COMPUTE},
                                       .device = device};
        TEXT_SET(queue->queue.name, "queue %u", device->queue_count++);
    }
    return queue;
}

struct opencl_queue *queue_if_known(cl_command_queue handle)
{
    HOLD(&opencl_lock);
    return map_get_pointer(&queues, (uintptr_t)handle);
}

struct opencl_queue *queue_of(api_table api, cl_command_queue handle)
{
    struct opencl_queue *queue = queue_if_known(handle);
    cl_device_id id;
    if (queue || !handle ||
        api->clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof id, &id, NULL) != CL_SUCCESS)
        return queue;

    struct opencl_device *device = device_of_id(api, id);
    HOLD(&opencl_lock);
    queue = take_queue(device);
    if (queue && map_put(&queues, (uintptr_t)handle, (uintptr_t)queue))
        queue_opened(&queue->queue);
    return queue;
}

void queue_created(api_table api, cl_command_queue handle, cl_context context,
                   const struct queue_request *request)
{
    struct opencl_queue *queue = queue_of(api, handle);

    if (!queue)
        return;
    queue->queue.out_of_order = request->out_of_order;
    handle_created(KIND_QUEUE, handle, context);

    HOLD(&opencl_lock);
    struct queue_request *kept = (struct queue_request *)(uintptr_t)map_remove(&forced, (uintptr_t)handle);
    ARENA_DELETE(kept);
    if (request->forced && (kept = ARENA_NEW(struct queue_request))) {
        *kept = *request;
        map_put(&forced, (uintptr_t)handle, (uintptr_t)kept);
    }
}

void queue_released(api_table api, cl_command_queue handle)
{
    timing_collect(api);
    if (!handle_released(KIND_QUEUE, handle))
        return;

    HOLD(&opencl_lock);
    struct opencl_queue *queue = (struct opencl_queue *)(uintptr_t)map_remove(&queues, (uintptr_t)handle);
    if (queue) {
        queue->next_idle = queue->device->idle_queues;
        queue->device->idle_queues = queue;
    }
}

static const struct queue_request *forced_request(cl_command_queue handle)
{
    HOLD(&opencl_lock);
    return map_get_pointer(&forced, (uintptr_t)handle);
}

cl_int queue_get_info(api_table api, cl_command_queue handle, cl_command_queue_info query, size_t size,
                      void *value, size_t *size_out)
{
    const struct queue_request *request = options.timing ? forced_request(handle) : NULL;

    if (request && query == CL_QUEUE_PROPERTIES_ARRAY) {
        size_t asked_size = request->asked_count * sizeof *request->asked;
        cl_int result = api->clGetCommandQueueInfo(handle, query, 0, NULL, size_out);

        if (result != CL_SUCCESS)
            return result;
        if (size_out)
            *size_out = asked_size;
        if (value && size < asked_size)
            return CL_INVALID_VALUE;
        if (value)
            memcpy(value, request->asked, asked_size);
        return CL_SUCCESS;
    }

    cl_int result = api->clGetCommandQueueInfo(handle, query, size, value, size_out);
    if (request && query == CL_QUEUE_PROPERTIES && value && result == CL_SUCCESS)
        *(cl_command_queue_properties *)value &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    return result;
}

cl_int event_get_profiling_info(api_table api, cl_event event, cl_profiling_info query, size_t size,
                                void *value, size_t *size_out)
{
    cl_command_queue queue = NULL;

    if (options.timing && event &&
        api->clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL) == CL_SUCCESS &&
        forced_request(queue))
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return api->clGetEventProfilingInfo(event, query, size, value, size_out);
}
