#include "apis/opencl/opencl.h"

#include <stdlib.h>
#include <string.h>

/* From malloc, inside the API call: so it is the driver's memory, and the leak scan finds
 * the program's data through it. */
struct callback {
    void (*function)(void);
    void *data;
};

/* Under a name of its own, since the scan does not believe the memory of an API call. */
static NOINLINE struct callback *new_callback(void)
{
    CROSS("(callbacks)", guest.callback_sp);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): it misses the cleanup. */
    return malloc(sizeof(struct callback));
}

static struct callback take(void *wrapped)
{
    struct callback callback = *(struct callback *)wrapped;

    free(wrapped);
    return callback;
}

static void CL_CALLBACK on_object(void *object, void *wrapped)
{
    struct callback callback = take(wrapped);

    IN_CALLBACK();
    ((void (*)(void *, void *))callback.function)(object, callback.data);
}

/* Some drivers call back once for each device, so the record stays. */
static void CL_CALLBACK on_build(void *program, void *wrapped)
{
    const struct callback *callback = wrapped;

    IN_CALLBACK();
    ((void (*)(void *, void *))callback->function)(program, callback->data);
}

static void CL_CALLBACK on_event(cl_event event, cl_int status, void *wrapped)
{
    struct callback callback = take(wrapped);

    IN_CALLBACK();
    ((void (*)(cl_event, cl_int, void *))callback.function)(event, status, callback.data);
}

static void CL_CALLBACK on_notify(const char *message, const void *details, size_t size, void *wrapped)
{
    const struct callback *callback = wrapped;

    IN_CALLBACK();
    ((void (*)(const char *, const void *, size_t, void *))callback->function)(message, details, size,
                                                                               callback->data);
}

static void CL_CALLBACK on_svm_free(cl_command_queue queue, cl_uint count, void **pointers, void *wrapped)
{
    struct callback callback = take(wrapped);

    IN_CALLBACK();
    ((void (*)(cl_command_queue, cl_uint, void **, void *))callback.function)(queue, count, pointers,
                                                                              callback.data);
}

void callback_wrap(enum callback_shape shape, void *function, void **data)
{
    static void (*const wrappers[])(void) = {
        [CALLBACK_OBJECT] = (void (*)(void))on_object,     [CALLBACK_BUILD] = (void (*)(void))on_build,
        [CALLBACK_EVENT] = (void (*)(void))on_event,       [CALLBACK_NOTIFY] = (void (*)(void))on_notify,
        [CALLBACK_SVM_FREE] = (void (*)(void))on_svm_free,
    };
    struct callback callback = {.data = *data};

    memcpy(&callback.function, function, sizeof callback.function);

    struct callback *wrapped = callback.function ? new_callback() : NULL;
    if (wrapped) {
        *wrapped = callback;
        *data = wrapped;
        memcpy(function, &wrappers[shape], sizeof wrappers[shape]);
    }
}

/* A native kernel has no user data, so ours goes in front of its arguments. */
struct native_header {
    _Alignas(16) void (*function)(void *);
    bool has_arguments;
};

static void CL_CALLBACK on_native(void *arguments)
{
    struct native_header *header = arguments;

    IN_CALLBACK();
    header->function(header->has_arguments ? header + 1 : NULL);
}

void *callback_wrap_native(void (**function)(void *), void **arguments, size_t *size, cl_uint memory_count,
                           const void ***memory_places)
{
    size_t wrapped_size = sizeof(struct native_header) + round_up(*size, sizeof(void *));
    bool is_valid = *function && !*arguments == !*size && (!memory_count || (*memory_places && *size));
    struct native_header *header = is_valid ? malloc(wrapped_size + memory_count * sizeof(void *)) : NULL;

    if (!header)
        return NULL;
    *header = (struct native_header){*function, *size != 0};
    if (*arguments)
        memcpy(header + 1, *arguments, *size);

    const void **places = (const void **)((char *)header + wrapped_size);
    for (cl_uint i = 0; i < memory_count; i++)
        places[i] = (char *)(header + 1) + ((const char *)(*memory_places)[i] - (const char *)*arguments);
    if (memory_count)
        *memory_places = places;
    *function = on_native;
    *arguments = header;
    *size = wrapped_size;
    return header;
}
