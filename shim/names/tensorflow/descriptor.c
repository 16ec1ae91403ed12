#include "base/options.h"
#include "ledger/store.h"
#include "names/source.h"
#include "names/tensorflow/tensorflow.h"

#ifdef __x86_64__
enum { IS_KNOWN_MACHINE = true };
#else
enum { IS_KNOWN_MACHINE = false };
#endif

static bool find_api(void *library)
{
    tensorflow.free_string =
        library_symbol(library, "_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEED1Ev");
    tensorflow.trace_string =
        library_symbol(library, "_ZNK10tensorflow8OpKernel11TraceStringB5cxx11ERKNS_15OpKernelContextEb");
    tensorflow.annotation = library_symbol(
        library, "_ZN3tsl8profiler27ScopedMemoryDebugAnnotation27ThreadMemoryDebugAnnotationEv");
    return IS_KNOWN_MACHINE && tensorflow.free_string && tensorflow.trace_string;
}

/* Its many extensions are loaded one by one, and any may call what we wrap. */
static void look_for_tensorflow(void *library, const char *symbol)
{
    static enum { ABSENT, KNOWN, UNKNOWN } state;

    (void)symbol;
    if (state == UNKNOWN || !library_symbol(library, tensorflow_kernels.all->symbol))
        return;
    if (state == ABSENT)
        state = find_api(library) ? KNOWN : UNKNOWN;
    if (state == UNKNOWN) {
        store_note_gap(GAP_FRAMEWORK_UNKNOWN);
        return;
    }
    if (!tensorflow.eager_op_name)
        tensorflow.eager_op_name = library_symbol(library, "TFE_OpGetName");
    patches_apply(&tensorflow_kernels, library);
    patches_apply(&tensorflow_steps, library);
    patches_apply(&tensorflow_arenas, library);
}

const struct name_source tensorflow_source = {&options.frameworks, look_for_tensorflow,
                                              tensorflow_forget_arenas};
