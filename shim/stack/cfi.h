/* Frame rules from .eh_frame: how to get from a return address to its caller's frame. */
#ifndef MEMPROF_STACK_CFI_H
#define MEMPROF_STACK_CFI_H

#include "base/compiler.h"

/* The CFA is the caller's stack pointer; the return address is the word below it. */
enum rule_kind {
    RULE_SP,        /* CFA = sp + cfa_words */
    RULE_BP,        /* CFA = bp + cfa_words */
    RULE_REALIGNED, /* CFA is stored at bp - cfa_words, and the caller's bp at bp */
    RULE_GUESS,     /* no unwind table: try the frame pointer */
    RULE_OUTERMOST,
    RULE_COMPLEX, /* only libunwind can take this frame */
    RULE_UNKNOWN, /* not learned yet */
};

struct frame_rule {
    uint16_t cfa_words;
    uint8_t bp_words; /* the caller's bp is stored this far below the CFA; 0 if unchanged */
    uint8_t kind;
};

struct cfi_answer {
    struct frame_rule rule;
    uintptr_t function_start; /* 0 if no table covers the address */
};

/* `eh_frame_header` is the PT_GNU_EH_FRAME segment of the module that holds
 * `return_address`, or NULL. The rule is meaningful on x86-64 only. */
struct cfi_answer cfi_find(const uint8_t *eh_frame_header, uintptr_t return_address);

#endif
