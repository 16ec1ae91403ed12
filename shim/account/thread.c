#include "account/thread.h"

#include "base/arena.h"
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
struct thread_start *thread_starts;

/* Those that are dead or about to be. */
static struct thread *ended;

/* The number of accounts when all were last looked at. */
static uint32_t count_when_searched;

void threads_start(void)
{
    threads = ended = NULL;
    thread_starts = NULL;
    count_when_searched = DEAD_THREAD_LIMIT / 2;
}

static void list_as_ended(struct thread *thread)
{
    if (thread->listed_as_ended)
        return;
    thread->listed_as_ended = true;
    thread->next_ended = ended;
    ended = thread;
}

void thread_note_ending(struct thread *thread)
{
    if (!thread->mixed)
        SYS(prctl, PR_GET_NAME, thread_row(thread->row)->name);
    thread->ending = true;
    list_as_ended(thread);
}

static bool is_dead(struct thread *thread)
{
    if (thread->tid && SYS(tgkill, account.pid, thread->tid, 0) == -ESRCH)
        thread->tid = 0;
    return !thread->tid;
}

/* A thread that first allocates after its destructors never reports its end. Looking at
 * every thread whenever their number has doubled finds those too. */
static void search_for_dead(void)
{
    if (store_count(TABLE_THREAD) < 2 * count_when_searched)
        return;
    count_when_searched = store_count(TABLE_THREAD);
    EACH_THREAD(thread)
        if (is_dead(thread))
            list_as_ended(thread);
}

static struct thread *take_from_ended(struct thread **link)
{
    struct thread *thread = *link;

    *link = thread->next_ended;
    thread->listed_as_ended = false;
    return thread;
}

/* Looks no further than it must, however many threads have ended. */
static struct thread *find_dead(const char *name)
{
    unsigned dead = 0;

    search_for_dead();
    for (struct thread **link = &ended; *link; link = &(*link)->next_ended) {
        if (!is_dead(*link))
            continue;
        if (strncmp(thread_row((*link)->row)->name, name, NAME_SIZE) == 0)
            return take_from_ended(link);
        if (++dead < DEAD_THREAD_LIMIT)
            continue;
        (*link)->mixed = true;
        TEXT_SET(thread_row((*link)->row)->name, "(other threads)");
        return take_from_ended(link);
    }
    return NULL;
}

static struct thread *new_thread(const char *name)
{
    struct ledger_thread row = {.tid = (uint32_t)sys_tid()};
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

    thread->tid = sys_tid();
    STORE(thread->descriptor, (uintptr_t)pthread_self());
    thread->ending = false;
    thread->signal_stack = (struct range){0};
    thread->is_driver = guest.driver_call == DRIVER_THREAD;
    stack_attach(&thread->stack, guest.stack_floor);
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

struct thread_start *thread_start_add(struct thread_start start)
{
    HOLD(LOCK(ACCOUNT));
    struct thread_start *copy = ARENA_NEW(struct thread_start);

    if (!copy)
        return NULL;
    *copy = start;
    copy->next = thread_starts;
    if (thread_starts)
        thread_starts->previous = copy;
    return thread_starts = copy;
}

struct thread_start thread_start_take(struct thread_start *start)
{
    HOLD(LOCK(ACCOUNT));
    struct thread_start copy = *start;

    *(start->previous ? &start->previous->next : &thread_starts) = start->next;
    if (start->next)
        start->next->previous = start->previous;
    ARENA_DELETE(start);
    return copy;
}
