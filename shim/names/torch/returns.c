/* Hooks on modules would break torch.compile. But each call of a module has the bound method `forward` in a
 * variable of its own, so a weak reference to that tells when the call returns. */
#include "ledger/layout.h"
#include "names/framework.h"
#include "names/python/api.h"
#include "names/python/functions.h"
#include "names/python/layout.h"
#include "names/torch/torch.h"

/* Of the call that is being followed; NULL if none is. */
static THREAD_LOCAL const void *followed_forward;

static void end_step(void)
{
    if (followed_forward)
        framework_step(STEP_CALL);
    followed_forward = NULL;
}

static void *on_return(void *self, void *arguments, void *keywords)
{
    (void)self, (void)arguments, (void)keywords;
    end_step();
    return python.Py_BuildValue("");
}

static void await_return(void *forward)
{
    static struct python_function returned = {"memprof_module_returned", on_return,
                                              PYTHON_TAKES_TUPLE_AND_DICT};

    WITH_GIL();
    void *callback = python.PyCFunction_NewEx(&returned, NULL, NULL);
    void *reference = callback ? python.PyWeakref_NewRef(forward, callback) : NULL;

    if (reference && python.PyThreadState_GetDict())
        python.PyDict_SetItemString(python.PyThreadState_GetDict(), returned.name, reference);
    python.Py_DecRef(reference);
    python.Py_DecRef(callback);
}

/* A `forward` that the module keeps, as a compiled one does, never dies. Its call is known to have returned
 * once an operator runs outside it. */
void torch_follow_outermost(const void *frame)
{
    if ((!frame && !followed_forward) || !framework_steps_count(STEP_CALL))
        return;

    void *forward = frame ? python_local(frame, "forward_call") : NULL;

    if (forward == followed_forward)
        return;
    end_step();
    followed_forward = forward;
    if (forward && python_type_of(forward) == python.PyMethod_Type)
        await_return(forward);
}
