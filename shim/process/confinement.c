#include "process/confinement.h"

#include "account/account.h"
#include "account/enter.h"
#include "base/sys.h"
#include "ledger/store.h"
#include "stack/fallback.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <signal.h>
#include <sys/mman.h>

static const unsigned NO_FILTER = UINT_MAX;

bool confinement_hinders_us(void)
{
    static const struct {
        long number, arguments[SYSTEM_CALL_ARGUMENTS];
    } needed[] = {
        {SYS_getpid},
        {SYS_gettid},
        {SYS_rt_sigprocmask, {~0}},
        {SYS_mmap, {0, 0, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1}},
        {SYS_openat, {AT_FDCWD, 0, O_RDWR | O_CLOEXEC | O_NOCTTY}},
        {SYS_read},
        {SYS_close},
    };

    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!seccomp_allows(needed[i].number, needed[i].arguments))
            return true;
    return false;
}

/* Libraries find out what the kernel can do by passing it nothing. */
static bool is_readable(const struct sock_fprog *filter)
{
    if (!sys_readable((uintptr_t)filter) || !sys_readable((uintptr_t)&filter->filter) || !filter->len ||
        filter->len > BPF_MAXINSNS)
        return false;
    return sys_readable((uintptr_t)filter->filter) &&
           sys_readable((uintptr_t)(filter->filter + filter->len - 1));
}

/* In strict mode even reading the clock faults, so nothing more can be recorded. */
static void stand_down(void)
{
    account_note_gap(GAP_CONFINED);
    account_close();
    seccomp_refuse_all();
}

unsigned confinement_requested(bool strict, const void *filter)
{
    /* An earlier filter may keep us from looking at this one. */
    if (strict || !sys_readable((uintptr_t)&NO_FILTER)) {
        stand_down();
        return NO_FILTER;
    }
    if (!is_readable(filter))
        return NO_FILTER;

    /* libunwind makes system calls of its own. */
    fallback_disable();
    guest_attach();
    return seccomp_add(filter);
}

void confinement_decided(unsigned request, bool granted)
{
    if (!granted)
        seccomp_withdraw(request);
    else if (confinement_hinders_us())
        account_note_gap(GAP_CONFINED);
}
