/* The OpenCL back end. hooks.def says what each wrapped function does with these.
 * `api` is the table that leads down to the driver from the door that the call came in by. */
#ifndef MEMPROF_APIS_OPENCL_OPENCL_H
#define MEMPROF_APIS_OPENCL_OPENCL_H

#include "apis/opencl/api.h"
#include "base/lock.h"
#include "objects/backend.h"

typedef const cl_icd_dispatch *api_table;

/* Guards the back end's own tables. It is never held across a call into the driver. */
extern struct lock opencl_lock;

/* handles.c: counted objects */

enum kind {
    KIND_MEMORY,
    KIND_POINTER,
    KIND_CACHE,
    KIND_CONTEXT,
    KIND_QUEUE,
    KIND_PROGRAM,
    KIND_KERNEL,
    KIND_EVENT,
    KIND_SAMPLER,
    KIND_SUB_DEVICE,
    KIND_COMMAND_BUFFER,
    KIND_SEMAPHORE,
    KIND_COUNT,
};

static inline uint64_t id_of(enum kind kind, const void *handle)
{
    return handle ? object_id(0x0c1 << 8 | kind, (uintptr_t)handle) : 0;
}

struct space *space_of_kind(enum kind kind);

/* Each ignores a NULL handle. `owner` is a context, and may be NULL. */
void handle_created(enum kind kind, const void *handle, cl_context owner);
void handle_retained(enum kind kind, const void *handle, cl_int result);
bool handle_released(enum kind kind, const void *handle);

/* devices.c */

enum memory_kind { MEMORY_DEVICE, MEMORY_PINNED, MEMORY_ALIAS, MEMORY_CACHE, MEMORY_KINDS };

struct opencl_device {
    struct device device;
    struct space spaces[MEMORY_KINDS];
    struct opencl_queue *idle_queues; /* released ones, whose rows new queues take over */
    unsigned queue_count;
};

/* The device that a context's memory is charged to: its first GPU, else its first device. Never NULL. */
struct opencl_device *device_of_context(api_table api, cl_context context);
struct opencl_device *device_of_id(api_table api, cl_device_id id);
void context_created(api_table api, cl_context context);

/* queues.c */

enum { QUEUE_PROPERTY_LIMIT = 32 };

struct opencl_queue {
    struct queue queue;
    struct opencl_device *device;
    struct opencl_queue *next_idle;
};

/* What the program asked for, and what the driver is asked for instead. */
struct queue_request {
    bool forced; /* profiling was turned on for our sake */
    bool out_of_order;
    size_t asked_count;
    cl_queue_properties asked[QUEUE_PROPERTY_LIMIT], changed[QUEUE_PROPERTY_LIMIT + 3];
};

cl_command_queue_properties queue_request_flags(struct queue_request *request,
                                                cl_command_queue_properties flags);
const cl_queue_properties *queue_request_list(struct queue_request *request, const cl_queue_properties *list);
void queue_created(api_table api, cl_command_queue handle, cl_context context,
                   const struct queue_request *request);
void queue_released(api_table api, cl_command_queue handle);

/* NULL for a handle that is no queue. */
struct opencl_queue *queue_of(api_table api, cl_command_queue handle);

/* The same without asking the driver. */
struct opencl_queue *queue_if_known(cl_command_queue handle);

/* Answer as they would if we had not turned profiling on. */
cl_int queue_get_info(api_table api, cl_command_queue handle, cl_command_queue_info query, size_t size,
                      void *value, size_t *size_out);
cl_int event_get_profiling_info(api_table api, cl_event event, cl_profiling_info query, size_t size,
                                void *value, size_t *size_out);

/* timing.c */

/* Takes over a reference to `event`, and times it once it is complete. */
void timing_watch(api_table api, struct opencl_queue *queue, cl_event event, uint32_t work,
                  uint64_t submitted);

/* Times whatever has completed, on every queue. Never waits. */
void timing_collect(api_table api);

/* Hides our reference from a successful clGetEventInfo, and collects if it found the event complete. */
void timing_event_queried(api_table api, cl_event event, cl_event_info query, void *value);

