#include "names/python/functions.h"

#include "names/python/api.h"
#include "names/python/frame_fields.h"
#include "names/python/objects.h"

#include <string.h>

bool python_frame_runs(const void *frame, const char *function, const char *file)
{
    return runs_python_code(frame) &&
           python_text_is(python_pointer_at(code_of(frame), python_layout.code_name), function) &&
           python_text_ends_in(python_pointer_at(code_of(frame), python_layout.code_file), file);
}

/* SIZE_MAX if it is not there. */
static size_t index_in(const void *names, const char *name)
{
    size_t items = *python_type_field(python.PyTuple_Type, TYPE_BASIC_SIZE);

    for (size_t i = 0; python_type_of(names) == python.PyTuple_Type && i < python_length(names); i++)
        if (python_text_is(python_pointer_at(names, items + i * sizeof(void *)), name))
            return i;
    return SIZE_MAX;
}

/* The names come two words before the file. In 3.10 those are only the cells', which follow the plain
 * variables. */
static size_t index_of_local(const void *code, const char *name)
{
    size_t index = index_in(python_pointer_at(code, python_layout.code_file - 2 * sizeof(void *)), name);

    if (python_layout.minor > 10)
        return index;

    const void *plain = python_pointer_at(code, python_layout.code_file - 4 * sizeof(void *));

    return index == SIZE_MAX ? index_in(plain, name) : python_length(plain) + index;
}

void *python_local(const void *frame, const char *name)
{
    size_t index = index_of_local(code_of(frame), name);
    const void *value =
        index == SIZE_MAX ? NULL : reference_at(frame, python_layout.frame_locals + index * sizeof(void *));

    if (value && python_type_of(value) == python.PyCell_Type)
        value = python_pointer_at(value, python_layout.object_size);
    return (void *)value;
}

/* The next frame outwards that runs Python code. NULL if there is none, and for NULL. */
static const void *calling_code(const void *frame)
{
    while (frame && (frame = caller_of(frame)) && !runs_python_code(frame))
        continue;
    return frame;
}

/* Another loader might keep the code, and run it again. */
static NOINLINE bool is_run_by_file_loader(const void *module)
{
    const void *frame = calling_code(calling_code(module));

    if (!frame || !python_frame_runs(frame, "exec_module", "<frozen importlib._bootstrap_external>") ||
        python_local(frame, "code") != code_of(module))
        return false;

    const void *loader = python_local(frame, "self");

    return loader && strcmp((const char *)*python_type_field(python_type_of(loader), TYPE_NAME),
                            "SourceFileLoader") == 0;
}

bool python_frame_runs_once(const void *frame)
{
    return python_text_is(python_pointer_at(code_of(frame), python_layout.code_name), "<module>") &&
           is_run_by_file_loader(frame);
}
