/* The part of CPython's API that we call, found in the process. Objects are `void *`. */
#ifndef MEMPROF_NAMES_PYTHON_API_H
#define MEMPROF_NAMES_PYTHON_API_H

#include "base/compiler.h"

#include <sys/types.h>

/* A PyMethodDef that takes a tuple and a dict. */
struct python_function {
    const char *name;
    void *(*call)(void *self, void *arguments, void *keywords);
    int flags;
    const char *documentation;
};
enum { PYTHON_TAKES_TUPLE_AND_DICT = 3 };

/* X(result, name, parameters). The first three need no GIL. */
// clang-format off
#define PYTHON_FUNCTIONS(X) \
    X(const char *, Py_GetVersion, (void)) \
    X(void *, PyGILState_GetThisThreadState, (void)) \
    X(int, Py_AddPendingCall, (int (*call)(void *), void *argument)) \
    X(int, PyGILState_Ensure, (void)) \
    X(void, PyGILState_Release, (int state)) \
    X(void, PyErr_Fetch, (void **type, void **value, void **traceback)) \
    X(void, PyErr_Restore, (void *type, void *value, void *traceback)) \
    X(void, Py_DecRef, (void *object)) \
    X(void *, Py_BuildValue, (const char *format, ...)) \
    X(void *, PyObject_GenericGetDict, (void *object, void *context)) \
    X(void *, PyObject_GetAttrString, (void *object, const char *name)) \
    X(int, PyObject_SetAttrString, (void *object, const char *name, void *value)) \
    X(void *, PyObject_Call, (void *callable, void *arguments, void *keywords)) \
    X(void *, PyDict_GetItemString, (void *dict, const char *key)) \
    X(int, PyDict_SetItemString, (void *dict, const char *key, void *value)) \
    X(int, PyDict_Next, (void *dict, ssize_t *position, void **key, void **value)) \
    X(void *, PyThreadState_GetDict, (void)) \
    X(void *, PyInterpreterState_Get, (void)) \
    X(void *, PyInterpreterState_GetDict, (void *interpreter)) \
    X(void *, PyImport_GetModuleDict, (void)) \
    X(void *, PyWeakref_NewRef, (void *object, void *callback)) \
    X(void *, PyCFunction_NewEx, (struct python_function *function, void *self, void *module)) \
    X(void *, PyInstanceMethod_New, (void *function))
#define PYTHON_TYPES(X) \
    X(PyCode_Type) X(PyFrame_Type) X(PyUnicode_Type) X(PyBytes_Type) X(PyTuple_Type) X(PyCell_Type) X(PyMethod_Type)
// clang-format on

#define PYTHON_FUNCTION_POINTER(result, name, parameters) result(*name) parameters;
#define PYTHON_TYPE_POINTER(name) void *name;

extern struct python_api {
    int (*is_finalizing)(void);
    PYTHON_TYPES(PYTHON_TYPE_POINTER)
    PYTHON_FUNCTIONS(PYTHON_FUNCTION_POINTER)
} CACHE_ALIGNED python;

/* Fills `python`, as library_symbol finds things. False if something is missing. */
bool python_find_api(void *library);

/* Holds the GIL until the end of the enclosing block. An exception that was being raised is kept aside, and
 * any that is raised meanwhile is dropped. The thread must be one of Python's, and not inside the account. */
#define WITH_GIL() \
    __attribute__((cleanup(python_give_gil), unused)) struct python_gil held_gil = python_take_gil()

struct python_gil {
    int state, saved_errno;
    void *type, *value, *traceback;
};

struct python_gil python_take_gil(void);
void python_give_gil(const struct python_gil *gil);

#endif
