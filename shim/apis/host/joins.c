/* A join may come before its thread has started to run, and the id may go to another thread before the join
 * has returned. So an id has a balance of starts over joins, in which order does not matter. */
#include "apis/host/joins.h"

#include "account/enter.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/next.h"
#include "base/options.h"
#include "base/sys.h"
#include "ledger/store.h"

#include <errno.h>

struct joinable {
    int balance;
    int tid; /* of the latest thread that had the id, like the rest */
    uint32_t site;
    size_t stack_size;
};

/* The account's lock guards it. */
static struct {
    struct map by_id;
    uint32_t fork_depth;
} owed;

static struct map *own_map(void)
{
    if (owed.fork_depth != account.fork_depth)
        owed.by_id = (struct map){0};
    owed.fork_depth = account.fork_depth;
    return &owed.by_id;
}

static void change_balance(pthread_t id, struct joinable change)
{
    ENTER(thread);
    if (!thread || options.host == HOST_OFF || !account_can_be_locked())
        return;

    HOLD(LOCK(ACCOUNT));
    struct joinable *known = map_get_pointer(own_map(), id);

    if (!known && (!(known = ARENA_NEW(struct joinable)) || !map_put(own_map(), id, (uintptr_t)known)))
        return;
    known->balance += change.balance;
    if (change.tid)
        *known = (struct joinable){known->balance, change.tid, change.site, change.stack_size};
    if (!known->balance) {
        map_remove(own_map(), id);
        ARENA_DELETE(known);
    }
}

void joins_expect(uint32_t site, size_t stack_size)
{
    change_balance(pthread_self(), (struct joinable){1, sys_tid(), site, stack_size});
}

static int settle(pthread_t id, int error)
{
    if (!error)
        change_balance(id, (struct joinable){-1});
    return error;
}

EXPORT int pthread_join(pthread_t id, void **result)
{
    return settle(id, NEXT(pthread_join)(id, result));
}

EXPORT int pthread_tryjoin_np(pthread_t id, void **result)
{
    return settle(id, NEXT(pthread_tryjoin_np)(id, result));
}

EXPORT int pthread_timedjoin_np(pthread_t id, void **result, const struct timespec *limit)
{
    return settle(id, NEXT(pthread_timedjoin_np)(id, result, limit));
}

EXPORT int pthread_clockjoin_np(pthread_t id, void **result, clockid_t clock, const struct timespec *limit)
{
    return settle(id, NEXT(pthread_clockjoin_np)(id, result, clock, limit));
}

EXPORT int pthread_detach(pthread_t id)
{
    return settle(id, NEXT(pthread_detach)(id));
}

/* With a gap, it may be the join that is missing. */
void joins_report_missing(void)
{
    if (store.header->process.gaps & (1U << GAP_MAPPING_MISSED | 1U << GAP_NO_MEMORY))
        return;
    EACH_ENTRY(entry, own_map()) {
        const struct joinable *thread = (const void *)(uintptr_t)entry->value;

        if (thread->balance > 0 && thread->site && SYS(tgkill, account.pid, thread->tid, 0) == -ESRCH)
            store_add(TABLE_LEAK, &(struct ledger_leak){.site = thread->site,
                                                        .kind = LEAK_THREAD,
                                                        .count = 1,
                                                        .bytes = thread->stack_size});
    }
}
