#include "account/thread.h"

#include "base/clock.h"
#include "base/sys.h"
#include "base/text.h"
#include "ledger/store.h"

#include <errno.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

/* Past this many dead threads, one is taken over whatever its name. */
enum { DEAD_THREAD_LIMIT = 64, NAME_SIZE = sizeof(((struct ledger_thread *)0)->name) };

struct thread *threads;

void threads_start(void)
{
    threads = NULL;
}

void thread_note_ending(struct thread *thread)
{
    if (!thread->mixed)
        SYS(prctl, PR_GET_NAME, thread_row(thread->row)->name);
    thread->ending = true;
}

static bool is_dead(struct thread *thread, bool look_closely)
{
    if (thread->tid && (thread->ending || look_closely) && SYS(tgkill, account.pid, thread->tid, 0) == -ESRCH)
        thread->tid = 0;
    return !thread->tid;
}

/* A thread that first allocates after its destructors never reports its end. Looking at
 * every thread whenever their number has doubled finds those too. */
static struct thread *find_dead(const char *name)
{
    uint32_t count = store_count(TABLE_THREAD);
    struct thread *last_dead = NULL;
    unsigned dead = 0;

    EACH_THREAD(thread) {
        if (!is_dead(thread, count >= DEAD_THREAD_LIMIT && (count & (count - 1)) == 0))
            continue;
        if (strncmp(thread_row(thread->row)->name, name, NAME_SIZE) == 0)
            return thread;
        last_dead = last_dead ? last_dead : thread;
        dead++;
    }
    if (dead < DEAD_THREAD_LIMIT)
        return NULL;
    last_dead->mixed = true;
    TEXT_SET(thread_row(last_dead->row)->name, "(other threads)");
    return last_dead;
}

static struct thread *new_thread(const char *name)
{
    struct ledger_thread row = {.tid = (uint32_t)gettid()};
    struct thread *thread = sys_map(sizeof *thread);

    memcpy(row.name, name, NAME_SIZE);
    if (!thread || !(thread->row = store_add(TABLE_THREAD, &row))) {
        store_note_gap(GAP_NO_MEMORY);
        sys_unmap(thread, sizeof *thread);
        return NULL;
    }
    thread->random = hash_pair(clock_nanos(), row.tid);
    thread->next = threads;
    PUBLISH(threads, thread);
    return thread;
}

struct thread *thread_claim(void)
{
    char name[NAME_SIZE] = "";

    SYS(prctl, PR_GET_NAME, name);
    HOLD(LOCK(ACCOUNT));
    struct thread *thread = find_dead(name);
    if (!thread && !(thread = new_thread(name)))
        return NULL;

    thread->tid = gettid();
    thread->descriptor = (uintptr_t)pthread_self();
    thread->ending = false;
    thread->is_driver = guest.driver_call == DRIVER_THREAD;
    stack_attach(&thread->stack);
    thread_row(thread->row)->merged++;
    return thread;
}

bool threads_are_moving_blocks(void)
{
    EACH_THREAD(thread)
        if (LOAD(thread->moving) && thread != guest.thread)
            return true;
    return false;
}

void threads_refresh_names(void)
{
    char path[48];
    char name[NAME_SIZE + 1];

    EACH_THREAD(thread) {
        if (thread->ending || thread->mixed || !thread->tid)
            continue;
        TEXT_SET(path, "/proc/self/task/%d/comm", thread->tid);
        if (thread == guest.thread)
            SYS(prctl, PR_GET_NAME, thread_row(thread->row)->name);
        else if (sys_read_file(path, name, sizeof name) > 0)
            TEXT_SET(thread_row(thread->row)->name, "%.*s", (int)strcspn(name, "\n"), name);
    }
}
