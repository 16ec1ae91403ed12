/* Kernels, the memory that their arguments name, and their launches. */
#include "apis/opencl/opencl.h"
#include "base/arena.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/options.h"

#include <string.h>

enum { USM_POINTER_LIST = 0x4203 };

struct kernel {
    char *name;
    struct vector arguments; /* object ids, by index; any argument of a handle's size might be one */
    struct vector indirect;  /* object ids that it reaches through pointers */
};

struct command_buffer {
    cl_command_queue queue;
    struct work_list work;
};

static struct map kernels, command_buffers;

static void copy_ids(struct vector *to, const struct vector *from)
{
    EACH(uint64_t, id, from)
        VECTOR_PUSH(to, uint64_t, *id);
}

static void copy_kernel(struct kernel *to, const struct kernel *from)
{
    to->name = arena_copy_text(from->name);
    copy_ids(&to->arguments, &from->arguments);
    copy_ids(&to->indirect, &from->indirect);
}

static void forget_kernel(cl_kernel handle)
{
    struct kernel *kernel = (struct kernel *)(uintptr_t)map_remove(&kernels, (uintptr_t)handle);

    if (!kernel)
        return;
    arena_free_text(kernel->name);
    vector_clear(&kernel->arguments);
    vector_clear(&kernel->indirect);
    ARENA_DELETE(kernel);
}

static void remember_kernel(cl_kernel handle, const char *name, cl_kernel cloned_from)
{
    HOLD(&opencl_lock);
    const struct kernel *source = map_get_pointer(&kernels, (uintptr_t)cloned_from);
    struct kernel *kernel = ARENA_NEW(struct kernel);

    forget_kernel(handle);
    if (!kernel || !map_put(&kernels, (uintptr_t)handle, (uintptr_t)kernel))
        ARENA_DELETE(kernel);
    else
        copy_kernel(kernel, source ? source : &(struct kernel){.name = (char *)name});
}

void kernel_created(api_table api, cl_kernel kernel, cl_kernel cloned_from)
{
    size_t size = 0;

    if (!kernel)
        return;
    api->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);

    char *name = arena_alloc(size + 1);
    if (name)
        api->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
    remember_kernel(kernel, name, cloned_from);
    object_created(&(struct object_spec){
        .id = id_of(KIND_KERNEL, kernel), .space = space_of_kind(KIND_KERNEL), .name = name});
    arena_free(name, size + 1);
}

void kernel_released(cl_kernel kernel)
{
    if (handle_released(KIND_KERNEL, kernel)) {
        HOLD(&opencl_lock);
        forget_kernel(kernel);
    }
}

uint64_t argument_id(size_t size, const void *value)
{
    void *handle = NULL;

    if (value && size == sizeof handle)
        memcpy(&handle, value, sizeof handle);
    return id_of(KIND_MEMORY, handle);
}

void kernel_set_argument(cl_kernel handle, cl_uint index, uint64_t id)
{
    HOLD(&opencl_lock);
    struct kernel *kernel = map_get_pointer(&kernels, (uintptr_t)handle);

    while (kernel && kernel->arguments.count <= index)
        if (!VECTOR_PUSH(&kernel->arguments, uint64_t, 0))
            return;
    if (kernel)
        *VECTOR_AT(&kernel->arguments, uint64_t, index) = id;
}

void kernel_set_pointers(cl_kernel handle, cl_kernel_exec_info what, size_t size, const void *value)
{
    struct vector ids = {0};

    if (what != CL_KERNEL_EXEC_INFO_SVM_PTRS && what != USM_POINTER_LIST)
        return;
    for (size_t i = 0; value && i < size / sizeof(void *); i++)
        VECTOR_PUSH(&ids, uint64_t, pointer_id(((void *const *)value)[i]));

    HOLD(&opencl_lock);
    struct kernel *kernel = map_get_pointer(&kernels, (uintptr_t)handle);
    vector_clear(kernel ? &kernel->indirect : &ids);
    if (kernel)
        kernel->indirect = ids;
}

cl_event *launch_begin(struct launch *launch, cl_event *event)
{
    *launch = (struct launch){.programs_event = event, .submitted = options.timing ? clock_nanos() : 0};
    return event || !options.timing ? event : &launch->own_event;
}

