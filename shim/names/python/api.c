#include "names/python/api.h"

#include "intercept/patch.h"

#include <errno.h>

struct python_api python;

#define FIND_FUNCTION(result, name, parameters) FIND_TYPE(name)
#define FIND_TYPE(name) found &= (python.name = library_symbol(library, #name)) != NULL;

bool python_find_api(void *library)
{
    bool found = true;

    PYTHON_FUNCTIONS(FIND_FUNCTION)
    PYTHON_TYPES(FIND_TYPE)
    python.is_finalizing = library_symbol(library, "Py_IsFinalizing");
    if (!python.is_finalizing)
        python.is_finalizing = library_symbol(library, "_Py_IsFinalizing");
    return found && python.is_finalizing;
}

struct python_gil python_take_gil(void)
{
    struct python_gil gil = {.saved_errno = errno};

    gil.state = python.PyGILState_Ensure();
    python.PyErr_Fetch(&gil.type, &gil.value, &gil.traceback);
    return gil;
}

void python_give_gil(const struct python_gil *gil)
{
    python.PyErr_Restore(gil->type, gil->value, gil->traceback);
    python.PyGILState_Release(gil->state);
    errno = gil->saved_errno;
}
