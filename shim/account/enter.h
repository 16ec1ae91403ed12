/* How a hook gets into the account and out again. */
#ifndef MEMPROF_ACCOUNT_ENTER_H
#define MEMPROF_ACCOUNT_ENTER_H

#include "account/guest.h"
#include "base/lock.h"

struct loaded;
struct stack;

struct thread *guest_enter_slowly(void);

INLINE void guest_leave(void)
{
    ASSERT(guest.busy);
    BARRIER();
    guest.busy = false;
}

/* For the two functions below. */
INLINE struct thread *guest_enter_by(bool any_way)
{
    if (UNLIKELY(guest.busy))
        return NULL;
    guest.busy = true;
    BARRIER();
    if (LIKELY(guest.epoch == LOAD(epoch.number))) {
        ASSUME(guest.thread);
        return guest.thread;
    }
    if (any_way)
        return guest_enter_slowly();
    guest_leave();
    return NULL;
}

/* The calling thread's account, or NULL if nothing is to be recorded now. Unless it
 * returned NULL, call guest_leave afterwards. Neither changes errno. */
INLINE struct thread *guest_enter(void)
{
    return guest_enter_by(true);
}

/* The same for a hook that makes no calls on its usual path. NULL also if guest_enter would make one. */
INLINE struct thread *guest_try_enter(void)
{
    return guest_enter_by(false);
}

/* Gives the calling thread its account now, as its first allocation would. False if it has none. */
static inline bool guest_attach(void)
{
    struct thread *thread = guest_enter();

    if (thread)
        guest_leave();
    return thread != NULL;
}

static inline void guest_leave_at_end(struct thread *const *thread)
{
    if (*thread)
        guest_leave();
}

/* Declares `name` as the result of guest_enter, and leaves at the end of the enclosing block. */
#define ENTER(name) __attribute__((cleanup(guest_leave_at_end))) struct thread *name = guest_enter()

/* The same, and unless `name` is NULL holds LOCK(which) for as long. */
#define ENTER_LOCKED(name, which) \
    ENTER(name);                  \
    HOLD_IF(name, LOCK(which))

/* The calling thread's machine frames, valid until it next enters the account; NULL if it cannot enter. */
const struct stack *guest_own_stack(void);

/* Whether the running code is a driver's, or was called by one. */
bool guest_is_driver(void);

/* Finds the outermost driver module on the calling thread's stack. False if there is none. */
bool outermost_driver(struct loaded *module);

/* A garbage collector suspends threads wherever they are, and then maps memory, forks or starts a thread.
 * False, with the gap noted, if one of them seems to hold a lock of ours. For a caller that has entered. */
bool account_can_be_locked(void);

/* Says that the profile lacks something, as a Gap. For a caller that has not entered. */
void account_note_gap(unsigned gap);

#endif
