/* Frame rules from .eh_frame: how to get from a return address to its caller's frame. */
#ifndef MEMPROF_STACK_CFI_H
#define MEMPROF_STACK_CFI_H

#include "base/compiler.h"

/* The CFA is the caller's stack pointer. On x86-64 the return address is the word below it. On aarch64 bp is
 * x29, and only RULE_SP and RULE_BP are walked. */
enum rule_kind {
    RULE_UNKNOWN,   /* not learned yet */
    RULE_SP,        /* CFA = sp + cfa_words */
    RULE_BP,        /* CFA = bp + cfa_words */
    RULE_REALIGNED, /* CFA is stored at bp - cfa_words, and the caller's bp at bp */
    RULE_GUESS,     /* no unwind table: try the frame pointer */
    RULE_OUTERMOST,
    RULE_COMPLEX, /* only libunwind can take this frame */
};

#ifdef __x86_64__
struct frame_rule {
    uint16_t cfa_words;
    uint8_t bp_words; /* the caller's bp is stored this far below the CFA; 0 if unchanged */
    uint8_t kind;
};
#else
struct frame_rule {
    uint32_t cfa_words : 13;
    uint32_t gap_words : 13; /* between the return address and the CFA */
    uint32_t bp_words : 3;   /* the caller's bp is stored this far below that gap; 0 if unchanged */
    uint32_t kind : 3;
};
#endif

/* Without the signature that pointer authentication may have put into a stored one. */
static inline uintptr_t plain_return_address(uintptr_t word)
{
#ifdef __aarch64__
    register uintptr_t link __asm__("x30") = word;

    __asm__("hint #7" : "+r"(link)); /* xpaclri, which older processors pass over */
    word = link;
#endif
    return word;
}

struct cfi_answer {
    struct frame_rule rule;
    uintptr_t function_start; /* 0 if no table covers the address */
};

/* `eh_frame_header` is the PT_GNU_EH_FRAME segment of the module that holds
 * `return_address`, or NULL. The caller of this and the next holds the lock of stacks. */
struct cfi_answer cfi_find(const uint8_t *eh_frame_header, uintptr_t return_address);

/* Call when a module has been unloaded, and in a forked child. */
void cfi_forget(void);

#endif
