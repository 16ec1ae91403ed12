#include "base/next.h"

struct next_functions next;

dlsym_function *next_dlsym(void)
{
    static dlsym_function *real;

    if (!LOAD(real))
        STORE(real, (dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
    return LOAD(real);
}

void next_resolve(void)
{
#define RESOLVE(name) next.name = (__typeof__(next.name))next_dlsym()(RTLD_NEXT, #name);
    NEXT_FUNCTIONS(RESOLVE)
}

/* The first call takes the message, and the second frees it. */
void forget_dl_error(void)
{
    dlerror();
    dlerror();
}
