/* What any enqueued command means for the account: an event, a transfer, perhaps a wait. */
#include "apis/opencl/opencl.h"

void host_waited(api_table api, cl_int result)
{
    if (result != CL_SUCCESS)
        return;
    timing_collect(api);
    work_waited();
}

/* Drivers allocate lazily, so any command may be the one that runs out. */
static void report_if_out_of_memory(api_table api, const struct command *command)
{
    struct opencl_queue *queue =
        command->result == CL_MEM_OBJECT_ALLOCATION_FAILURE ? queue_of(api, command->queue) : NULL;

    if (queue)
        allocation_failed(&(struct failed_allocation){
            .space = &queue->device->spaces[MEMORY_DEVICE], .call = command->call, .error = command->result});
}

static void count_transfer(api_table api, cl_command_queue handle, enum direction direction, uint64_t bytes)
{
    struct opencl_queue *queue = queue_of(api, handle);

    if (queue)
        work_transferred(queue->queue.device, direction, bytes);
}

void command_enqueued(api_table api, struct command command)
{
    if (command.result != CL_SUCCESS) {
        report_if_out_of_memory(api, &command);
        return;
    }
    if (command.event)
        handle_created(KIND_EVENT, *command.event, NULL);
    if (command.filled)
        objects_used(&command.filled, 1, ACCESS_WRITE, 0);
    if (command.from)
        objects_used(&command.from, 1, ACCESS_READ, 0);
    if (command.to)
        objects_used(&command.to, 1, command.from ? ACCESS_WRITE : ACCESS_UPLOAD, 0);
    if (command.from || command.to)
        count_transfer(api, command.queue,
                       !command.from ? UPLOAD
                       : !command.to ? DOWNLOAD
                                     : DEVICE_COPY,
                       command.bytes);
    /* A blocking write feeds the next piece of work; it does not end the last. */
    if (command.blocking && (command.from || !command.to))
        host_waited(api, CL_SUCCESS);
}

void command_mapped(api_table api, struct command command, uint64_t id, cl_map_flags flags)
{
    if (command.result == CL_SUCCESS) {
        object_exposed(id, true);
        objects_used(&id, 1, ACCESS_READ, 0);
        if (flags & CL_MAP_READ)
            count_transfer(api, command.queue, DOWNLOAD, command.bytes);
        if (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION))
            count_transfer(api, command.queue, UPLOAD, command.bytes);
    }
    command_enqueued(api, command);
}

void memory_list_exposed(const cl_mem *list, cl_uint count, cl_int result)
{
    for (cl_uint i = 0; result == CL_SUCCESS && i < count; i++)
        object_exposed(id_of(KIND_MEMORY, list[i]), false);
}
