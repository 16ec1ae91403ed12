/* The C half of our dlsym. */
#include "base/next.h"
#include "opencl/opencl.h"

#include <errno.h>

/* Either the answer, or where dlsym_entry.S should jump to get one. */
struct lookup {
    void *answer;
    dlsym_function *ask;
};

struct lookup opencl_intercept_dlsym(void *library, const char *name);

/* Fails as a lookup would with neither us nor a loader in the process. */
static void *look_past_us(void *library, const char *name)
{
    (void)library;
    void *found = next_dlsym()(RTLD_NEXT, name);

    BARRIER();
    return found;
}

__attribute__((used)) struct lookup opencl_intercept_dlsym(void *library, const char *name)
{
    struct lookup lookup = {NULL, next_dlsym()};
    int saved_errno = errno;
    bool hidden = false;

    if (name && name[0] == 'c' && name[1] == 'l' && name[2] >= 'A' && name[2] <= 'Z')
        lookup.answer = opencl_answer_lookup(library, name, &hidden);
    if (hidden)
        lookup.ask = look_past_us;
    errno = saved_errno;
    return lookup;
}
