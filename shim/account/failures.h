/* Failed allocations, each with who held the memory at the time. */
#ifndef MEMPROF_ACCOUNT_FAILURES_H
#define MEMPROF_ACCOUNT_FAILURES_H

#include "account/sites.h"

struct failed_call {
    const char *name;
    uint64_t bytes;
    int error;       /* the API's own code */
    uint64_t budget; /* 0 if unknown */
};

/* Call between guest_enter and guest_leave. */
void failure_record(struct site_key key, struct failed_call call);

#endif