/* memory.c */

struct memory_request {
    const char *call;
    cl_context context;
    cl_mem_flags flags;
    const cl_mem_properties *properties; /* may be NULL */
    size_t size;                         /* as asked for */
    void *host;
    cl_mem parent;
    bool is_buffer, imported;
};

/* With a NULL result, these record a failed allocation. */
void memory_created(api_table api, cl_mem memory, cl_int error, struct memory_request request);
void pointer_allocated(api_table api, void *pointer, cl_int error, struct memory_request request,
                       cl_device_id device);
void pointer_freed(const void *pointer);

/* Call before the driver's release. */
void memory_released(api_table api, cl_mem memory);

/* The SVM or USM allocation that holds an address, or 0. */
static inline uint64_t pointer_id(const void *address)
{
    return object_at((uintptr_t)address);
}

size_t image_region_bytes(api_table api, cl_mem image, const size_t region[3]);

/* What an image that could not be made would have needed. */
size_t image_least_bytes(const cl_image_format *format, size_t width, size_t height, size_t depth);
size_t image_shape_bytes(const cl_image_format *format, const cl_image_desc *shape);

/* commands.c */

struct command {
    const char *call;
    cl_command_queue queue;
    cl_int result;
    const cl_event *event;
    bool blocking;
    /* For a transfer. An id of 0 is the host. */
    uint64_t from, to;
    uint64_t bytes;
    uint64_t filled;                  /* memory that is written with no transfer */
    uint64_t visited;                 /* memory that is mapped or unmapped */
    struct opencl_queue *known_queue; /* if the command's uses have been noted already */
};

void command_enqueued(api_table api, struct command command);
void command_mapped(api_table api, struct command command, cl_map_flags flags);
void memory_list_exposed(const cl_mem *list, cl_uint count, cl_int result);
void command_unmapped(api_table api, struct command command);
cl_int queue_finish(api_table api, cl_command_queue handle);
void events_waited_for(api_table api, cl_int result, const cl_event *events, cl_uint count);
void event_queried(api_table api, cl_event event, cl_event_info query, void *value);

/* kernels.c */

void kernel_created(api_table api, cl_kernel kernel, cl_kernel cloned_from);
void kernel_released(cl_kernel kernel);
void kernel_set_argument(cl_kernel kernel, cl_uint index, uint64_t id);
void kernel_set_pointers(cl_kernel kernel, cl_kernel_exec_info what, size_t size, const void *value);

/* The memory object that an argument's bytes would name. */
uint64_t argument_id(size_t size, const void *value);

struct launch {
    cl_event *programs_event, own_event;
    uint64_t submitted;
};

/* Returns where the driver should put the launch's event. */
cl_event *launch_begin(struct launch *launch, cl_event *event);
/* A NULL kernel is a native one. */
void launch_end(api_table api, struct launch *launch, struct command command, cl_kernel kernel);

void command_buffer_add_kernel(const void *buffer, cl_kernel kernel);
void command_buffer_enqueued(api_table api, const void *buffer, struct launch *launch,
                             struct command command);
void command_buffer_created(const void *buffer, const cl_command_queue *queues);
void command_buffer_released(const void *buffer);

/* callbacks.c: the program's callbacks go through a function of ours, so that what they
 * allocate is known to be the program's. */

enum callback_shape { CALLBACK_OBJECT, CALLBACK_BUILD, CALLBACK_EVENT, CALLBACK_NOTIFY, CALLBACK_SVM_FREE };

/* Replaces a function pointer and its user data. Leaves NULL, and on failure both, as they are. */
void callback_wrap(enum callback_shape shape, void *function, void **data);

/* The same for a native kernel, whose arguments are copied. Free the result after the enqueue. */
void *callback_wrap_native(void (**function)(void *), void **arguments, size_t *size, cl_uint memory_count,
                           const void ***memory_places);

/* extensions.c */

/* Our wrapper of what clGetExtensionFunctionAddress found, or `real` if we have none. */
void *opencl_wrap_extension(api_table api, const char *name, void *real);

#endif
