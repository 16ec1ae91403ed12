/* Capturing a thread's stack.
 *
 * The walk follows cached frame rules, and stops where it meets the part of the thread's
 * previous stack that is provably unchanged. It reads no address that it has not found to
 * be readable, so wrong unwind tables give a short stack, never a crash. */
#ifndef MEMPROF_STACK_UNWIND_H
#define MEMPROF_STACK_UNWIND_H

#include "base/assert.h"
#include "stack/calls.h"
#include "stack/memo.h"
#include "stack/places.h"

/* A deeper stack loses its outer frames. */
enum { STACK_DEPTH_LIMIT = 1024 };

/* `link` is the address just above the word that holds a frame's return address. On x86-64 that is its sp. */
#ifdef __x86_64__
#define FRAME_POSITION      \
    union {                 \
        uintptr_t sp, link; \
    }
#else
#define FRAME_POSITION      \
    struct {                \
        uintptr_t sp, link; \
    }
#endif

struct stack_frame {
    FRAME_POSITION;
    uintptr_t return_address; /* as it is stored; see plain_return_address */
    uint64_t hash;            /* of the locations from the outermost frame to this one */
    uint32_t location;
    uint32_t row;        /* in the ledger's frames, if it is within the stack's `interned` */
    uintptr_t needed_bp; /* ~bp if the walk from here outwards depends on it, else 0 */
};

/* A copy of what a frame's return address is and where. Each capture reads them all, so they lie close. */
struct return_word {
    uintptr_t address, value;
};

/* A frame that is being walked. */
struct fresh_frame {
    FRAME_POSITION;
    uintptr_t return_address, bp;
    union place place;
};

/* A word other than a return address on which the walk from a frame depends. */
struct watched_word {
    const uintptr_t *address;
    uintptr_t value;
    size_t depth; /* of that frame */
};

/* One for each thread. frames[0] is a sentinel, frames[1] the outermost frame. */
struct stack {
    size_t depth;
    size_t watched_count;
    size_t outside_drivers; /* the frames up to this depth are no driver's, and the next is */
    size_t interned;        /* those up to this depth have their rows */
    bool reusable;
    uintptr_t low, high; /* the part of the thread's own stack that is known to be readable */
    uintptr_t foreign;   /* a stack pointer below this is on some other stack */
    struct stack_frame frames[STACK_DEPTH_LIMIT + 1];
    struct return_word returns[STACK_DEPTH_LIMIT]; /* from the outermost */
    struct fresh_frame fresh[STACK_DEPTH_LIMIT];
    struct watched_word watched[STACK_DEPTH_LIMIT];
    struct memos memos;
    struct calls calls;
};

/* Whether the captured frames are within the limit, and each hash follows from the locations outside it. */
bool stack_is_valid(const struct stack *stack);

/* Prepares `stack` for the calling thread, whose own stack goes no lower than `floor`. That is 0 if unknown.
 */
void stack_attach(struct stack *stack, uintptr_t floor);

bool stack_extend_own(struct stack *stack, uintptr_t sp);

/* Whether `sp` is on the stack that the thread started with. */
INLINE bool stack_is_own(struct stack *stack, uintptr_t sp)
{
    return (sp >= stack->low && sp < stack->high) || stack_extend_own(stack, sp);
}

/* Forgets the previous stack, whose addresses may now mean other code. */
void stack_forget(struct stack *stack);

/* Captures the machine frames that called the running function whose __builtin_frame_address(0) is
 * `frame`. Returns a 64-bit hash that stands for them. The caller vouches that the previous stack's outer
 * `lasting` frames are unchanged. May take the lock of stacks. */
uint64_t stack_capture_machine(struct stack *stack, const void *frame, size_t lasting);

/* The same, with an interpreter's calls. */
INLINE uint64_t stack_capture_with(struct stack *stack, const void *frame, uint64_t calls)
{
    if (UNLIKELY(calls))
        PREFETCH(&stack->calls.by_hash[calls % CALL_CACHE_SIZE]);

    uint64_t hash = stack_capture_machine(stack, frame, UNLIKELY(calls) ? calls_lasting_depth(stack) : 0);

    ASSERT(stack_is_valid(stack));
    stack->calls.innermost = 0;
    if (LIKELY(!calls))
        return hash;
    calls_capture(stack, calls);
    return hash_mix(hash, stack->calls.innermost);
}

/* The same for a caller that does not have calls_hash() already. */
INLINE uint64_t stack_capture(struct stack *stack, const void *frame)
{
    return stack_capture_with(stack, frame, calls_hash(&stack->calls));
}

#endif
