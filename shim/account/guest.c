#include "account/guest.h"

#include <errno.h>

THREAD_LOCAL struct guest guest = {.epoch = UINT64_MAX};
const char DRIVER_THREAD[] = "(driver threads)";
struct epoch epoch;
struct account account;

struct guest_pause guest_pause(void)
{
    struct guest_pause pause = {guest.busy, errno};

    guest.busy = true;
    BARRIER();
    return pause;
}

void guest_resume(const struct guest_pause *pause)
{
    BARRIER();
    guest.busy = pause->was_busy;
    errno = pause->saved_errno;
}

__attribute__((used)) _Unwind_Reason_Code guest_unwound(int version, _Unwind_Action actions)
{
    (void)version;
    if (actions & _UA_CLEANUP_PHASE && guest.crossing)
        guest_cross_back(guest.crossing);
    return _URC_CONTINUE_UNWIND;
}
