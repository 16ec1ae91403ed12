/* Stands in for apis/host in the shim that is built for ThreadSanitizer, which has its own malloc. */
#include "apis/host/host.h"
#include "apis/host/joins.h"
#include "ledger/layout.h"

uint32_t host_start(void)
{
    return 1U << GAP_HOST_OFF;
}

void host_shorten_calls(void)
{
}

void joins_report_missing(void)
{
}
