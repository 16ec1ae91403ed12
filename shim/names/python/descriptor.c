/* Finds a CPython in the process, whether it is the program, a library of it, or loaded later. */
#include "base/options.h"
#include "base/text.h"
#include "intercept/patch.h"
#include "ledger/store.h"
#include "names/python/api.h"
#include "names/python/frames.h"
#include "names/source.h"

#include <dlfcn.h>

/* An extension does not depend on the interpreter that loads it, and finds it in the program's scope. */
static void *scope_of_interpreter(void *library, const char *symbol)
{
    return symbol && text_starts_with(symbol, "PyInit_") && !library_symbol(library, "Py_GetVersion")
               ? dlopen(NULL, RTLD_LAZY)
               : library;
}

static void look_for_python(void *library, const char *symbol)
{
    static bool found;

    if (found || (!options.python && !options.frameworks))
        return;
    library = scope_of_interpreter(library, symbol);
    found = library_symbol(library, "Py_GetVersion") != NULL;
    if (!found)
        return;
    if (!python_find_api(library) || !python_choose_layout()) {
        store_note_gap(GAP_PYTHON_UNKNOWN);
        return;
    }
    python_frames_start();
    if (options.python)
        PUBLISH(interpreter, &python_interpreter);
}

const struct name_source python_source = {.look_in = look_for_python};
