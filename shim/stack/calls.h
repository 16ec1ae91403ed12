/* Frames that are no machine addresses: an interpreter supplies them.
 *
 * They are kept in a tree of their own, in which each says how many machine frames are outside it. So one
 * machine stack is stored once, however many interpreted stacks it stands for. */
#ifndef MEMPROF_STACK_CALLS_H
#define MEMPROF_STACK_CALLS_H

#include "base/compiler.h"

/* A deeper stack loses its outer calls. */
enum {
    CALL_DEPTH_LIMIT = 1024,
    CALL_CACHE_SIZE = 4096,
    CALL_TEXT_SIZE = 1024,
    INTERPRETER_NOTES_SIZE = 72 << 10
};

/* A call, as the interpreter lists it. */
struct call {
    uint64_t key;      /* equal only for calls that would be described alike */
    uint64_t hash;     /* what the interpreter's would be if this call were the innermost */
    uintptr_t anchor;  /* an address in the machine frame that runs it */
    const void *frame; /* for `describe` */
};

struct call_description {
    char function[CALL_TEXT_SIZE], file[CALL_TEXT_SIZE];
    uint32_t line;
};

/* Each function is about the calling thread, and runs inside an allocation: it may not allocate or wait.
 * `notes` is room of the thread's that starts as zeros, and may have been an ended thread's. */
struct interpreter {
    const char *language;
    /* A hash of the keys of all its calls, or 0 if it has none. */
    uint64_t (*hash)(void *notes);
    /* That of the calls up to the innermost whose code is run only once, or 0. While this stays the same, so
     * do the machine frames outside that call. It follows a `hash`. */
    uint64_t (*hash_to_once)(const void *notes);
    /* Lists at most `room` calls, from the innermost, and returns their number. It follows a `hash`. */
    size_t (*list)(void *notes, struct call *calls, size_t room);
    void (*describe)(void *notes, const void *frame, struct call_description *description);
};

/* NULL while there is none. A source of names PUBLISHes it, and it is never taken back. */
extern const struct interpreter *interpreter;

struct known_call {
    uint64_t key; /* of the call, its depth and its parent's row */
    uint32_t row;
};

/* A description, as the ledger's strings. */
struct described_call {
    uint64_t key;
    uint32_t function, file, line;
};

/* The outer calls of an earlier stack, or all of them, and the machine frames that ran them. */
struct known_calls {
    uint64_t hash, machine_hash;
    uint16_t machine_depth, stored_depth; /* with and without the shim's frames */
    uint16_t count;
    uint32_t innermost;
};

/* One for each thread. Zeroed means that nothing is known. */
struct calls {
    uint32_t innermost; /* the row of the calls that were captured last; 0 if there were none */
    struct known_calls latest;
    struct known_calls to_once; /* for hash_to_once, less the machine frame that runs the innermost */
    struct known_call by_key[CALL_CACHE_SIZE];
    struct known_calls by_hash[CALL_CACHE_SIZE];
    struct described_call described[CALL_CACHE_SIZE];
    struct call listed[CALL_DEPTH_LIMIT];
    struct call_description description;
    CACHE_ALIGNED char notes[INTERPRETER_NOTES_SIZE];
};

struct stack;

/* How many outer machine frames of the previous stack cannot have changed. It follows a calls_hash() that was
 * not 0. */
size_t calls_lasting_depth(const struct stack *stack);

/* Sets stack->calls.innermost, for the machine stack that was just captured. `hash` is calls_hash(), and not
 * 0. */
void calls_capture(struct stack *stack, uint64_t hash);

/* Forgets the interned calls, for a new ledger. */
void calls_start(void);

/* Changes whenever the calling thread's calls do. */
INLINE uint64_t calls_hash(struct calls *calls)
{
    const struct interpreter *supplier = ACQUIRE(interpreter);

    return UNLIKELY(supplier) ? supplier->hash(calls->notes) : 0;
}

#endif
