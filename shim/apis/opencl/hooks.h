/* The words in which hooks.def and extensions.def are written.
 *
 * HOOK(type, name, (parameters), (arguments), before, after) describes a function by the
 * statements that run around the call down to the driver. They see the parameters, the table
 * `api`, and afterwards `result`. VOID_HOOK has no type and nothing after. ANSWER has one
 * expression in place of the call. */
#ifndef MEMPROF_APIS_OPENCL_HOOKS_H
#define MEMPROF_APIS_OPENCL_HOOKS_H

#include "apis/opencl/opencl.h"
#include "base/options.h"

#include <stdlib.h>

#define MEMORY(handle) id_of(KIND_MEMORY, handle)
#define VOLUME(region) (result == CL_SUCCESS ? (region)[0] * (region)[1] * (region)[2] : 0)

/* The last parameters of most commands. */
#define WAITS cl_uint wait_count, const cl_event *wait_list, cl_event *event
#define PASS_WAITS wait_count, wait_list, event

/* We need the error code even when the program does not. */
#define KEEP_ERROR                 \
    cl_int own_error = CL_SUCCESS; \
    error = error ? error : &own_error

#define COMMAND(name, ...) \
    ((struct command){.call = #name, .queue = queue, .result = result, .event = event, __VA_ARGS__})

/* A command: the fields of its struct command follow the arguments. */
#define ENQUEUE(name, parameters, arguments, ...)                          \
    HOOK(cl_int, name, (cl_command_queue queue, UNPACK parameters, WAITS), \
         (queue, UNPACK arguments, PASS_WAITS), , command_enqueued(api, COMMAND(name, __VA_ARGS__)))

/* A command on a list of memory objects that another API shares. */
#define ENQUEUE_SHARED(name)                                                               \
    HOOK(cl_int, name, (cl_command_queue queue, cl_uint count, const cl_mem *list, WAITS), \
         (queue, count, list, PASS_WAITS), , memory_list_exposed(list, count, result);     \
         command_enqueued(api, COMMAND(name)))

/* A function that makes a memory object: the fields of its struct memory_request follow. */
#define CREATE_MEMORY(name, parameters, arguments, ...)                                            \
    HOOK(cl_mem, name, (UNPACK parameters, cl_int * error), (UNPACK arguments, error), KEEP_ERROR, \
         memory_created(api, result, *error, (struct memory_request){.call = #name, __VA_ARGS__}))

#define CREATE(type, kind, name, parameters, arguments)                                      \
    HOOK(type, name, (cl_context context, UNPACK parameters), (context, UNPACK arguments), , \
         handle_created(kind, result, context))

#define RETAIN(type, kind, name) \
    HOOK(cl_int, name, (type handle), (handle), , handle_retained(kind, handle, result))

/* Before the call: afterwards, another thread may already have been given the same handle. */
#define RELEASE(type, name, release) HOOK(cl_int, name, (type handle), (handle), release, )

#define CREATE_QUEUE_WITH_LIST(name)                                                                      \
    HOOK(cl_command_queue, name,                                                                          \
         (cl_context context, cl_device_id device, const cl_queue_properties *properties, cl_int *error), \
         (context, device, properties, error), struct queue_request request;                              \
         properties = queue_request_list(&request, properties),                                           \
         queue_created(api, result, context, &request))

#define ALLOCATE_SVM(name)                                                                           \
    HOOK(void *, name, (cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment), \
         (context, flags, size, alignment), ,                                                        \
         pointer_allocated(api, result, 0,                                                           \
                           (struct memory_request){.call = #name, .context = context, .size = size}, NULL))

/* Given a callback, the driver frees nothing itself. */
#define ENQUEUE_SVM_FREE(name)                                                                           \
    HOOK(cl_int, name,                                                                                   \
         (cl_command_queue queue, cl_uint count, void *pointers[],                                       \
          void(CL_CALLBACK * callback)(cl_command_queue, cl_uint, void *[], void *), void *data, WAITS), \
         (queue, count, pointers, callback, data, PASS_WAITS),                                           \
         for (cl_uint i = 0; !callback && pointers && i < count; i++) pointer_freed(pointers[i]);        \
         callback_wrap(CALLBACK_SVM_FREE, &callback, &data), command_enqueued(api, COMMAND(name)))

#define SET_POINTER_ARGUMENT(name)                                                                         \
    HOOK(cl_int, name, (cl_kernel kernel, cl_uint index, const void *pointer), (kernel, index, pointer), , \
         if (result == CL_SUCCESS) kernel_set_argument(kernel, index, pointer_id(pointer)))

#define COPY_POINTERS(name)                                                                                \
    ENQUEUE(name, (cl_bool blocking, void *to, const void *from, size_t size), (blocking, to, from, size), \
            .blocking = blocking, .from = pointer_id(from), .to = pointer_id(to), .bytes = size)

#define FILL_POINTER(name)                                                           \
    ENQUEUE(name, (void *to, const void *pattern, size_t pattern_size, size_t size), \
            (to, pattern, pattern_size, size), .filled = pointer_id(to))

#endif