static uint32_t count_launch(struct opencl_queue *queue, const struct kernel *kernel)
{
    struct use use = {ACCESS_READ, .queue = &queue->queue, .kernel = kernel->name ? kernel->name : ""};

    objects_used(kernel->arguments.items, kernel->arguments.count, use);
    use.continues = true;
    if (kernel->indirect.count)
        objects_used(kernel->indirect.items, kernel->indirect.count, use);
    return work_launched(&queue->queue, 0, (struct kernel_name){kernel->name}, 1);
}

static void finish_launch(api_table api, struct launch *launch, struct command command,
                          struct opencl_queue *queue, uint32_t work)
{
    cl_event event = launch->own_event;

    command.event = launch->programs_event;
    command.known_queue = queue;
    command_enqueued(api, command);
    if (!queue || !options.timing)
        return;
    if (launch->programs_event)
        api->clRetainEvent(event = *launch->programs_event);
    timing_watch(api, queue, event, work, launch->submitted);
}

void launch_end(api_table api, struct launch *launch, struct command command, cl_kernel handle)
{
    struct opencl_queue *queue = command.result == CL_SUCCESS ? queue_of(api, command.queue) : NULL;
    uint32_t work = 0;

    if (queue) {
        HOLD(&opencl_lock);
        const struct kernel *kernel = map_get_pointer(&kernels, (uintptr_t)handle);

        work = count_launch(
            queue, kernel ? kernel : &(struct kernel){.name = handle ? "(kernel)" : "(native kernel)"});
    }
    finish_launch(api, launch, command, queue, work);
}

void command_buffer_created(const void *handle, const cl_command_queue *queues)
{
    struct command_buffer *buffer = handle ? ARENA_NEW(struct command_buffer) : NULL;

    handle_created(KIND_COMMAND_BUFFER, handle, NULL);
    HOLD(&opencl_lock);
    if (buffer && map_put(&command_buffers, (uintptr_t)handle, (uintptr_t)buffer))
        buffer->queue = queues[0];
}

static void list_uses(struct work_list *list, const struct kernel *kernel, const struct vector *ids)
{
    EACH(uint64_t, id, ids)
        if (*id)
            work_list_add(list, (struct work_item){.kind = WORK_USE, .id = *id, .name = kernel->name});
}

void command_buffer_add_kernel(const void *handle, cl_kernel kernel_handle)
{
    HOLD(&opencl_lock);
    struct command_buffer *buffer = map_get_pointer(&command_buffers, (uintptr_t)handle);
    const struct kernel *kernel = map_get_pointer(&kernels, (uintptr_t)kernel_handle);

    if (!buffer || !kernel)
        return;
    list_uses(&buffer->work, kernel, &kernel->arguments);
    list_uses(&buffer->work, kernel, &kernel->indirect);
    work_list_add(&buffer->work, (struct work_item){.kind = WORK_LAUNCH, .amount = 1, .name = kernel->name});
}

static struct command_buffer *find_command_buffer(const void *handle)
{
    HOLD(&opencl_lock);
    return map_get_pointer(&command_buffers, (uintptr_t)handle);
}

void command_buffer_enqueued(api_table api, const void *handle, struct launch *launch, struct command command)
{
    const struct command_buffer *buffer = command.result == CL_SUCCESS ? find_command_buffer(handle) : NULL;
    struct opencl_queue *queue = buffer ? queue_of(api, command.queue ? command.queue : buffer->queue) : NULL;

    if (queue)
        work_list_run(&buffer->work,
                      &(struct work_run){&queue->queue, &(struct work_labels){.from_lists = {0}}});
    /* One event covers all its kernels. */
    finish_launch(api, launch, command, queue,
                  queue && options.timing
                      ? work_launched(&queue->queue, 0, (struct kernel_name){"(command buffer)"}, 0)
                      : 0);
}

void command_buffer_released(const void *handle)
{
    if (!handle_released(KIND_COMMAND_BUFFER, handle))
        return;

    HOLD(&opencl_lock);
    struct command_buffer *buffer =
        (struct command_buffer *)(uintptr_t)map_remove(&command_buffers, (uintptr_t)handle);
    if (!buffer)
        return;
    work_list_free(&buffer->work);
    ARENA_DELETE(buffer);
}
