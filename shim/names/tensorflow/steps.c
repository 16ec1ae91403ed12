/* A step ends when an outermost graph function or session run returns. */
#include "base/text.h"
#include "ledger/layout.h"
#include "names/framework.h"
#include "names/tensorflow/tensorflow.h"

enum { EXECUTE, SESSION_RUN, PATCH_COUNT };

static THREAD_LOCAL size_t depth;

static void leave_call(void)
{
    if (--depth == 0)
        framework_step(STEP_CALL);
}

static void execute(void *op, void *results, int *result_count, void *status)
{
    const char *name = tensorflow.eager_op_name ? tensorflow.eager_op_name(op, status) : NULL;
    bool is_function = name && text_starts_with(name, "__inference_") &&
                       !text_starts_with(name, "__inference_initialize_variables_");

    depth += is_function;
    ((__typeof__(&execute))tensorflow_steps.all[EXECUTE].real)(op, results, result_count, status);
    if (is_function)
        leave_call();
}

/* The session and six arguments, after the address of the result if that is returned in memory. */
static void *run_session(void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h)
{
    depth++;
    void *result = ((__typeof__(&run_session))tensorflow_steps.all[SESSION_RUN].real)(a, b, c, d, e, f, g, h);

    leave_call();
    return result;
}

struct patches tensorflow_steps = {
    (struct patch[]){
        [EXECUTE] = {"TFE_Execute", (void *)execute},
        [SESSION_RUN] =
            {"_ZN10tensorflow13DirectSession11RunInternalElRKNS_10RunOptionsEPNS_18CallFrameInterfaceEPNS0_"
             "16ExecutorsAndKeysEPNS_11RunMetadataERKN3tsl6thread17ThreadPoolOptionsE",
             (void *)run_session},
    },
    PATCH_COUNT,
};
