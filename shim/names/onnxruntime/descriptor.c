/* A scope and a step for each run of a session, from Python. Its extension exports nothing to wrap, so the
 * methods of its session class are wrapped. */
#include "base/options.h"
#include "base/text.h"
#include "encode/naming.h"
#include "ledger/store.h"
#include "names/framework.h"
#include "names/python/api.h"
#include "names/python/frames.h"
#include "names/source.h"

#define EXTENSION "onnxruntime_pybind11_state"

/* Its import takes some thousands of turns of the interpreter's loop, and may fail. */
enum { TURN_LIMIT = 100000 };

static void *run_in_scope(void *real, void *arguments, void *keywords)
{
    framework_begin((struct op_name){OP_OPERATOR, ONNX_RUNTIME_RUN}, arguments);
    void *result = python.PyObject_Call(real, arguments, keywords);

    framework_end(arguments);
    framework_step(STEP_CALL);
    return result;
}

static void wrap_method(void *class, struct python_function *wrapper)
{
    void *real = python.PyObject_GetAttrString(class, wrapper->name);
    void *function = real ? python.PyCFunction_NewEx(wrapper, real, NULL) : NULL;
    void *method = function ? python.PyInstanceMethod_New(function) : NULL;

    if (method)
        python.PyObject_SetAttrString(class, wrapper->name, method);
    python.Py_DecRef(method);
    python.Py_DecRef(function);
    python.Py_DecRef(real);
    python.PyErr_Restore(NULL, NULL, NULL);
}

static int wrap_once_imported(void *turns)
{
    static struct python_function wrappers[] = {
        {"run", run_in_scope, PYTHON_TAKES_TUPLE_AND_DICT},
        {"run_with_iobinding", run_in_scope, PYTHON_TAKES_TUPLE_AND_DICT},
        {"run_with_ort_values", run_in_scope, PYTHON_TAKES_TUPLE_AND_DICT},
        {"run_with_ortvaluevector", run_in_scope, PYTHON_TAKES_TUPLE_AND_DICT},
    };

    WITH_GIL();
    void *module =
        python.PyDict_GetItemString(python.PyImport_GetModuleDict(), "onnxruntime.capi." EXTENSION);
    void *class = module ? python.PyObject_GetAttrString(module, "InferenceSession") : NULL;

    if (!class && (uintptr_t)turns < TURN_LIMIT)
        python.Py_AddPendingCall(wrap_once_imported, (char *)turns + 1);
    for (size_t i = 0; class && i < COUNT_OF(wrappers); i++)
        wrap_method(class, &wrappers[i]);
    python.Py_DecRef(class);
    return 0;
}

static void look_for_onnxruntime(void *library, const char *symbol)
{
    static bool found;

    (void)library;
    if (found || !symbol || strcmp(symbol, "PyInit_" EXTENSION) != 0)
        return;
    found = true;
    store_note_gap(GAP_ONNX_RUNTIME);
    if (python_is_known())
        python.Py_AddPendingCall(wrap_once_imported, NULL);
}

const struct name_source onnxruntime_source = {&options.frameworks, look_for_onnxruntime};
