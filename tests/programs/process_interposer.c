/* process rtld-next: wraps process_answer, which a library after this one
 * defines. If something wraps dlsym and so becomes its caller, RTLD_NEXT finds
 * this wrapper again, or nothing. */
#include <dlfcn.h>
#include <stddef.h>

int process_answer(void)
{
    int (*next)(void) = dlsym(RTLD_NEXT, "process_answer");

    return next && next != process_answer ? next() + 1 : -1;
}

const char *plugin_check(void)
{
    return process_answer() == 43 ? NULL : "RTLD_NEXT was not relative to the interposer";
}
