/* What any enqueued command means for the account: an event, a transfer, perhaps a wait. */
#include "apis/opencl/opencl.h"
#include "base/options.h"

static void host_waited(api_table api)
{
    timing_collect(api);
    work_waited();
}

/* Another thread may enqueue more during the wait. */
cl_int queue_finish(api_table api, cl_command_queue handle)
{
    struct opencl_queue *queue = queue_if_known(handle);
    uint64_t ticket = queue ? queue_ticket(&queue->queue) : 0;
    cl_int result = api->clFinish(handle);

    if (result != CL_SUCCESS)
        return result;
    if (queue)
        queue_finished(&queue->queue, ticket);
    host_waited(api);
    return result;
}

void events_waited_for(api_table api, cl_int result, const cl_event *events, cl_uint count)
{
    if (result != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < count; i++)
        event_finished(id_of(KIND_EVENT, events[i]));
    host_waited(api);
}

void event_queried(api_table api, cl_event event, cl_event_info query, void *value)
{
    if (query == CL_EVENT_COMMAND_EXECUTION_STATUS && *(cl_int *)value == CL_COMPLETE)
        event_finished(id_of(KIND_EVENT, event));
    if (options.timing)
        timing_event_queried(api, event, query, value);
}

/* Drivers allocate lazily, so any command may be the one that runs out. */
static void report_if_out_of_memory(api_table api, const struct command *command)
{
    struct opencl_queue *queue =
        command->result <= CL_MEM_OBJECT_ALLOCATION_FAILURE && command->result >= CL_OUT_OF_HOST_MEMORY
            ? queue_of(api, command->queue)
            : NULL;

    if (queue)
        allocation_failed(&(struct failed_allocation){
            .space = &queue->device->spaces[MEMORY_DEVICE], .call = command->call, .error = command->result});
}

static void note_uses(struct queue *queue, const struct command *command)
{
    objects_used(&command->filled, 1, (struct use){ACCESS_WRITE, .queue = queue});
    if (command->visited)
        objects_used(&command->visited, 1, (struct use){ACCESS_READ, .queue = queue, .continues = true});
    if (command->from)
        objects_used(&command->from, 1, (struct use){ACCESS_READ, .queue = queue, .continues = true});
    if (command->to)
        objects_used(
            &command->to, 1,
            (struct use){command->from ? ACCESS_WRITE : ACCESS_UPLOAD, .queue = queue, .continues = true});
    if (command->from || command->to)
        work_transferred(queue->device,
                         !command->from ? UPLOAD
                         : !command->to ? DOWNLOAD
                                        : DEVICE_COPY,
                         command->bytes);
    if (command->from || command->to || command->filled)
        work_moved(queue->device);
}

void command_enqueued(api_table api, struct command command)
{
    if (command.result != CL_SUCCESS) {
        report_if_out_of_memory(api, &command);
        return;
    }

    struct opencl_queue *queue = command.known_queue ? command.known_queue : queue_of(api, command.queue);
    if (queue && !command.known_queue)
        note_uses(&queue->queue, &command);
    if (command.event)
        handle_created(KIND_EVENT, *command.event, NULL);
    if (command.event && queue)
        event_follows(id_of(KIND_EVENT, *command.event), &queue->queue);
    /* A blocking write may return before it is done. It feeds the next piece of work, and does not end the
     * last. */
    if (!command.blocking || (command.to && !command.from))
        return;
    if (queue && !queue->queue.out_of_order)
        queue_finished(&queue->queue, queue_ticket(&queue->queue));
    host_waited(api);
}

void command_mapped(api_table api, struct command command, cl_map_flags flags)
{
    struct opencl_queue *queue = command.result == CL_SUCCESS ? queue_of(api, command.queue) : NULL;

    if (queue) {
        object_mapped(command.visited);
        object_exposed(command.visited);
        if (flags & CL_MAP_READ)
            work_transferred(queue->queue.device, DOWNLOAD, command.bytes);
        if (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION))
            work_transferred(queue->queue.device, UPLOAD, command.bytes);
    }
    command_enqueued(api, command);
}

void command_unmapped(api_table api, struct command command)
{
    command_enqueued(api, command);
    if (command.result == CL_SUCCESS)
        object_unmapped(command.visited);
}

void memory_list_exposed(const cl_mem *list, cl_uint count, cl_int result)
{
    for (cl_uint i = 0; result == CL_SUCCESS && i < count; i++)
        object_exposed(id_of(KIND_MEMORY, list[i]));
}
